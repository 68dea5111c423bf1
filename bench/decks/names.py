"""When two spellings are the same name."""

import re
import unicodedata
from bisect import bisect_right

_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_ASCII_WORD = re.compile(r"[a-z0-9+#]+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana, Han
# Letters that Unicode does not write as a plain letter and an accent.
_STROKED = str.maketrans({"ı": "i", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae"})
# Normalising sorts each run of combining marks in quadratic time, so a run is cut to the 30 that
# Unicode's stream-safe format allows. `re` has no class for marks: this one takes symbols too,
# and the two half-width letters that become marks.
_MAX_MARKS = 30
_TOO_MANY_MARKS = re.compile(rf"(?:[^\x00-\x7f\w\s]|[\uff9e\uff9f]){{{_MAX_MARKS + 1},}}+")


def exact(text: str) -> str:
    """Case folded, with single spaces."""
    if not text.isascii():
        text = _TOO_MANY_MARKS.sub(lambda marks: marks[0][:_MAX_MARKS], text)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def unaccented(text: str) -> str:
    """`exact`, without Latin accents. Marks in other scripts are parts of their letters."""
    folded = exact(text)
    if folded.isascii():
        return folded
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", folded).translate(_STROKED))
    return unicodedata.normalize("NFC", bare)


def as_written(text: str, start: int, end: int | None = None) -> str:
    """The part of `text` that became `unaccented(text)[start:end]`. For short texts."""

    def place(offset: int) -> int:
        return bisect_right(
            range(len(text)), offset, key=lambda at: len(unaccented(text[: at + 1]))
        )

    return text[place(start) : None if end is None else place(end)].strip()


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


def has_only_words(text: str) -> bool:
    """Whether `words` loses nothing of a question. Marks and emoji can quote, list or negate."""
    inner = exact(text).removeprefix("¿").rstrip(" ?.。।")
    return all(c in " '’-" or unicodedata.category(c)[0] in "LMN" for c in inner)


def loose(text: str) -> str:
    """`unaccented`, without punctuation or spacing. C, C++ and C# stay three names."""
    return "".join(words(text))
