"""Constraints, as the regular expressions that Outlines compiles."""

import re
from collections.abc import Callable, Iterable, Sequence

from outlines_core import Index, Vocabulary
from outlines_core.json_schema import build_regex_from_schema

from bench.errors import UserError
from bench.inference.dispatch.requests import Say


def one_of(choices: Iterable[str]) -> str:
    """A pattern for exactly one of `choices`."""
    # `re.escape` also escapes spaces and hyphens, which some servers' grammars reject.
    escaped = (re.sub(r"[][.^$*+?{}()|\\]", r"\\\g<0>", choice) for choice in choices)
    return f"({'|'.join(escaped)})"


def pattern_of(request: Say) -> str | None:
    """The request's constraint. A reply may start with a space, as some tokenizers' words do."""
    pattern = build_regex_from_schema(request.schema) if request.schema else request.pattern
    return pattern and f" ?(?:{pattern})"


def spellings(words: Sequence[str]) -> list[str]:
    return [space + word for word in words for space in ("", " ")]


def first_tokens(
    words: Sequence[str], first_token: Callable[[str], tuple[int, str]]
) -> dict[int, str]:
    """The tokens that Outlines lets a verdict start with, each with the word that it settles.

    `first_token` gives the id and text of the first token of each of `spellings(words)`. That one
    token tells the words apart, so a verdict takes one forward pass.
    """
    starts = [(*first_token(spelling), spelling.strip()) for spelling in spellings(words)]
    starts = [(token, text, word) for token, text, word in starts if text.strip()]
    end = 1 + max((token for token, _, _ in starts), default=0)
    pieces = {text: sorted({t for t, same, _ in starts if same == text}) for _, text, _ in starts}
    # Single letters stand in for the rest of the vocabulary, so that every word can be finished.
    for offset, letter in enumerate(sorted(set("".join(words))), 1):
        pieces.setdefault(letter, [end + offset])
    index = Index(f" ?{one_of(words)}", Vocabulary(end, pieces))
    allowed = set(index.get_allowed_tokens(index.get_initial_state()))
    settles = {token: word for token, _, word in starts if token in allowed}
    if any(settles.get(token, word) != word for token, _, word in starts) or (
        set(settles.values()) != set(words)
    ):
        raise UserError(
            f"This model's tokenizer does not tell {', '.join(words)} apart by their first token, "
            "so it cannot give verdicts. Use another model."
        )
    return settles
