"""Bytes to the picture that a person sees. Training, indexing and querying all decode here."""

import io
import math

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from witcap.errors import ImageError

# Cached features are keyed by this. Raise it whenever the same bytes give another picture.
DECODING_VERSION = 1
MAX_PIXELS = 500_000_000
# No encoder reads more than this many pixels along a side, so larger images are reduced early.
WORKING_SIDE = 512

# Pillow's own guard would refuse sizes that witcap accepts; `decode` applies MAX_PIXELS instead.
Image.MAX_IMAGE_PIXELS = None


def decode(data: bytes, name: str) -> Image.Image:
    """Return an upright RGB picture, with transparency on white. `name` is for error messages."""
    if not data:
        raise ImageError(f"{name}: the file is empty; save or download the image again")
    try:
        image = Image.open(io.BytesIO(data))
        if image.width * image.height > MAX_PIXELS:
            raise ImageError(
                f"{name}: {image.width} x {image.height} pixels is over the limit of "
                f"{MAX_PIXELS // 10**6} megapixels; use a smaller copy"
            )
        image.draft(None, (WORKING_SIDE, WORKING_SIDE))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        picture = _to_rgb(image)
    except UnidentifiedImageError:
        raise ImageError(f"{name}: {_what_it_is(data)}") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise ImageError(
            f"{name}: the image is truncated or damaged ({error}); save or download it again"
        ) from error
    return picture.reduce(max(1, math.floor(min(picture.size) / WORKING_SIDE)))


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow clips deep greys to 8 bits where a viewer scales them.
        levels = np.asarray(image, dtype=np.float32)
        white = 1.0 if image.mode == "F" and levels.max() <= 1 else 65535.0
        image = Image.fromarray((levels * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")


def _what_it_is(data: bytes) -> str:
    start = data[:2048].lower()
    if b"<html" in start or b"<!doctype html" in start:
        return "this is an HTML page, not an image; give the address of the image itself"
    if b"<svg" in start:
        return "witcap can't draw an SVG file; export it as PNG, or give its Wikimedia URL"
    return "this is truncated or not an image; witcap reads JPEG, PNG, GIF, WebP and TIFF"
