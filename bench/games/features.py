"""On a board, a question is about one feature of a portrait.

"Exactly one of a hat and a beard?" splits any board, so a list of such questions would not need to
read it.
"""

import re
from functools import lru_cache

from bench.decks.names import unaccented

_FEATURES = (
    r"(?:sun|eye)?glasses|spectacles?|bespectacled|specs|eyewear|goggles|lenses|eyes",
    r"beard\w*|mo?ustache\w*|goatee|stubble|whiskers|fur|\w*shaven",
    r"smil\w+|grin\w*|frown\w*|laugh\w*|happy|sad|cheerful|mouth|teeth",
    r"hat(?:s|ted|less)?|caps?|head(?:wear|gear|scarf|dress)|bare-?headed|beanie|turban|fedora"
    r"|(?<!bald )head",
    r"hair(?:ed|style|cut|do)?|blonde?|brunette|ginger|redhead\w*|bald|ponytail|locks",
    r"headphones?|headset|earphones?|earmuffs|ears",
    r"(?:bow ?|neck)?ties?|neck(?:wear)?|bow",
    r"flower\w*|daisy|blossom|corsage|plant",
    r"shirts?|clothes|clothing|sweater|jumper|blouse|outfit",
    r"background|backdrop",
)
_FEATURE = re.compile("|".join(rf"\b({feature})\b" for feature in _FEATURES))
_QUALITY = (
    r"(?:(?:light|dark) )?(?:black|white|gr[ae]y|brown|blonde?|red|orange|yellow|green|blue|purple"
    r"|pink|light|dark|long|short|medium|curly|straight|wavy)"
)
_OF_ONE_FEATURE = "|".join(
    rf"\b(?:{each}),? (?:or|and) (?=(?:an? |any )?(?:{each})\b)" for each in (_QUALITY, *_FEATURES)
)
_FACIAL_HAIR = re.compile(r"facial hair|hair on \w+ (?:face|chin)")
# "Blond or red hair", "a flower on the shirt" and "a hat or not" are each about one feature.
_HARMLESS = re.compile(
    rf"{_OF_ONE_FEATURE}|(?:\b(?:on|in|over|around|to) (?:the|their|his|her) \w+)?(?: or not)?\W*+$"
)
_LOGIC = re.compile(
    r"\b(?:and|x?or|nor|but|if|unless|while|whereas|both|either|neither|exactly|plus|same"
    r"|differ\w*|odd|even|number|count|two|three|(?:least|most|than|just|only) one)\b|[;/&]"
)


@lru_cache(maxsize=8192)
def mixes_features(question: str) -> bool:
    text = _HARMLESS.sub("", _FACIAL_HAIR.sub("beard", unaccented(question)))
    features = {found.lastindex for found in _FEATURE.finditer(text)}
    return len(features) > 1 or bool(_LOGIC.search(text))
