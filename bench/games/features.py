"""On a board, a question is about one feature of a portrait.

"Exactly one of a hat and a beard?" splits any board, so a list of such questions would not need to
read it.
"""

import re

from bench.decks.names import unaccented

_FEATURES = (
    r"(?:sun|eye)?glasses|spectacles?|bespectacled|specs|eyewear|shades|goggles|lenses",
    r"beard\w*|mo?ustache\w*|goatee|stubble|whiskers|facial hair|\w*shaven|chin",
    r"smil\w+|grin\w*|frown\w*|laugh\w*|happy|sad|cheerful|mouth",
    r"hat(?:s|ted|less)?|caps?|head(?:wear|gear|scarf|dress)|bare-?headed|beanie|turban|fedora",
    r"(?<!facial )hair(?:ed|style|cut|do)?|blonde?|brunette|redhead\w*|bald|ponytail|locks",
    r"headphones?|headset|earphones?|earmuffs",
    r"(?:bow ?|neck)?ties?|neckwear|bow",
    r"flower\w*|daisy|blossom|floral|corsage",
    r"shirts?|clothes|clothing|sweater|jumper|blouse|outfit|dressed",
    r"background|backdrop",
)
_FEATURE = re.compile("|".join(rf"\b({feature})\b" for feature in _FEATURES))
_PLACE = re.compile(  # "a flower on the shirt" is one feature
    r"\b(?:on|in|under|to) (?:the|their|his|her|a) (?:shirt|clothes|clothing|hair|hat|chin)\W*$"
)


def mixes_features(question: str) -> bool:
    text = _PLACE.sub("", unaccented(question))
    return len({found.lastindex for found in _FEATURE.finditer(text)}) > 1
