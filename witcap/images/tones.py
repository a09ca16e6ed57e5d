"""Levels, colour profiles and transparency, as a viewer shows them."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms

# Scanners keep 8 to 14 bits in a deeper file without saying so. Floats may pass 1 by a little.
_WHITES = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_FLOAT_OVERSHOOT = 1.5
_LIGHT = 224  # in every channel, which hardly shows on white
_GROUND_FOR_LIGHT = (96, 96, 96)


def working_mode(image: Image.Image) -> str:
    """One that can be averaged, and keeps all that `to_srgb` needs."""
    if image.mode.startswith("I") or image.mode == "F":
        return "F"
    if image.has_transparency_data:
        return "RGBA"
    return image.mode if image.mode in ("L", "CMYK") else "RGB"


def to_srgb(image: Image.Image, profile: bytes | None, is_deep: bool) -> Image.Image:
    """`is_deep` says that the file has 16 bits in a channel."""
    if image.mode == "F":
        image = _scaled(np.asarray(image))
    elif is_deep and image.mode == "RGB":  # Pillow has kept each value's high byte
        levels = np.asarray(image)
        image = Image.fromarray(levels * np.uint8(256 // _white_in_high_byte(int(levels.max()))))
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    picture = _by_profile(image.convert("RGB") if alpha else image, profile)
    if not alpha:
        return picture
    picture.putalpha(alpha)
    ground = Image.new("RGBA", picture.size, _ground(np.asarray(picture)))
    return Image.alpha_composite(ground, picture).convert("RGB")


def _scaled(levels: np.ndarray) -> Image.Image:
    """Pillow clips deep greys to 8 bits where a viewer scales them."""
    levels = np.nan_to_num(levels, posinf=0, neginf=0)
    black, top = min(float(levels.min()), 0), float(levels.max())
    white = 1 if top <= _FLOAT_OVERSHOOT else next((w for w in _WHITES if top <= w), top)
    if black < 0 and top > black:  # measurements, such as heights, with no black of their own
        white = top
    shares = (levels - black) / (white - black)
    return Image.fromarray((255 * shares).round().clip(0, 255).astype(np.uint8))


def _white_in_high_byte(top: int) -> int:
    return next(white for white in (16, 64, 256) if top < white)


def _by_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        # A viewer passes over a profile that is damaged or meant for another mode.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            shown = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
            return shown or image
    return image.convert("RGB")


def _ground(pixels: np.ndarray) -> tuple[int, int, int]:
    """White, unless that would hide a drawing. `pixels` is (height, width, RGBA)."""
    opacity = pixels[..., 3] / 255
    light = opacity[pixels[..., :3].min(axis=-1) >= _LIGHT].sum() / max(opacity.sum(), 1)
    # A page with rounded corners is mostly light too, but has few clear pixels.
    is_hidden = light > 0.98 or (light > 0.5 and opacity.mean() < 0.75)
    return _GROUND_FOR_LIGHT if is_hidden else (255, 255, 255)
