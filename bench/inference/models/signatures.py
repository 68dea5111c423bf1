"""What a served model is known by: what its server lists, and how it answers a few probes."""

import math
from collections.abc import Collection
from statistics import fmean

from bench.files import Strict

# Mean differences of log probabilities. An idle server repeats itself within the first. Another
# batch or kernel stays within the second, but so does the next checkpoint of a light fine-tune.
EXACT, ROUNDING = 0.002, 0.1
_FEWEST_TOKENS = 4
OPEN = "open "  # starts the key of a probe that has many good answers
_NO_TIE = math.log(0.6)  # a token that is likelier than this has no close rival


class Answer(Strict):
    """The start of a greedy reply. Without log probabilities, its one token is all of its text."""

    tokens: list[str]
    logprobs: list[float] = []
    cut_off: bool = False

    def is_like(self, other: "Answer", tolerance: float) -> bool:
        """They may have had different budgets."""
        if not (self.logprobs and other.logprobs):
            short, long = sorted((self, other), key=lambda each: len("".join(each.tokens)))
            start, whole = ("".join(each.tokens).strip(" \n\ufffd") for each in (short, long))
            return whole.startswith(start) if short.cut_off else whole == start
        return self.distance(other) <= tolerance

    def distance(self, other: "Answer") -> float:
        """The mean difference of their log probabilities, as far as both follow the same text."""
        gaps = []
        for token, ours, rival, theirs in zip(
            self.tokens, self.logprobs, other.tokens, other.logprobs, strict=False
        ):
            gaps.append(abs(ours - theirs))
            if token != rival:
                if max(ours, theirs) > _NO_TIE:
                    return math.inf
                break
        return fmean(gaps + [0.0] * (_FEWEST_TOKENS - len(gaps)))


class Signature(Strict):
    listing: dict[str, str] = {}
    answers: dict[str, Answer] = {}  # by a hash of the probe
    bare: bool = False  # the probes were bare prompts, and not chat requests
    steady: bool = False  # it gave exactly these again, and no cached prefix had a part in them
    alias_of: str | None = None  # a name under which its server has the same model

    def listed_otherwise(self, now: "Signature") -> str | None:
        for key in sorted(self.listing.keys() & now.listing.keys()):
            if self.listing[key] != now.listing[key]:
                return f"its {key} was {self.listing[key]!r}, and is now {now.listing[key]!r}"
        return None

    def answered_otherwise(self, now: "Signature", tolerance: float) -> set[str]:
        shared = self.answers.keys() & now.answers.keys()
        return {key for key in shared if not self.answers[key].is_like(now.answers[key], tolerance)}

    def shown_by(self, probes: Collection[str]) -> str | None:
        """What other answers to `probes` show. Rounding alone can turn one that is open."""
        if len(probes) < 2 and all(key.startswith(OPEN) for key in probes):
            return None
        return f"it answers {len(probes)} of {len(self.answers)} probes otherwise"

    def change(self, other: "Signature") -> str | None:
        """How `other`, which may be from another machine, shows other weights, if it does."""
        return self.listed_otherwise(other) or self.shown_by(
            self.answered_otherwise(other, ROUNDING)
        )
