"""A small copy of a picture, for showing."""

import io

from PIL import Image


def jpeg(picture: Image.Image, side: int) -> bytes:
    small, encoded = picture.copy(), io.BytesIO()
    small.thumbnail((side, side))
    small.save(encoded, "JPEG", quality=82)
    return encoded.getvalue()
