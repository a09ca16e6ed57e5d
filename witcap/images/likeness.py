"""Whether two files hold the same picture, however each was scaled or compressed."""

import numpy as np
from PIL import Image

_SIDE = 16
_LEAST_DETAIL = 3  # a picture's mean distance from its mean colour, of 255
_MEAN_SHARE = 0.12  # of that
_LARGEST_DIFFERENCE = 24  # which tells apart two maps that shade different counties


def miniature(picture: Image.Image) -> bytes:
    return picture.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS).tobytes()


def are_alike(one: bytes, other: bytes) -> bool:
    """Of two miniatures. A crop counts as another picture. So does one that is nearly blank."""
    ours, theirs = (np.frombuffer(m, np.uint8).reshape(-1, 3).astype(int) for m in (one, other))
    differences, detail = np.abs(ours - theirs), np.abs(ours - ours.mean(axis=0)).mean()
    is_close = (
        differences.mean() <= _MEAN_SHARE * detail and differences.max() <= _LARGEST_DIFFERENCE
    )
    return bool(is_close and detail >= _LEAST_DETAIL)
