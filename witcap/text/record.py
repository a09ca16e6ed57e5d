"""What a file's record says of the picture, as a caption would say it."""

import re

from witcap.figure import Context
from witcap.text import rules
from witcap.text.description import description_sentences, plain_text
from witcap.text.file_wording import file_wording
from witcap.text.words import one_line, words

_YEAR = re.compile(r"(?<![\d.,])(?:1\d{3}|20\d\d)s?(?![^\W_])")
_DOTTED = re.compile(r"\b([0-3]?\d)\. ?(0?[1-9]|1[0-2])\. ?(\d{4})\b")
_ROUGH = re.compile(r"(?i)\b(?:circa|ca?|about|around|approx\w*)\b\.?\s*\d")
_BOUNDED = re.compile(r"(?i)\b(?:before|after|between|until|since|from|upload\w*|scan\w*)\b")
# A caption names an artist, but doesn't credit a photographer or an uploader.
_ARTWORKS = frozenset(
    """aquatint canvas caricature cartoon engraving etching fresco lithograph painting paintings
    watercolor watercolour woodcut""".split()  # noqa: SIM905
)
_NAME_PART = re.compile(r"[^\W\d_a-z](?:[^\W\d_]|[.'’-])*|van|von|de[rnl]?|d[aiu]|l[ae]|the")
_NOBODY = frozenset({"unknown", "anonymous", "unidentified", "user", "author", "artist", "museum"})
# With a date from this year on, a work of art most likely has its photographer's record.
_FIRST_DIGITAL_YEAR = "1995"


@rules.cached(1 << 15)
def record_sentences(context: Context) -> tuple[str, ...]:
    """The description in English. The first sentence gains the artist and the year if it can."""
    if not context.is_described:
        return ()
    described = description_sentences(context.file_description)
    first = described[0] if described else file_wording(context)
    said = " ".join((*described, file_wording(context)))
    if context.file_date and not picture_date(context):
        return described
    artist, year = _artist(context) if _is_artwork(context) else "", shown_year(context.file_date)
    additions = []
    if artist and words(artist)[-1] not in words(said):
        additions.append(f" by {artist}")
    if year and not _YEAR.search(said):
        additions.append(f", {year}")
    if not (first and additions):
        return described
    return (first.rstrip(".") + "".join(additions), *described[1:])


def picture_date(context: Context) -> str:
    """The record's date, unless it is most likely that of a photograph of the work."""
    year = shown_year(context.file_date).removeprefix("c. ")
    is_of_a_copy = year >= _FIRST_DIGITAL_YEAR and _is_artwork(context)
    return "" if is_of_a_copy else _plain_date(context.file_date)


def shown_year(date: str) -> str:
    """`1914` or `c. 1914`. A range or a bound gives nothing, as no one year is right."""
    date = _plain_date(date)
    years = set(_YEAR.findall(re.sub(r"(?<=\d)T(?=\d)", " ", date)))
    if len(years) != 1 or _BOUNDED.search(date):
        return ""
    return ("c. " if _ROUGH.search(date) else "") + years.pop()


def _plain_date(date: str) -> str:
    """`31.01.1903` would pass for a number. With dots, the day always comes first."""
    return _DOTTED.sub(lambda d: f"{d[3]}-{d[2]:0>2}-{d[1]:0>2}", plain_text(date))


def _is_artwork(context: Context) -> bool:
    said = " ".join((*description_sentences(context.file_description), file_wording(context)))
    return not _ARTWORKS.isdisjoint(words(said))


def _artist(context: Context) -> str:
    name = one_line(re.sub(r"\([^()]*\)", "", plain_text(context.file_creator[:200])))
    is_person = " " in name and all(_NAME_PART.fullmatch(part) for part in name.split())
    return name if is_person and _NOBODY.isdisjoint(words(name)) else ""
