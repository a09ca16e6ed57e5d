import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from witcap.figure import Context
from witcap.images.metadata import embedded_record

TAG = ExifTags.Base
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:DateCreated="1914-08-04">
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">The mill</rdf:li><rdf:li xml:lang="en-GB">The mill</rdf:li><rdf:li xml:lang="de">Die Mühle</rdf:li></rdf:Alt></dc:description>
<dc:creator><rdf:Seq><rdf:li>Zoë Example</rdf:li></rdf:Seq></dc:creator></rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def saved(image_format="JPEG", tags=None, details=None, **options):
    exif, file = Image.Exif(), io.BytesIO()
    exif.update(tags or {})
    exif.get_ifd(ExifTags.IFD.Exif).update(details or {})
    Image.new("RGB", (8, 8)).save(file, image_format, exif=exif, **options)
    return file.getvalue()


def with_iptc(jpeg, fields):
    records = b"".join(b"\x1c" + bytes(key) + len(v).to_bytes(2) + v for key, v in fields.items())
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(records).to_bytes(4) + records
    return jpeg[:2] + b"\xff\xed" + (len(block) + 2).to_bytes(2) + block + jpeg[2:]


def fields(data):
    record = embedded_record(data)
    return record.file_description, record.file_date, record.file_creator


@pytest.mark.parametrize("image_format", ["JPEG", "WEBP"])
def test_xmp_keeps_each_language_and_outranks_exif(image_format):
    data = saved(image_format, {TAG.ImageDescription: "Something older"}, xmp=XMP)
    assert fields(data) == ("English: The mill\nDeutsch: Die Mühle", "1914-08-04", "Zoë Example")


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", {(1, 90): b"\x1b%G"}), ("utf-8", {}), ("cp1252", {})]
)
def test_iptc_and_exif_are_read_in_either_encoding(encoding, mark):
    text = "Mühle at Tromsø’s weir"
    assert fields(saved(tags={TAG.ImageDescription: text.encode(encoding)}))[0] == text
    texts = {(2, 120): "Zürich’s mill", (2, 55): "19140000", (2, 80): "Zoë Example"}
    data = with_iptc(saved(), mark | {key: text.encode(encoding) for key, text in texts.items()})
    assert fields(data) == ("Zürich’s mill", "1914", "Zoë Example")


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_exif_gives_a_cameras_date(image_format):
    tags = {TAG.ImageDescription: "Zürich mill".encode(), TAG.Artist: "Ann Example"}
    details = {TAG.DateTimeOriginal: "2009:06:01 10:00:00", TAG.FNumber: 2.8}
    assert fields(saved(image_format, tags, details)) == (
        "Zürich mill",
        "2009-06-01",
        "Ann Example",
    )


def test_a_scanners_date_is_not_the_pictures_even_when_it_was_copied():
    tags = {TAG.ImageDescription: "The mill"}
    scanned = saved(tags=tags, details={TAG.DateTimeOriginal: "2019:06:01 10:00:00"})
    assert embedded_record(scanned).file_date == ""
    assert embedded_record(with_iptc(scanned, {(2, 55): b"20190601"})).file_date == ""
    assert embedded_record(with_iptc(scanned, {(2, 55): b"19140804"})).file_date == "1914-08-04"


@pytest.mark.parametrize(
    "text",
    [
        "OLYMPUS DIGITAL CAMERA   ",
        "SONY DSC",
        "default",
        "dav",
        "  ",
        "DCIM\\100GOPRO",
        "SAMSUNG CAMERA PICTURES",
        "DCF 1.0",
        "P1010042",
        "SAM_1234",
        "LEAD Technologies Inc. V1.01",
        "<KENOX S630 / Samsung S630>",
    ],
)
def test_a_cameras_own_words_are_no_description(text):
    assert embedded_record(saved(tags={TAG.ImageDescription: text})) == Context()


@pytest.mark.parametrize(
    "text",
    [
        "Oslo",
        "Ede",
        "P-51 Mustang",
        "Sam 1952",
        "Shot by Kodak photographer Ann Berg",
        "A man holding a digital camera at Holm Mill",
        "MAN WITH A DIGITAL CAMERA",
        "Der Hafen von Kiel im Winter",
    ],
)
def test_a_persons_words_are_one(text):
    data = with_iptc(saved(), {(2, 120): text.encode(), (2, 55): b"19980705"})
    assert fields(data)[:2] == (text, "1998-07-05")


@pytest.mark.parametrize(
    ("original", "digitised", "date"),
    [
        ("1914:08:04", "1914:08:04", "1914-08-04"),
        ("1998:07:05", "2019:06:01", "1998-07-05"),
        ("1970:01:01", "1970:01:01", ""),
    ],
)
def test_a_date_that_a_person_set_on_a_scan_counts(original, digitised, date):
    details = {
        TAG.DateTimeOriginal: f"{original} 00:00:00",
        TAG.DateTimeDigitized: f"{digitised} 00:00:00",
    }
    data = saved(tags={TAG.ImageDescription: "The mill"}, details=details)
    assert (
        fields(data)[1]
        == date
        == fields(with_iptc(data, {(2, 55): original.replace(":", "").encode()}))[1]
    )


@pytest.mark.parametrize("name", ["mill.jpg.xmp", "mill.XMP"])
def test_a_sidecar_outranks_the_file(witcap, name):
    Path("mill.jpg").write_bytes(saved(tags={TAG.ImageDescription: "Something older"}))
    Path(name).write_bytes(XMP)
    command = ["check", "mill.jpg", "The mill in 1990", "--without", "image", "--json"]
    assert witcap(*command).json["verdict"] == "conflict"
    Path(name).write_bytes(XMP[:90])
    assert name in witcap(*command).json["notes"][0]


@pytest.mark.parametrize("description", [b"", b"From http://example.org"])
def test_a_file_that_nobody_described_has_no_date(description):
    data = with_iptc(saved(), {(2, 120): description, (2, 55): b"19980705"})
    assert embedded_record(data).file_date == ""


def test_one_damaged_kind_leaves_the_others():
    assert fields(saved(tags={TAG.ImageDescription: "The mill"}, xmp=XMP[:90]))[0] == "The mill"


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 700), st.binary(min_size=1, max_size=6))
def test_no_damage_is_an_error(place, noise):
    data = saved(tags={TAG.ImageDescription: "The mill"}, xmp=XMP)
    record = embedded_record(data[:place] + noise + data[place + len(noise) :])
    assert len(record.file_description) < 100
