"""When two spellings are the same name."""

import re
import unicodedata

_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
# Letters that Unicode does not write as a plain letter and an accent.
_STROKED = str.maketrans({"ı": "i", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae"})


def exact(text: str) -> str:
    """Case folded, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def unaccented(text: str) -> str:
    """`exact`, without Latin accents. Marks in other scripts are parts of their letters."""
    folded = exact(text)
    if folded.isascii():
        return folded
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", folded).translate(_STROKED))
    return unicodedata.normalize("NFC", bare)


def loose(text: str) -> str:
    """`unaccented`, without punctuation or spacing."""
    return "".join(filter(is_letter, unaccented(text)))


def is_letter(character: str) -> bool:
    # Hindi vowel signs are marks, which `isalnum` leaves out.
    return character.isalnum() or unicodedata.category(character)[0] == "M"
