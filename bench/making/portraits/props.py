"""What DiceBear does not draw, or not boldly enough for a board: SVG for its 280 by 280 canvas."""

import re

from bench.making.portraits.plan import Look

_INK = 'stroke="#1c1614" stroke-width="2.5" stroke-linejoin="round"'
_HEADROOM = 16  # for the hat
# DiceBear's own hats hide the hair. This one sits on top of it.
_HAT = (
    f'<g fill="#7a4a21" {_INK}><path d="M104 26l6-32q30-12 60 0l6 32z"/>'
    '<path d="M106 13h68l2 13h-72z" fill="#f3e6c8"/>'
    '<rect x="72" y="23" width="136" height="13" rx="6.5"/></g>'
)
_BAND = '<path d="M66 104C50-16 230-16 214 104" stroke="{}" stroke-width="{}"/>'
_CUP = (
    '<rect x="{}" y="92" width="28" height="54" rx="13" fill="#30363d" stroke="white" '
    'stroke-width="4"/>'
)
_HEADPHONES = (
    _BAND.format("white", 13) + _BAND.format("#30363d", 8) + _CUP.format(55) + _CUP.format(197)
)
# Pale lenses show on dark skin too.
_GLASSES = (
    '<g stroke="#1c1614" stroke-width="6"><path d="M84 106h10m40 0h12m40 0h10"/>'
    '<g fill="white" fill-opacity=".4"><circle cx="114" cy="110" r="20"/>'
    '<circle cx="166" cy="110" r="20"/></g></g>'
    '<g fill="#1c1614"><circle cx="114" cy="112" r="5.5"/><circle cx="166" cy="112" r="5.5"/></g>'
)
# DiceBear's beards cover the corners of its mouths, which are what tells a smile.
_SMILE = (
    '<path d="M116 149q24 8 48 0q-4 23-24 23t-24-23z" fill="#3a1414" stroke="{skin}" '
    'stroke-width="3" stroke-linejoin="round"/>'
    '<path d="M121 153q19 6 38 0q-1 6-4 9q-15 4-30 0q-3-3-4-9z" fill="white"/>'
)
_FROWN = (
    '<ellipse cx="140" cy="160" rx="25" ry="13" fill="{skin}"/>'
    '<path d="M124 165q16-18 32 0" stroke="#1c1614" stroke-width="6" stroke-linecap="round"/>'
)
_BOW_TIE = (
    '<g fill="#1c1614" stroke="white" stroke-width="3.5" stroke-linejoin="round">'
    '<path d="M140 243l-36-18v36zl36-18v36z"/><rect x="132" y="234" width="16" height="18" rx="5"/>'
    "</g>"
)
_PETALS = "".join(
    f'<ellipse cy="-15" rx="8.5" ry="12" transform="rotate({angle})"/>'
    for angle in range(0, 360, 60)
)
_FLOWER = (
    f'<g transform="translate(207 249)" fill="white" {_INK}>{_PETALS}'
    '<circle r="9" fill="#ff9f1c"/></g>'
)


def dressed(svg: str, look: Look, skin: str, hair: str, background: str) -> str:
    """The drawing with the look's props, and a line around its hair. The rest are its colours."""
    # Without the line, a blond beard is lost on pale skin, and grey hair on white.
    svg = svg.replace(f'fill="{hair}"', f'fill="{hair}" {_INK}')
    side = 280 + _HEADROOM
    left, top = -_HEADROOM / 2, -_HEADROOM
    svg = re.sub(
        r'viewBox="[^"]*"([^>]*)>',
        rf'viewBox="{left} {top} {side} {side}"\1>'
        f'<rect x="{left}" y="{top}" width="{side}" height="{side}" fill="{background}"/>',
        svg,
        count=1,
    )
    worn = (
        (_GLASSES, look.glasses),
        (_HEADPHONES, look.headphones),
        (_HAT, look.hat),
        (_BOW_TIE, look.bow_tie),
        (_FLOWER, look.flower),
    )
    mouth = (_SMILE if look.smile else _FROWN).format(skin=skin)
    props = "".join(prop for prop, is_worn in worn if is_worn)
    return f"{svg.removesuffix('</svg>')}{mouth}{props}</svg>"
