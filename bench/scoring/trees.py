"""What a round shows when it deals every card of a list.

Its games ask the same question until their answers differ, so they form one tree, and the records
show which cards fit each dialogue.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench.records import NO, YES, GameRecord
from bench.scoring.summary import Summary

_Path = tuple[tuple[str, str], ...]  # questions with their answers


class Tree:
    """One model's games in one such round."""

    def __init__(self) -> None:
        self.games: list[tuple[Summary, _Path, str | None]] = []  # with the card that each guessed

    def add(self, game: GameRecord, summary: Summary) -> None:
        asked = tuple((turn.question, turn.answer) for turn in game.turns if turn.kind != "guess")
        guess = game.turns[-1].guess if game.outcome == "wrong_guess" and game.turns else None
        self.games.append((summary, asked, guess))

    def summaries(self) -> Iterator[Summary]:
        """With the cards that fit after each question, and the losses that this explains."""
        paths = {summary.secret: path for summary, path, _ in self.games}
        fitting = Counter(path[:n] for path in paths.values() for n in range(len(path) + 1))
        # With no cache, a server may give one dialogue two next moves. Then nothing is known.
        is_one_tree = _is_one_tree([*paths.values()]) and not any(
            summary.counts.unjudged for summary, _, _ in self.games
        )
        for summary, path, guess in self.games:
            narrowing = tuple(fitting[path[:n]] for n in range(len(path) + 1) if is_one_tree)
            is_ruled_out = guess is not None and _contradicts(path, paths.get(guess, ()))
            cause = "guessed_ruled_out" if is_ruled_out else summary.cause
            yield replace(summary, narrowing=narrowing, cause=cause)


def _is_one_tree(paths: Sequence[_Path]) -> bool:
    following: dict[_Path, str | None] = {}
    for path in paths:
        for n, question in enumerate([*(question for question, _ in path), None]):
            if following.setdefault(path[:n], question) != question:
                return False
    return True


def _contradicts(ours: _Path, theirs: _Path) -> bool:
    """Whether a question got Yes for one secret, and No for the other."""
    heard = dict(theirs)
    return any({answer, heard.get(question)} == {YES, NO} for question, answer in ours)
