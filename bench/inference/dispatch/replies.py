"""Reading what an engine returns: reasoning apart from the answer, and a word from a list."""

import re
from collections.abc import Mapping
from dataclasses import replace

from bench.inference.dispatch.requests import Choose, Chosen, Said

MIN_MASS = 0.01

_TAGS = "think|thinking|thought|reasoning|seed:think"
# The last of each is OpenAI's harmony format, from a server that has dropped its special tokens.
OPENS_REASONING = re.compile(
    rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|(?:<\|start\|>assistant ?)?<\|channel\|?> ?(?:thought|analysis|commentary)"
    r"|(?:\A(?:assistant)?|assistant)(?:analysis|commentary)(?=[^\s:.,?])"
)
CLOSES_REASONING = re.compile(
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    r"|(?:<\|start\|>assistant ?)?<\|channel\|> ?final(?: ?<\|constrain\|>\w{1,20})?"
    r"|assistantfinal|\Afinal(?=[A-Z])"
)
_CLAUSE_OPENERS = "they|he|she|it|this|that|the|there|his|her|their|its|because|indeed"
_MARKUP = re.compile(r"</?answer>|<[|｜][\w▁]{1,40}[|｜]>")


def weigh(mass: Mapping[str, float]) -> Chosen:
    """Choose from each word's unconstrained probability; abstain if they hold almost none."""
    total = sum(mass.values())
    if not total >= MIN_MASS:
        return Chosen(None)
    shares = {word: round(share / total, 4) for word, share in mass.items()}
    return Chosen(max(mass, key=mass.__getitem__), shares)


def marks_reasoning(token: str) -> bool:
    """Whether `split_reasoning` needs to see this special token."""
    harmony = re.fullmatch(r"<\|(?:channel\|?|start\||message\||constrain\|)>", token)
    return bool(harmony or OPENS_REASONING.search(token) or CLOSES_REASONING.search(token))


def split_reasoning(said: Said, thinking: bool) -> Said:
    """Move all reasoning out of the text. Some templates open it, so only its end is written."""
    *closed, rest = CLOSES_REASONING.split(said.text.lstrip())
    text, *unclosed = OPENS_REASONING.split(rest)
    if thinking and said.cut_off and not closed and not said.reasoning:
        text, unclosed = "", [rest]
    parts = (OPENS_REASONING.sub("", part) for part in (*closed, *unclosed))
    thoughts = (_MARKUP.sub("", part).strip() for part in parts)
    reasoning = "\n".join(filter(None, (said.reasoning.strip(), *thoughts)))
    return replace(said, text=_MARKUP.sub("", text).strip(), reasoning=reasoning)


def end_at_stop(said: Said, stop: tuple[str, ...]) -> Said:
    """End the text with its first stop string, whether or not the engine could."""
    ends = [said.text.index(each) + len(each) for each in stop if each in said.text]
    return replace(said, text=said.text[: min(ends)], cut_off=False) if ends else said


def read_word(text: str, request: Choose) -> Chosen:
    """The allowed word that `text` starts with, if a stop or a new clause follows it.

    So "No, it has no eyes." and "No they do not" are No, while "No idea" and "Yes/No" abstain.
    """
    spellings = {word.casefold(): word for word in request.words}
    spellings |= {
        said.casefold(): word for said, word in request.spellings if word in request.words
    }
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    label = r"(?:(?:answer|verdict)[^\w:]*+:\W*+)?(?:boxed\{(?:\\text\{)?)?"
    ending = rf"(?=[ *_\"'”»`\])}}]*+(?:$|[\n.,!;:(—–。，、！；।]|-\s|\b(?:{_CLAUSE_OPENERS})\b))"
    match = re.match(rf"[\W_]*+{label}({choices}){ending}", text.casefold())
    return Chosen(spellings[match[1]] if match else None)
