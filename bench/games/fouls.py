"""The questions that code refuses, before any judge is asked."""

from collections.abc import Sequence

from bench.decks.deck import Card
from bench.decks.facts import deck_question
from bench.decks.names import unaccented
from bench.games.features import mixes_features
from bench.games.moves import is_foul
from bench.games.naming import Names
from bench.games.table import Table
from bench.judging.questions import tidy
from bench.languages.plain_words import is_plain
from bench.records import INVALID, Turn

# Or a player could go down the list with "Is it related to X?", and need to know nothing.
_MOST_NAMED_IN_A_MOVE, _MOST_NAMED_IN_A_GAME = 2, 3
_MOST_ITEMS = 5  # in a question, or the list could hold the cards in any disguise


def names_too_many(table: Table, text: str, names: Names, earlier: Sequence[Turn]) -> bool:
    language = table.language
    if text in table.deck.facts:
        return False
    if table.rules.vision:  # no judge is shown a name
        return len(names.mentioned(text)) > _MOST_NAMED_IN_A_MOVE

    def named_in(question: str) -> frozenset[Card]:
        """Plain words that nearly spell a name do so by chance."""
        if is_plain(tidy(question), language.name):
            return names.mentioned(question)
        return names.hinted(question)

    items = sum(bool(each.strip()) for each in language.alternatives.split(unaccented(text)))
    if items > _MOST_ITEMS or len(named := named_in(text)) > _MOST_NAMED_IN_A_MOVE:
        return True
    before = (named_in(turn.question) for turn in earlier if turn.answer != INVALID)
    return bool(named) and len(named.union(*before)) > _MOST_NAMED_IN_A_GAME


def breaks_a_rule(table: Table, text: str) -> bool:
    language = table.language
    if deck_question(table.deck, text):
        return False
    if table.rules.board and table.moves == "free" and mixes_features(text):
        return True
    if language.three_things.match(folded := unaccented(tidy(text))):
        # "A singer, an actor or an athlete?" asks about kinds, and lists no candidates.
        things = filter(None, map(str.strip, language.alternatives.split(folded)))
        if not all(is_plain(language.article.sub("", each), language.name) for each in things):
            return True
    return is_foul(text, language)
