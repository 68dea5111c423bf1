"""What a player scores that knows a deck by heart, and never looks at the board.

It picks each question from the answers so far. It tries every question, judging each by how the
game would go on with the most even ones, so the best tree of all scores at least as much.

    python -m scripts.benchmarks.decision_tree crowds
"""

import math
import sys
from functools import cache

from bench.decks.loading import load_deck
from bench.games.fixed_list import worth
from bench.games.guess_who import GAME
from bench.languages.language import ENGLISH, load_language

Standing = tuple[int, ...]  # on each board where the secret may still be, a bit for each card


def tree_score(name: str) -> float:
    deck = load_deck(name)
    table = GAME.table(deck, load_language(ENGLISH))
    if any(len(known) < len(deck.cards) for known in deck.facts.values()):
        sys.exit(f"Some cards of {name} have unknown traits.")
    bit = {card: 1 << place for place, card in enumerate(deck.cards)}
    questions = [sum(bit[c] for c in known if known[c]) for known in deck.facts.values()]

    def sides(standing: Standing, yes: int) -> list[Standing]:
        return [tuple(b & side for b in standing if b & side) for side in (yes, ~yes)]

    def doubt(standing: Standing, yes: int) -> float:
        sizes = [board.bit_count() for side in sides(standing, yes) for board in side]
        return sum(size * math.log2(size) for size in sizes)

    @cache
    def earned(standing: Standing, asked: int, looks_ahead: bool) -> float:
        left = tuple(board for board in standing if board.bit_count() > 1)
        won = (len(standing) - len(left)) * worth(table, asked)
        if not left or asked == table.max_turns:
            return won

        def after(yes: int, looks_ahead: bool = False) -> float:
            return sum(earned(side, asked + 1, looks_ahead) for side in sides(left, yes))

        useful = [yes for yes in questions if all(sides(left, yes))]
        best = max(useful, key=after if looks_ahead else lambda q: -doubt(left, q), default=0)
        guess = len(left) * worth(table, asked, guesses=True)
        return won + max(guess, after(best, looks_ahead))

    boards = tuple(sum(bit[card] for card in cards) for cards in deck.boards.values())
    return earned(boards, 0, True) / len(deck.cards)


if __name__ == "__main__":
    print(f"{tree_score(sys.argv[1]):.3f}")
