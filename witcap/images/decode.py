"""Bytes to the picture that a person sees. Training, indexing and querying all decode here."""

import io
import math
from contextlib import suppress

import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from witcap.errors import ImageError
from witcap.images import tones

# Cached features are keyed by this. Raise it whenever the same bytes give another picture.
DECODING_VERSION = 2
MAX_PIXELS = 500_000_000
# No encoder reads more than this many pixels along a side, so larger images are reduced early.
WORKING_SIDE = 512
_STRIP_PIXELS = 1 << 22
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_image(data: bytes) -> ImageFile:
    """Only its header is read. HEIC's opener isn't registered, as that is for the whole process."""
    if data[4:8] == b"ftyp" and pillow_heif.get_file_mimetype(data).startswith("image/hei"):
        return pillow_heif.HeifImageFile(io.BytesIO(data))
    return Image.open(io.BytesIO(data))


def decode(data: bytes, name: str) -> Image.Image:
    """Return an upright, opaque sRGB picture. `name` is for error messages."""
    if not data:
        raise ImageError(f"{name}: the file is empty; save or download the image again")
    try:
        image = open_image(data)
        if image.width * image.height > MAX_PIXELS:
            raise ImageError(
                f"{name}: {image.width} x {image.height} pixels is over the limit of "
                f"{MAX_PIXELS // 10**6} megapixels; use a smaller copy"
            )
        is_deep = any(";16" in str(tile.args) for tile in image.tile)  # loading clears `tile`
        image.draft(None, (WORKING_SIDE, WORKING_SIDE))
        image.load()
        picture = tones.to_srgb(_reduced(image), image.info.get("icc_profile"), is_deep)
    except ImageError:
        raise
    except UnidentifiedImageError:
        raise ImageError(f"{name}: {_what_it_is(data)}") from None
    except Image.DecompressionBombError:
        raise ImageError(
            f"{name}: it has more pixels than Pillow allows; raise PIL.Image.MAX_IMAGE_PIXELS"
        ) from None
    except MemoryError:
        raise ImageError(f"{name}: there isn't the memory for it; use a smaller copy") from None
    except Exception as error:  # Pillow's parsers raise nearly every kind for a damaged file
        raise ImageError(
            f"{name}: the image is truncated or damaged ({error}); save or download it again"
        ) from error
    return _upright(picture, image)


def _upright(picture: Image.Image, source: Image.Image) -> Image.Image:
    """`ImageOps.exif_transpose` also writes the other tags back, and fails on any odd one."""
    with suppress(Exception):
        return picture.transpose(_TURNS[int(source.getexif()[ExifTags.Base.Orientation])])
    return picture


def _reduced(image: Image.Image) -> Image.Image:
    """Strip by strip, since a change of mode would copy all the pixels."""
    factor = max(1, min(image.size) // WORKING_SIDE)
    mode, rows = tones.working_mode(image), factor * math.ceil(_STRIP_PIXELS / image.width / factor)
    small = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        small.paste(strip.convert(mode).reduce(factor), (0, top // factor))
    return small


def _what_it_is(data: bytes) -> str:
    start = data[:2048].lower()
    if b"<html" in start or b"<!doctype html" in start:
        return "this is an HTML page, not an image; give the address of the image itself"
    if b"<svg" in start:
        return "witcap can't draw an SVG file; export it as PNG, or give its Wikimedia URL"
    return "this is truncated or not an image; witcap reads JPEG, PNG, GIF, WebP, TIFF and HEIC"
