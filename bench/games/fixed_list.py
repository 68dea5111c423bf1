"""The best that a player can do by asking the same trait questions in every game.

What a list has ruled out depends on which questions it has asked, and not on their order. So the
search is over sets of questions, one larger at each turn, with the best order of each. It keeps as
many sets as a fixed amount of work allows, and is exact where that is all of them.
"""

import heapq
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bench.decks.deck import Card, Deck
from bench.games.table import Table
from bench.scoring.scores import game_score

# In bits that are compared, and not in seconds, so that every machine finds the same list.
_WORK = 2 * 10**9
_WORK_OF_A_TRY = 4000  # apart from its bits


class FixedList(NamedTuple):
    """Asked until one card stands. If more stand at its end, the first of them is guessed."""

    questions: tuple[str, ...]
    score: float  # the mean over all the deck's cards


class _Start(NamedTuple):
    """A list's first questions, and what they have earned from the secrets that they found."""

    score: float  # if the list ended here
    earned: float
    found: int
    questions: tuple[int, ...]


class _Rivals:
    """Which other cards still stand beside each secret, for all secrets at once, in one integer.

    Each secret has a bit for each card of its board, and above those a spare one to carry into.
    """

    def __init__(self, deck: Deck) -> None:
        self._boards, self._size = deck.boards.values(), deck.board_size
        places = [place for cards in self._boards for place in range(len(cards))]
        self._cards, self._whole = len(places), (1 << self._size) - 1
        self._full = self._joined([self._whole] * self._cards)
        self._spare = self._joined([1 << self._size] * self._cards)
        self.at_first = self._joined([self._whole ^ 1 << place for place in places])
        self.earlier = self._joined([(1 << place) - 1 for place in places])

    def kept_by(self, answers: Mapping[Card, bool]) -> int:
        """A card is ruled out only if its answer and the secret's are both known."""
        rows = []
        for cards in self._boards:
            kept: dict[bool | None, int] = dict.fromkeys((True, False, None), self._whole)
            for place, card in enumerate(cards):
                if card in answers:
                    kept[not answers[card]] ^= 1 << place
            rows += [kept[answers.get(card)] for card in cards]
        return self._joined(rows)

    def alone(self, rivals: int) -> int:
        """How many secrets have none."""
        return self._cards - ((rivals + self._full) & self._spare).bit_count()

    def _joined(self, rows: Sequence[int]) -> int:
        width = self._size // 8 + 1
        return int.from_bytes(b"".join(row.to_bytes(width) for row in rows))


def worth(table: Table, questions: int, guesses: bool = False) -> float:
    """The score of a win after so many questions. Without a board, every win takes a guess."""
    turns = questions + (guesses or not table.rules.board)
    return game_score(table.par, turns <= table.max_turns, turns)


@lru_cache(maxsize=32)
def best_fixed_list(table: Table) -> FixedList:
    deck, rivals = table.deck, _Rivals(table.deck)
    distinct: dict[int, str] = {}
    for question, answers in deck.facts.items():
        distinct.setdefault(rivals.kept_by(answers) & rivals.at_first, question)
    distinct.pop(rivals.at_first, None)
    kept = sorted(distinct, key=int.bit_count)  # those that rule out most come first
    turns = min(len(kept), table.max_turns)
    tries = max(1, _WORK // (rivals.at_first.bit_length() + _WORK_OF_A_TRY) // max(1, turns))

    best = _Start(worth(table, 0, guesses=True) * len(deck.boards), 0.0, 0, ())
    beam = [(best, 0, rivals.at_first)]
    for turn in range(1, turns + 1):
        win, guess = worth(table, turn), worth(table, turn, guesses=True)
        longer: dict[int, _Start] = {}
        for start, asked, standing in beam:
            for number in [n for n in range(len(kept)) if not asked >> n & 1][:tries]:
                if other := longer.get(key := asked | 1 << number):
                    found, guessed = other.found, other.score - other.earned
                else:
                    found = rivals.alone(left := standing & kept[number])
                    guessed = guess * (rivals.alone(left & rivals.earlier) - found)
                earned = start.earned + win * (found - start.found)
                if not other or earned > other.earned:
                    longer[key] = _Start(
                        earned + guessed, earned, found, (*start.questions, number)
                    )
        before = {start.questions: standing for start, _, standing in beam}
        leaders = heapq.nlargest(max(1, tries // len(kept)), longer, key=lambda k: longer[k].score)
        beam = [
            (start := longer[key], key, before[start.questions[:-1]] & kept[start.questions[-1]])
            for key in leaders
        ]
        best = max(best, beam[0][0], key=lambda start: start.score)
    questions = tuple(distinct[kept[number]] for number in best.questions)
    return FixedList(questions, best.score / len(deck.cards))
