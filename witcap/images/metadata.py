"""An image file's own record: its XMP sidecar, XMP, IPTC and EXIF, trusted in that order."""

import re
from contextlib import suppress
from dataclasses import replace

from PIL import ExifTags, Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from witcap.figure import Context
from witcap.images import xmp
from witcap.images.decode import open_image
from witcap.text.description import description_sentences
from witcap.text.language import language_of
from witcap.text.language_labels import by_language

_IPTC_CAPTION, _IPTC_HEADLINE, _IPTC_DATE, _IPTC_CREATOR = (2, 120), (2, 105), (2, 55), (2, 80)
_SCANNERS = (1, 2, b"\x01", b"\x02")  # EXIF's FileSource, for film and for prints
_MAKERS = """agfa|benq|canon|casio|fuji(?:film)?|gopro|hp|htc|huawei|kodak|konica|leica|lg|minolta
    |motorola|nikon|nokia|olympus|panasonic|pentax|ricoh|samsung|sanyo|sony|vivitar|xiaomi"""
# What cameras and programs write when nobody has described the picture.
_PLACEHOLDER = re.compile(
    rf"""(?ix) (?: \W | {_MAKERS} | digital | still | camera | pictures? | image | photo | dsc | my
      | beautiful | techwin | default | untitled | description | caption | jpe?g | exif\w* | dcf
      | applemark | (?-i: dav | [mns]de | [chmos]dr | rhdr | rbt | rpt | ptr | cof | bty | oznor )
      | (?:img|dsc[fn]?|pict) [\ _-]? \d[\d_.]* | (?:p|sam_)\d{{4,}} | v?\d\.\d+ )*+
    | (?:(?:file|photo|image)\ )? (?:created|processed|edited|written|generated|converted)
      \ (?:with|by|using)\ (?:adobe|(?:the\ )?gimp|vsco|snapseed|photoshop|accusoft|{_MAKERS})\b.*
    | (?:created|processed|edited)\ with\ \S+(?:\ \S+){{0,4}}
    | (?-i: (?:[A-Z]{{2,}}\ )? DIGITAL\ (?:STILL\ )?CAMERA\b [A-Z\d\ -]* ) | <[^<>]*>
    | dcim\W.* | (?:lead\ technologies|acd\ systems|intel\(r\)|creator:\ gd|maker:\w)\b.*
    | [^.]{{0,40}}\b(?:v|ver\.?\ ?|version\ )\d+\.\d[\d.]*"""
)
# No scanner or digital camera is older, though a clock that was never set may claim to be.
_FIRST_DIGITAL_YEAR, _CLOCKS_START = "1990", re.compile(r"(?:1899-12|190[04]-01-0|19[78]0-01-0)")
_CHARACTERS = 20_000


def embedded_record(data: bytes, sidecar: bytes = b"") -> Context:
    """Damaged metadata is passed over, as every viewer does. A damaged sidecar is an error."""
    records = [_tidied(xmp.record_in(sidecar))] if sidecar.strip() else []
    scanned = ""
    for read in (_xmp, _iptc, _exif):
        # Pillow's parsers raise nearly every kind of error for a damaged tag.
        with suppress(Exception), open_image(data) as image:
            records.append(_tidied(read(image)))
            scanned = _scanners_date(image)
    record = Context()
    for own in records:  # programs copy EXIF's date into the others, even where it is a scanner's
        record = record.over(replace(own, file_date="") if own.file_date == scanned else own)
    # Programs date the copies that they save. Only whoever described a file would have mended that.
    parts = by_language(record.file_description)
    is_described = any(description_sentences(t, language_of(t)) for _, t in parts)
    return record if is_described or _is_old(record.file_date) else replace(record, file_date="")


def _tidied(record: Context) -> Context:
    description, date, creator = (
        text[:_CHARACTERS].strip("\0 \t\r\n")
        for text in (record.file_description, record.file_date, record.file_creator)
    )
    return Context(
        file_description="" if _PLACEHOLDER.fullmatch(description) else description,
        file_date=_day(date),
        file_creator=creator,
    )


def _day(date: str) -> str:
    """EXIF writes `1914:08:04 12:00:00`, and IPTC `19140804`. Zeros stand for what isn't known."""
    if parts := re.match(r"(\d{4})[:-]?(\d\d)[:-]?(\d\d)", date):
        date = "-".join(part for part in parts.groups() if int(part))
    return date if re.search("[1-9]", date) else ""


def _is_old(date: str) -> bool:
    return "1000" < date[:4] < _FIRST_DIGITAL_YEAR and not _CLOCKS_START.match(date)


def _xmp(image: Image.Image) -> Context:
    return xmp.record_in(image.info["xmp"].rstrip(b"\0")) if "xmp" in image.info else Context()


def _iptc(image: ImageFile) -> Context:
    fields = IptcImagePlugin.getiptcinfo(image) or {}
    codec = "utf-8" if fields.get((1, 90)) == b"\x1b%G" else "latin-1"

    def text(key: tuple[int, int]) -> str:
        value = fields.get(key) or b""
        return (b", ".join(value) if isinstance(value, list) else value).decode(codec, "replace")

    return _record(
        text(_IPTC_CAPTION) or text(_IPTC_HEADLINE), text(_IPTC_DATE), text(_IPTC_CREATOR)
    )


def _exif(image: Image.Image) -> Context:
    exif = image.getexif()
    tags = ExifTags.Base.ImageDescription, ExifTags.Base.Artist
    description, creator = (str(exif.get(tag, "")) for tag in tags)
    return _record(description, _exif_date(image, ExifTags.Base.DateTimeOriginal), creator)


def _record(description: str, date: str, creator: str) -> Context:
    """Programs write UTF-8 or Windows-1252 and don't say which. Both were read as Latin-1."""
    if not (description + creator).isascii():
        from ftfy import fix_encoding  # slow to import

        description, creator = (fix_encoding(text[:_CHARACTERS]) for text in (description, creator))
    return Context(file_description=description, file_date=date, file_creator=creator)


def _exif_date(image: Image.Image, tag: int) -> str:
    return _day(str(image.getexif().get_ifd(ExifTags.IFD.Exif).get(tag, "")))


def _scanners_date(image: Image.Image) -> str:
    """EXIF's date, unless a camera wrote it or a person has set it."""
    details = image.getexif().get_ifd(ExifTags.IFD.Exif)
    has_lens = ExifTags.Base.FNumber in details or ExifTags.Base.ExposureTime in details
    is_a_cameras = has_lens and details.get(ExifTags.Base.FileSource) not in _SCANNERS
    date = _exif_date(image, ExifTags.Base.DateTimeOriginal)
    is_set = _is_old(date) or date < _exif_date(image, ExifTags.Base.DateTimeDigitized)
    return "" if is_a_cameras or is_set else date
