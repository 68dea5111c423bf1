"""Finding cards' names in a player's words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from bench.decks.deck import Card
from bench.decks.names import loose, unaccented, words
from bench.languages.language import Language

WRAPPING = " \"'`“”‘’«»「」『』*_.,!?¿¡:。।"
# Cyrillic and Greek letters that pass for Latin ones.
_LOOKALIKES = str.maketrans("аеорсухіјѕοαι", "aeopcyxijsoai")
# A name this long is still mentioned with a few letters added, and a shorter one is another word.
_MIN_STEM, _MAX_ADDED = 4, 2
_FEWEST_TRIGRAMS, _NEARLY = 4, 0.75


class Names:
    def __init__(self, cards: Sequence[Card], language: Language) -> None:
        self._article = language.article
        self._exact: defaultdict[str, list[Card]] = defaultdict(list)
        self._loose: defaultdict[str, list[Card]] = defaultdict(list)
        self._stemmed: defaultdict[str, list[Card]] = defaultdict(list)
        spelt = (words(name) for card in cards for name in card.names(language.name))
        self._singular = {
            word.removesuffix(one) + many: word
            for word in sorted({word for name in spelt for word in name if len(word) > 1})
            for one, many in language.plurals
            if word.endswith(one)
        }
        for card in cards:
            for index, folds in (
                (self._exact, [unaccented]),
                (self._loose, [loose]),
                (self._stemmed, [loose, self._stem]),
            ):
                keys = {fold(name) for fold in folds for name in card.names(language.name)}
                for key in keys - {""}:
                    index[key].append(card)
        self._exact |= {unaccented(card.name): [card] for card in cards}  # a name beats an alias
        self._starts = {key[:end] for key in self._stemmed for end in range(1, len(key) + 1)}
        self.named = lru_cache(maxsize=4096)(self._named)
        self._pieces = {card: _trigrams(card.name) for card in cards}
        self.hinted = lru_cache(maxsize=4096)(self._hinted)
        self.mentioned = lru_cache(maxsize=4096)(self._mentioned)

    def _named(self, text: str) -> tuple[Card, ...]:
        """The cards whose name `text` is: exactly if any, else loosely, else in the plural."""
        bare = (text := unaccented(text)).strip(WRAPPING)
        forms = (text, bare, self._article.sub("", bare).strip(WRAPPING))
        ways = ((self._exact, str), (self._loose, loose), (self._stemmed, self._stem))
        fits = (index.get(fold(form)) for index, fold in ways for form in dict.fromkeys(forms))
        return tuple(next(filter(None, fits), ()))

    def _mentioned(self, text: str) -> frozenset[Card]:
        """The cards that `text` names, even thinly disguised. Of overlaps, the longest wins."""
        said, keys, start = self._stems(text), set[str](), 0
        while start < len(said):
            longest, key = (start + 1, ""), ""
            for end in range(start, len(said)):
                before, key = len(key), key + said[end]
                shortest = max(before + 1, _MIN_STEM, len(key) - _MAX_ADDED)
                for size in (*range(shortest, len(key)), len(key)):
                    if key[:size] in self._stemmed:
                        longest = (end + 1, key[:size])
                if key not in self._starts:
                    break
            start, key = longest
            keys.add(key)
        folded, found = unaccented(text), set[Card]()
        for cards in (self._stemmed[key] for key in keys if key):
            spelt = [card for card in cards if unaccented(card.name) in folded]
            found.update(spelt or cards)
        return frozenset(found)

    def _hinted(self, text: str) -> frozenset[Card]:
        """Those mentioned, and those that it nearly spells, as "mortgaging" does mortgage."""
        said, mentioned = _trigrams(text), self.mentioned(text)
        for card in mentioned:  # "edge cache" is no hint of "edge cache policy"
            said -= self._pieces[card]
        nearly = (
            card
            for card, pieces in self._pieces.items()
            if len(pieces) >= _FEWEST_TRIGRAMS and len(pieces & said) >= _NEARLY * len(pieces)
        )
        return mentioned.union(nearly)

    def _stems(self, text: str) -> list[str]:
        return [self._singular.get(word, word).translate(_LOOKALIKES) for word in words(text)]

    def _stem(self, text: str) -> str:
        return "".join(self._stems(text))


def _trigrams(text: str) -> frozenset[str]:
    letters = loose(text).translate(_LOOKALIKES)
    return frozenset(letters[start : start + 3] for start in range(len(letters) - 2))
