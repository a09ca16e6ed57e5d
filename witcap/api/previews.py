"""Small copies of images, embedded in a page so that it loads nothing from elsewhere."""

import base64

from witcap.errors import ImageError
from witcap.figure import ImageRef
from witcap.images.loader import ImageLoader
from witcap.images.small import jpeg


def preview(image: ImageRef | None, loader: ImageLoader, side: int = 320) -> str | None:
    """A `data:` URL, or None if the image can't be had."""
    try:
        encoded = jpeg(loader.load(image).picture(), side)
    except ImageError:
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(encoded).decode()}"
