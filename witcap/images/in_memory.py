"""A PIL image or an array as the bytes of a file, which then decode like any other's."""

import io
from typing import Any

import numpy as np
from PIL import Image

from witcap.errors import ImageError

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
_TIFF_MODES = ("CMYK", "F", "I", "I;16B", "I;16L", "LAB")
_CHANNELS = (1, 3, 4)


def encoded(image: Image.Image, name: str) -> bytes:
    """Without loss, and with its colour profile and EXIF."""
    saved = io.BytesIO()
    try:
        if image.mode in _TIFF_MODES:
            image.copy().save(saved, "TIFF", icc_profile=image.info.get("icc_profile"))
        else:
            plain = image if image.mode in _PNG_MODES else image.convert("RGBA")
            plain.save(saved, "PNG", compress_level=1, exif=image.info.get("exif"))
    except (OSError, ValueError, SystemError, AssertionError) as error:
        raise ImageError(
            f"{name}: it is closed, empty or damaged ({error}); open it again"
        ) from error
    return saved.getvalue()


def from_array(values: Any, name: str) -> Image.Image:
    """Grey, RGB or RGBA, with the channels first or last. Floats run from 0 to 1, or to 255."""
    array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    if array.ndim == 3 and array.shape[2] not in _CHANNELS and array.shape[0] in _CHANNELS:
        array = array.transpose(1, 2, 0)
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in _CHANNELS)
    if not (is_picture and array.size and array.dtype.kind in "buif"):
        raise ImageError(
            f"{name}: an array of {array.dtype} and shape {array.shape} isn't a picture; "
            "give numbers as height × width, with 1, 3 or 4 channels"
        )
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.dtype == np.uint16 and array.ndim == 2:
        return Image.fromarray(array)
    if array.dtype != np.uint8:
        low, high = array.min(), array.max()
        white = 1 if array.dtype.kind in "bf" and high <= 1.001 else 255
        white = 65535 if array.dtype == np.uint16 and high > white else white
        if not 0 <= low <= high <= white * 1.001:
            raise ImageError(
                f"{name}: its values run from {low} to {high}; give 0 to 1 or 0 to 255, "
                "before any normalisation"
            )
        array = np.rint(array.astype(np.float32) * (255 / white)).astype(np.uint8)
    return Image.fromarray(array)
