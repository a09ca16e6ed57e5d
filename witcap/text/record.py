"""What a file's record says of the picture, as a caption would say it."""

import re

from witcap.figure import Context
from witcap.text import rules
from witcap.text.dates import DateField, dates_in, read_field
from witcap.text.description import description_sentences, plain_text
from witcap.text.file_wording import file_wording
from witcap.text.words import one_line, words

# A caption names an artist, but doesn't credit a photographer or an uploader.
_ARTWORKS = frozenset(
    """aquatint canvas caricature cartoon engraving etching fresco lithograph painting paintings
    watercolor watercolour woodcut""".split()  # noqa: SIM905
)
_NAME_PART = re.compile(r"[^\W\d_a-z](?:[^\W\d_]|[.'’-])*|van|von|de[rnl]?|d[aiu]|l[ae]|the")
_NOBODY = frozenset({"unknown", "anonymous", "unidentified", "user", "author", "artist", "museum"})
# With a date from this year on, a work of art most likely has its photographer's record.
_FIRST_DIGITAL_YEAR = 1995


@rules.cached(1 << 15)
def record_sentences(context: Context) -> tuple[str, ...]:
    """The description in English. The first sentence gains the artist and the year if it can."""
    if not context.is_described:
        return ()
    described = description_sentences(context.file_description)
    first = described[0] if described else file_wording(context)
    said = " ".join((*described, file_wording(context)))
    if _dates_a_copy(context):
        return described
    artist, date = _artist(context) if _is_artwork(context) else "", picture_date(context).date
    additions = []
    if artist and words(artist)[-1] not in words(said):
        additions.append(f" by {artist}")
    if date and date.period and not dates_in(said):
        additions.append(f", {date.period}")
    if not (first and additions):
        return described
    return (first.rstrip(".") + "".join(additions), *described[1:])


def picture_date(context: Context) -> DateField:
    """The record's date, unless it is most likely that of a photograph of the work."""
    field = read_field(plain_text(context.file_date))
    if _dates_a_copy(context):
        return DateField(note=f"The file's date, {field.text}, is taken for a reproduction's.")
    return field


def names_an_artwork(text: str) -> bool:
    return not _ARTWORKS.isdisjoint(words(text))


def _dates_a_copy(context: Context) -> bool:
    date = read_field(plain_text(context.file_date)).date
    return bool(date and date.first[0] >= _FIRST_DIGITAL_YEAR and _is_artwork(context))


def _is_artwork(context: Context) -> bool:
    described = description_sentences(context.file_description)
    return names_an_artwork(" ".join((*described, file_wording(context))))


def _artist(context: Context) -> str:
    name = one_line(re.sub(r"\([^()]*\)", "", plain_text(context.file_creator[:200])))
    is_person = " " in name and all(_NAME_PART.fullmatch(part) for part in name.split())
    return name if is_person and _NOBODY.isdisjoint(words(name)) else ""
