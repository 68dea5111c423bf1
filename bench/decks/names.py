"""When two spellings are the same name."""

import re
import unicodedata

_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_ASCII_WORD = re.compile(r"[a-z0-9+#]+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana, Han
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


def words(text: str) -> list[str]:
    """The words of `unaccented(text)`. In a script without spaces, each character is one."""
    folded = unaccented(text)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    # Hindi vowel signs are marks, which `isalnum` leaves out.
    letters = (
        c if c.isalnum() or c in "+#" or unicodedata.category(c)[0] == "M" else " " for c in folded
    )
    return _UNSPACED.sub(r" \g<0> ", "".join(letters)).split()


def loose(text: str) -> str:
    """`unaccented`, without punctuation or spacing. C, C++ and C# stay three names."""
    return "".join(words(text))
