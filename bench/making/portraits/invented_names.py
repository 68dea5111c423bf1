"""Names for a deck of many cards. They are made up, so they say nothing of a face or a sex."""

import itertools
import random

# No pair makes an English word, so no ordinary question can be read as a guess.
_STARTS = (
    *("Bav", "Bez", "Brel", "Dav", "Dez", "Drov", "Elv", "Ezr", "Fen", "Fov", "Gav", "Grel"),
    *("Hev", "Ilv", "Ikr", "Jal", "Jen", "Jor", "Kal", "Kes", "Kiv", "Kov", "Lev", "Lox"),
    *("Mav", "Mez", "Nal", "Nev", "Nov", "Olv", "Orz", "Pov", "Pel", "Quil", "Rez", "Riv"),
    *("Sov", "Sul", "Tav", "Tev", "Trel", "Ulv", "Vel", "Vor", "Wyl", "Xan", "Yal", "Yor"),
    *("Zel", "Zor", "Bix", "Cav", "Dov"),
)
_ENDINGS = (
    *("adi", "aku", "ami", "anu", "ari", "ayo", "edi", "eko", "emu", "eni", "eru", "eshi"),
    *("idu", "iko", "imo", "iru", "odi", "oki", "olu", "omi", "onu", "uki", "umo", "uri"),
)

MOST_NAMES = len(_STARTS) * len(_ENDINGS)


def invented_names(count: int, dice: random.Random) -> list[str]:
    """Neighbours differ at both ends. None repeats, since the two lengths share no factor."""
    starts, endings = (
        itertools.cycle(dice.sample(each, len(each))) for each in (_STARTS, _ENDINGS)
    )
    return [next(starts) + next(endings) for _ in range(count)]
