"""Small copies of images, for showing."""

import base64
import io

from PIL import Image

from witcap.errors import ImageError
from witcap.figure import ImageRef
from witcap.images.loader import ImageLoader


def preview(image: ImageRef | None, loader: ImageLoader, side: int = 320) -> str | None:
    """A `data:` URL, so that a page loads nothing from elsewhere. None if it can't be had."""
    try:
        encoded = jpeg(loader.load(image).picture(), side)
    except ImageError:
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(encoded).decode()}"


def jpeg(picture: Image.Image, side: int) -> bytes:
    small, encoded = picture.copy(), io.BytesIO()
    small.thumbnail((side, side))
    small.save(encoded, "JPEG", quality=82)
    return encoded.getvalue()
