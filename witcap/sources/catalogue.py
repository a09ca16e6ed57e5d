"""A table's row as a file's record. With no article beside it, its title is the picture's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from witcap.figure import Catalogued, text_of
from witcap.sources.columns import Columns
from witcap.sources.records import CATALOGUED, DESCRIPTION
from witcap.sources.tables import ERROR
from witcap.text import headings
from witcap.text.clauses import without_full_stop
from witcap.text.housekeeping import is_housekeeping, without_housekeeping
from witcap.text.language import ENGLISH, language_code, language_of, plain_code
from witcap.text.language_labels import by_language, labelled
from witcap.text.record import names_an_artwork
from witcap.text.words import words

_SAMPLED_ROWS, _LEAST_SHARE = 50, 1 / 4
_SURE_WORDS = 8  # in lower case, which tell a row's language whatever its table's
_PARTICLES = re.compile(r"\b(?:d[aeiou]s?|de[lnr]|della|l[ae]s?|v[ao]n|el|al|y)\b ")
_COMMONS_ID = re.compile(r"(?:https?://commons\.wikimedia\.org/entity/)?(M[1-9]\d*)")


def fields_of(columns: Columns, cells: Sequence[Any], language: str = "") -> dict[str, Any]:
    """A row under WIT's names. `language` is its table's."""
    fields = columns.fields(cells)
    if columns.are_wits:
        return fields
    from witcap.wiki.read.record_markup import record_date  # slow to import

    left_out: list[str] = []
    texts = [text for _, text in _cells(columns, cells, "description")]
    parts = [part for text in texts for part in by_language(text)]
    fields["file_date"] = record_date(text_of(fields.get("file_date")))
    fields["file_creator"] = headings.creators(_first(columns, cells, "creator"))
    title = headings.title(_first(columns, cells, "title")) if columns.is_catalogue else ""
    if not language or _is_prose(f"{title} {' '.join(texts)}"):
        language = _language(f"{title} {' '.join(texts)}") or language or ENGLISH
    if columns.is_catalogue:
        if is_housekeeping(title, is_all=True):
            left_out, title = [title], ""
        parts = [(code, without_housekeeping(text, left_out, not title)) for code, text in parts]
    opening, rest = _statements(columns, cells, title, language)
    fields[DESCRIPTION] = "".join(texts)
    if opening or rest or left_out or len(texts) > 1:
        wanted = plain_code(language_code(text_of(fields.get("language"))))
        # A few words may pass for any language, so beside a title they are taken for the title's.
        told = [(c or (_language(t) if _is_prose(t) or not title else ""), t) for c, t in parts]
        lines = [(code or language, text) for code, text in (("", opening), *told) if text]
        said = [f"{header}: {'; '.join(values)}" for header, values in rest]
        if (wanted or language) not in dict(lines):  # a header would then open the captions
            said = [", ".join(value for _, values in rest for value in values)]
        fields[DESCRIPTION] = _joined([*lines, *((wanted or language, text) for text in said)])
    if columns.is_catalogue:
        found = _COMMONS_ID.fullmatch(_first(columns, cells, "commons-id"))
        own = Catalogued(language, opening, found[1] if found else "", tuple(left_out), not texts)
        fields |= {"page_title": title, CATALOGUED: own}
    return fields


def language_of_rows(columns: Columns, rows: Iterable[Sequence[Any]]) -> str:
    """That of most of the first rows, since a name alone passes for any."""
    texts = (
        " ".join(
            text for name in ("title", "description") for _, text in _cells(columns, row, name)
        )
        for row in islice(rows, _SAMPLED_ROWS * columns.is_catalogue)
    )
    votes = Counter(_language(text) for text in texts if text)
    own = max(filter(None, votes), key=lambda code: (votes[code], code == ENGLISH), default=ENGLISH)
    return own if votes[own] >= _LEAST_SHARE * votes.total() else ENGLISH


def _language(text: str) -> str:
    """`Rio de Janeiro` is a name in any."""
    parts = ((code, part, _PARTICLES.sub("", part)) for code, part in by_language(text))
    codes = [
        code or (language_of(bare) and plain_code(language_of(part))) for code, part, bare in parts
    ]
    return ENGLISH if ENGLISH in codes else next(filter(None, codes), "")


def _statements(
    columns: Columns, cells: Sequence[Any], title: str, language: str
) -> tuple[str, list[tuple[str, list[str]]]]:
    """The title with its place and an artwork's medium, and other fields with their headers."""
    opening = [without_full_stop(title)] * bool(title)
    rest = [
        (header, headings.subjects(text)) for header, text in _cells(columns, cells, "subjects")
    ]
    for header, text in _cells(columns, cells, "place"):
        for place in headings.places(text):
            if not title:
                rest.append((header, [place]))
            elif not {*words(place)} <= {*words(" ".join(opening))}:
                opening.append(place)
    for header, text in _cells(columns, cells, "medium"):
        medium = headings.medium(text)
        is_an_artwork = language == ENGLISH and names_an_artwork(medium)
        if title and is_an_artwork and not names_an_artwork(" ".join(opening)):
            opening.append(medium[0].lower() + medium[1:])
        elif medium:
            rest.append((header, [medium]))
    return ", ".join(opening), [(header, values) for header, values in rest if values]


def _joined(parts: Iterable[tuple[str, str]]) -> str:
    """One description, in each of its languages."""
    lines: dict[str, dict[str, None]] = defaultdict(dict)
    for code, text in parts:
        if text:
            lines[code][text] = None
    return labelled({code: "\n".join(own) for code, own in lines.items()})


def _is_prose(text: str) -> bool:
    return sum(word.islower() for word in text.split()) >= _SURE_WORDS


def _cells(columns: Columns, cells: Sequence[Any], field: str) -> list[tuple[str, str]]:
    """Each with its header. An upload sheet, such as Pattypan's, holds wikitext."""
    from witcap.wiki.read.record_markup import record_text

    places = (n for n in columns.all_of(field) if n < len(cells))
    texts = ((columns.label(n), record_text(text_of(cells[n])).strip()) for n in places)
    return [(header, text) for header, text in texts if text and not ERROR.fullmatch(text)]


def _first(columns: Columns, cells: Sequence[Any], field: str) -> str:
    return next((text for _, text in _cells(columns, cells, field)), "")
