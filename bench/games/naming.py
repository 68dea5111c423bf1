"""Finding cards' names in a player's words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from bench.decks.deck import Card
from bench.decks.names import loose, unaccented, words
from bench.languages.language import Language

WRAPPING = " \"'`“”‘’«»「」『』*_.,!?¿¡:。।"


class Names:
    def __init__(self, cards: Sequence[Card], language: Language) -> None:
        self._article = language.article
        self._exact: defaultdict[str, list[Card]] = defaultdict(list)
        self._loose: defaultdict[str, list[Card]] = defaultdict(list)
        for card in cards:
            for index, fold in ((self._exact, unaccented), (self._loose, loose)):
                for key in set(map(fold, card.names(language.name))) - {""}:
                    index[key].append(card)
        self._exact |= {unaccented(card.name): [card] for card in cards}  # a name beats an alias
        self._starts = {key[:end] for key in self._loose for end in range(1, len(key) + 1)}
        self.named = lru_cache(maxsize=4096)(self._named)
        self.mentioned = lru_cache(maxsize=4096)(self._mentioned)

    def _named(self, text: str) -> tuple[Card, ...]:
        """The cards whose name `text` is: exactly if any, and else loosely."""
        bare = (text := unaccented(text)).strip(WRAPPING)
        forms = (text, bare, self._article.sub("", bare).strip(WRAPPING))
        fits = [self._exact.get(form) for form in forms]
        fits += [self._loose.get(loose(form)) for form in forms]
        return tuple(next(filter(None, fits), ()))

    def _mentioned(self, text: str) -> frozenset[Card]:
        """The cards that `text` names in whole words. Where names overlap, the longest wins."""
        said, keys, start = words(text), set[str](), 0
        while start < len(said):
            longest, key = (start + 1, ""), ""
            for end in range(start, len(said)):
                key += said[end]
                if key not in self._starts:
                    break
                if key in self._loose:
                    longest = (end + 1, key)
            start, key = longest
            keys.add(key)
        folded, found = unaccented(text), set[Card]()
        for cards in (self._loose[key] for key in keys if key):
            spelt = [card for card in cards if unaccented(card.name) in folded]
            found.update(spelt or cards)
        return frozenset(found)
