import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toy import image_bytes

from witcap.errors import ImageError
from witcap.images.decode import decode


def saved(image, image_format, **options):
    encoded = io.BytesIO()
    image.save(encoded, image_format, **options)
    return encoded.getvalue()


def palette_with_a_hole():
    image = Image.new("P", (8, 8), 0)
    image.putpalette([0, 0, 0])
    return saved(image, "PNG", transparency=0)


RED, BLUE = Image.new("RGB", (8, 8), "red"), Image.new("RGB", (8, 8), "blue")
SEEN = {
    "CMYK": (saved(RED.convert("CMYK"), "JPEG"), (255, 0, 0)),
    "16-bit grey": (
        saved(Image.fromarray(np.full((8, 8), 32768, np.uint16)), "PNG"),
        (128, 128, 128),
    ),
    "palette": (saved(RED.quantize(), "PNG"), (255, 0, 0)),
    "palette with transparency": (palette_with_a_hole(), (255, 255, 255)),
    "alpha": (saved(Image.new("RGBA", (8, 8), (0, 0, 0, 128)), "PNG"), (127, 127, 127)),
    "grey with alpha": (saved(Image.new("LA", (8, 8), (0, 0)), "PNG"), (255, 255, 255)),
    "animated GIF": (saved(RED, "GIF", save_all=True, append_images=[BLUE]), (255, 0, 0)),
    "WebP": (saved(RED, "WEBP", lossless=True), (255, 0, 0)),
    "TIFF": (saved(RED, "TIFF"), (255, 0, 0)),
}


@pytest.mark.parametrize("kind", SEEN)
def test_gives_the_picture_that_a_person_sees(kind):
    data, colour = SEEN[kind]
    picture = decode(data, "named-wrongly.jpg")
    assert picture.mode == "RGB"
    assert picture.getpixel((4, 4)) == pytest.approx(colour, abs=3)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_turns_a_photograph_upright(image_format):
    image = Image.new("RGB", (64, 32), "blue")
    image.paste("red", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = decode(saved(image, image_format, exif=exif), "photo")
    assert picture.size == (32, 64)
    assert picture.getpixel((16, 8))[0] > 200 > picture.getpixel((16, 56))[0]


def test_decodes_a_large_jpeg_at_reduced_size():
    assert decode(image_bytes("red", "JPEG", (4800, 4200)), "large").size == (600, 525)


def test_refuses_too_many_pixels_from_the_header_alone():
    data = bytearray(image_bytes())
    data[16:24] = struct.pack(">II", 30_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ImageError, match="500 megapixels"):
        decode(bytes(data), "huge.png")


@given(st.sampled_from(["PNG", "JPEG", "GIF", "WEBP"]), st.integers(0, 60))
def test_any_cut_through_the_data_is_an_image_error(image_format, percent):
    noise = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)
    )
    data = saved(noise, image_format)
    with pytest.raises(ImageError, match=r"empty|truncated"):
        decode(data[: len(data) * percent // 100], "cut")
