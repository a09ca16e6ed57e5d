import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from toy import image_bytes

from witcap.errors import ImageError
from witcap.images.decode import decode


def saved(image, image_format, **options):
    encoded = io.BytesIO()
    if image_format == "HEIF":  # whose plugin isn't registered
        pillow_heif.from_pillow(image).save(encoded, **options)
    else:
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
    "HEIC": (saved(RED, "HEIF", quality=-1, chroma=444), (255, 0, 0)),
    "10 bits in 16": (saved(Image.fromarray(np.full((8, 8), 800, np.uint16)), "TIFF"), (199,) * 3),
    "floats to 1": (saved(Image.new("F", (8, 8), 0.25), "TIFF"), (64,) * 3),
    "floats to 255": (saved(Image.new("F", (8, 8), 180), "TIFF"), (180,) * 3),
    "a damaged profile": (saved(RED, "PNG", icc_profile=b"no profile"), (255, 0, 0)),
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


def test_turns_it_upright_whatever_its_other_tags_hold():
    tags = struct.pack("<HHI4sHHI4s", 0x0112, 3, 1, b"\x08", 0x011B, 2, 4, b"300")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    assert decode(saved(Image.new("RGB", (64, 32)), "JPEG", exif=exif), "odd").size == (32, 64)


def test_a_white_drawing_gets_a_ground_that_shows_it():
    drawing = Image.new("LA", (20, 20), (255, 0))
    drawing.paste((255, 255), (5, 5, 15, 15))
    picture = decode(saved(drawing, "PNG"), "logo")
    assert picture.getpixel((10, 10))[0] - picture.getpixel((1, 1))[0] > 100


def test_follows_a_colour_profile():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"-XYZ").replace(b"bXYZ", b"rXYZ").replace(b"-XYZ", b"bXYZ")
    picture = decode(saved(RED, "PNG", icc_profile=swapped), "red in its numbers")
    assert picture.getpixel((4, 4)) == pytest.approx((0, 0, 255), abs=3)


def test_a_large_picture_is_reduced_without_seams():
    ramp = np.tile(np.linspace(0, 255, 3001).astype(np.uint8)[:, None], (1, 2000))
    picture = decode(saved(Image.fromarray(ramp), "PNG"), "ramp")
    assert picture == Image.fromarray(ramp).reduce(3).convert("RGB")


def test_decodes_a_large_jpeg_at_reduced_size():
    assert decode(image_bytes("red", "JPEG", (4800, 4200)), "large").size == (600, 525)


def test_refuses_too_many_pixels_from_the_header_alone(witcap, monkeypatch):
    data = bytearray(image_bytes())
    data[16:24] = struct.pack(">II", 30_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**8)
    with pytest.raises(ImageError, match="MAX_IMAGE_PIXELS"):  # a program's own guard holds
        decode(bytes(data), "huge.png")
    Path("huge.png").write_bytes(data)
    witcap("check", "huge.png", "A wall").assert_error("500 megapixels")


@given(st.sampled_from(["PNG", "JPEG", "GIF", "WEBP"]), st.integers(0, 60))
def test_any_cut_through_the_data_is_an_image_error(image_format, percent):
    noise = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)
    )
    data = saved(noise, image_format)
    with pytest.raises(ImageError, match=r"empty|truncated"):
        decode(data[: len(data) * percent // 100], "cut")
