"""Small copies of images, embedded in a page so that it loads nothing from elsewhere."""

import base64
import io

from witcap.errors import ImageError
from witcap.figure import ImageRef
from witcap.wiki.loader import ImageLoader


def preview(image: ImageRef | None, loader: ImageLoader, side: int = 320) -> str | None:
    """A `data:` URL, or None if the image can't be had."""
    try:
        picture = loader.load(image).picture().copy()
    except ImageError:
        return None
    picture.thumbnail((side, side))
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=82)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
