"""Which of a table's columns holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from witcap.errors import UsageError
from witcap.figure import text_of
from witcap.sources.records import CAPTION, DESCRIPTION, TITLE_AND_CAPTION

# Each field's headers, the surest first. The first of all is the name that `wit_figure` reads.
FIELDS = {
    "image": (
        *("image_url", "image", "image_path", "image_file", "path", "file_path", "filename"),
        *("file_name", "file", "image_filename", "image_name", "img", "url"),
    ),
    "caption": (CAPTION, "caption", "captions", "text"),
    "title": ("page_title", "title", "article_title", "article"),
    "section": ("section_title", "section"),
    "context": ("context_section_description", "section_text", "context", "article_text", "text"),
    "lead": ("context_page_description", "page_description", "lead"),
    "description": (
        *(DESCRIPTION, "file_description", "description", "abstract", "description_abstract"),
    ),
    "date": ("file_date", "date_created", "created", "date_taken", "date", "year"),
    "creator": (
        "file_creator",
        "creator",
        "photographer",
        "artist",
        "author",
        "contributor_author",
    ),
    "file-name": ("published_name", "filename", "file_name"),
    "alt": ("caption_alt_text_description", "alt_text", "alt"),
    "language": ("language", "lang", "language_iso"),
    "page-url": ("page_url", "article_url"),
    "id": ("id",),
    "fault": ("fault",),
    "title-and-caption": (TITLE_AND_CAPTION,),
}
# No list of captions has a line like one of these, so one alone marks a header.
SURE_HEADERS = frozenset({"image_url", CAPTION, TITLE_AND_CAPTION})
_WITS_OWN = {headers[0] for headers in FIELDS.values()} | {
    *("hierarchical_section_title", "mime_type", "original_height", "original_width"),
    *("is_main_image", "attribution_passes_lang_id", "page_changed_recently"),
}
_KNOWN = {header for headers in FIELDS.values() for header in headers}
# What `apply` reads of a review sheet, besides the fields.
_REVIEWED = {"chosen_caption", "chosen_alt", "use"}
# Dublin Core's prefixes, and DSpace's `[en_US]`.
_TRIMMINGS = re.compile(r"^(?:dc\W?terms|dc|dublin\W?core)[\W_]+|\[[\w-]*\]$")


def key_of(header: Any) -> str:
    """Equal for `dc:Date-Created`, `dateCreated` and ` date created`."""
    key = "_".join(re.findall(r"[^\W_]+", _TRIMMINGS.sub("", text_of(header).strip().lower())))
    return _BY_LETTERS.get(key.replace("_", ""), key)


_BY_LETTERS = {header.replace("_", ""): header for header in sorted(_KNOWN)}


@dataclass(frozen=True)
class Columns:
    headers: list[str]
    places: dict[str, int]  # by field

    @classmethod
    def of(cls, cells: Sequence[Any], chosen: Mapping[str, str]) -> "Columns":
        """`chosen` gives some fields their headers. An empty one leaves its field unread."""
        if unknown := chosen.keys() - FIELDS.keys():
            raise UsageError(f"{min(unknown)}: there is no such field; choose from {_choices()}")
        headers, keys = [text_of(cell).strip() for cell in cells], [key_of(cell) for cell in cells]
        places = {}
        for field, header in chosen.items():
            if header and header in headers:
                places[field] = headers.index(header)
            elif key_of(header) and key_of(header) in keys:
                places[field] = keys.index(key_of(header))
        for field, known in FIELDS.items():
            if field == "file-name" and "path" in keys:  # Pattypan's name for the upload
                known = (*known, "name")
            found = (n for header in known for n, key in enumerate(keys) if key == header)
            place = next((n for n in found if n not in places.values()), None)
            if place is not None and field not in chosen:
                places[field] = place
        return cls(headers, places)

    def missing(self, chosen: Mapping[str, str]) -> list[str]:
        return [header for field, header in chosen.items() if header and field not in self.places]

    def fields(self, cells: Sequence[Any]) -> dict[str, Any]:
        """A row under WIT's names."""
        return {FIELDS[name][0]: cells[n] for name, n in self.places.items() if n < len(cells)}

    @property
    def read(self) -> list[int]:
        """The places whose cells matter."""
        chosen = (n for n, header in enumerate(self.headers) if key_of(header) in _REVIEWED)
        return sorted({*self.places.values(), *chosen})

    @property
    def are_wits(self) -> bool:
        """Whether they are read under their own names, so that there is nothing to explain."""
        keys = [key_of(header) for header in self.headers]
        is_own = all(keys[place] == FIELDS[field][0] for field, place in self.places.items())
        return is_own and len(_WITS_OWN.intersection(keys)) == len(keys)

    def account(self) -> str:
        """Which column is read as what, and which aren't used."""
        names = [f"“{name}”" if name else f"column {n}" for n, name in enumerate(self.headers, 1)]
        in_order = sorted(self.places.items(), key=lambda item: item[1])
        read = ", ".join(f"{names[place]} as {field}" for field, place in in_order)
        unused = ", ".join(name for n, name in enumerate(names) if n not in self.places.values())
        return f"read {read}." + (f" Not used: {unused}." if unused else "")


def _choices() -> str:
    return ", ".join(FIELDS)
