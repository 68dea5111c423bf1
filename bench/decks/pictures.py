"""A card's picture, as models and people see it: upright, on white, and of a bounded size."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps, UnidentifiedImageError

from bench.errors import UserError

MAX_PIXELS = 120_000_000
PORTRAIT_SIDE = 512
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")


def check_picture(path: Path) -> None:
    """Refuse a missing, foreign or huge picture, from its header alone."""
    with _opened(path):
        pass


def read_picture(path: Path, side: int = PORTRAIT_SIDE) -> Image.Image:
    """The picture in RGB, shrunk if need be so that its longer side is `side`."""
    with _opened(path) as image:
        image.draft("RGB", (side, side))
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
            upright = upright.point(lambda level: level / 256)
        upright = upright.convert("RGBA")
    upright.thumbnail((side, side), Image.Resampling.LANCZOS)
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def jpeg(image: Image.Image, quality: int = 90, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality, **options)
    return buffer.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = UserError(f"{path} has more than {MAX_PIXELS // 10**6} megapixels. Shrink it.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=_FORMATS)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except FileNotFoundError:
        raise UserError(f"The image {path} is missing.") from None
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise UserError(f"{path} is not a picture in any of: {', '.join(_FORMATS)}.") from None
    except (OSError, SyntaxError) as error:
        raise UserError(f"The image {path} cannot be read: {error}.") from None
