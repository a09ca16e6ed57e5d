"""The record inside an image file: its XMP, IPTC and EXIF, trusted in that order."""

import re
from contextlib import suppress
from dataclasses import replace

from lxml import etree
from PIL import ExifTags, Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from witcap.figure import Context
from witcap.images.decode import open_image
from witcap.text.description import description_sentences
from witcap.text.language import plain_code
from witcap.text.language_labels import labelled

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_IPTC_CHARSET, _IPTC_UTF8 = (1, 90), b"\x1b%G"
_IPTC_CAPTION, _IPTC_HEADLINE, _IPTC_DATE, _IPTC_CREATOR = (2, 120), (2, 105), (2, 55), (2, 80)
_SCANNERS = (1, 2, b"\x01", b"\x02")  # EXIF's FileSource, for film and for prints
# What cameras and programs write when nobody has described the picture.
_PLACEHOLDER = re.compile(
    r"""(?ix) [\w\ -]*\b(?:digital\ (?:still\ )?camera|dsc|digital\ image)\b[\w\ -]*
    | default | untitled | (?:created|processed|edited)\ with\b.*
    | dcim\W.* | exif_jpeg\w* | \w{3,4} | \W*"""
)
_CHARACTERS = 20_000


def embedded_record(data: bytes) -> Context:
    """Damaged metadata is passed over, as every viewer does. `decode` judges the picture."""
    record = Context()
    for read in (_xmp, _iptc, _exif):
        # Pillow's parsers raise nearly every kind of error for a damaged tag.
        with suppress(Exception), open_image(data) as image:
            record = record.over(read(image))
    # Programs date the copies that they save. Only whoever described a file would have mended that.
    is_described = description_sentences(record.file_description)
    return record if is_described else replace(record, file_date="")


def _record(description: str, date: str, creator: str) -> Context:
    description, date, creator = (
        text[:_CHARACTERS].strip("\0 \t\r\n") for text in (description, date, creator)
    )
    # EXIF writes `1914:08:04 12:00:00`, and IPTC `19140804`. Zeros stand for what isn't known.
    if parts := re.match(r"(\d{4})[:-]?(\d\d)[:-]?(\d\d)", date):
        date = "-".join(part for part in parts.groups() if int(part))
    return Context(
        file_description="" if _PLACEHOLDER.fullmatch(description) else description,
        file_date=date if re.search("[1-9]", date) else "",
        file_creator=creator,
    )


def _xmp(image: Image.Image) -> Context:
    if not (packet := image.info.get("xmp")):
        return Context()
    root = etree.fromstring(packet.rstrip(b"\0"), etree.XMLParser(resolve_entities=False))

    def text(name: str) -> str:
        """A property is an attribute, an element, or an element that holds a list."""
        found = root.xpath(f"//@{name} | //{name}//text()", namespaces=_NAMESPACES)
        return ", ".join(part.strip() for part in found if part.strip())

    def in_each_language(name: str) -> str:
        items = root.xpath(f"//{name}//rdf:li[text()]", namespaces=_NAMESPACES)
        texts = {plain_code(item.get(_LANGUAGE, "")): item.text.strip() for item in items}
        # `x-default` repeats one of the others, if there are any.
        own = {
            code: t for code, t in texts.items() if code != "x" or [*texts.values()].count(t) == 1
        }
        return labelled(own) or text(name)

    description = in_each_language("dc:description") or text("photoshop:Headline")
    return _record(
        description, _unless_scanned(text("photoshop:DateCreated"), image), text("dc:creator")
    )


def _iptc(image: ImageFile) -> Context:
    fields = IptcImagePlugin.getiptcinfo(image) or {}
    encoding = "utf-8" if fields.get(_IPTC_CHARSET) == _IPTC_UTF8 else "cp1252"

    def text(key: tuple[int, int]) -> str:
        value = fields.get(key) or b""
        return (b", ".join(value) if isinstance(value, list) else value).decode(encoding, "replace")

    description = text(_IPTC_CAPTION) or text(_IPTC_HEADLINE)
    return _record(description, _unless_scanned(text(_IPTC_DATE), image), text(_IPTC_CREATOR))


def _exif(image: Image.Image) -> Context:
    exif = image.getexif()

    def text(tag: int) -> str:
        """Programs write UTF-8 here, and Pillow reads it as Latin-1."""
        return str(exif.get(tag, "")).encode("latin-1").decode(errors="replace")

    date = _exif_date(image) if _is_from_a_camera(image) else ""
    return _record(text(ExifTags.Base.ImageDescription), date, text(ExifTags.Base.Artist))


def _exif_date(image: Image.Image) -> str:
    return str(image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, ""))


def _is_from_a_camera(image: Image.Image) -> bool:
    details = image.getexif().get_ifd(ExifTags.IFD.Exif)
    has_lens = ExifTags.Base.FNumber in details or ExifTags.Base.ExposureTime in details
    return has_lens and details.get(ExifTags.Base.FileSource) not in _SCANNERS


def _unless_scanned(date: str, image: Image.Image) -> str:
    """Programs copy EXIF's date into the other two, even where it is a scanner's."""
    day, exif_day = (re.sub(r"\D", "", text)[:8] for text in (date, _exif_date(image)))
    return "" if day == exif_day and not _is_from_a_camera(image) else date
