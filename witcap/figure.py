"""The records that every part of witcap passes around."""

import datetime
import numbers
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from witcap.errors import UsageError, WitcapError

MAX_CONTEXT_BYTES = 1_000_000

_FIELDS = {
    "title": ("page_title", "section_title"),
    "text": ("page_description", "section_text"),
    "file-name": ("file_name",),
    "description": ("file_description", "file_date", "file_creator"),
}
INPUTS = (*_FIELDS, "context", "image")
CAPTION_INPUTS = (*INPUTS, "retrieval", "rerank", "critic", "entailment")
ALT_INPUTS = (*_FIELDS, "context", "retrieval", "entailment")
CHECK_INPUTS = (*INPUTS, "entailment")


def text_of(value: object) -> str:
    """A cell of a sheet or a DataFrame, as it is shown there. None and NaN are empty."""
    if isinstance(value, str):
        return value
    if value is None or str(value) in ("nan", "NaN", "<NA>", "NaT"):
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.date):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, numbers.Number | datetime.time | datetime.timedelta | PurePath):
        return str(value)
    raise WitcapError(f"a {type(value).__name__} stands where text should; give text")


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://", "//"))


def check_withheld(withheld: Collection[str], choices: Sequence[str]) -> None:
    if unknown := set(withheld) - set(choices):
        raise UsageError(f"can't withhold {min(unknown)!r}; choose from {', '.join(choices)}")


def listed(items: Any) -> Any:
    """A string or path that is given for a list is one item, not its letters."""
    return [items] if isinstance(items, str | PurePath) else items


@dataclass(frozen=True)
class Context:
    """What the article says around an image, and the file's record. Every part is optional."""

    page_title: str = ""
    section_title: str = ""
    page_description: str = ""
    section_text: str = ""
    file_name: str = ""
    file_description: str = ""  # as its source has it, in any number of languages
    file_date: str = ""  # of what is shown, never of an upload or a scan
    file_creator: str = ""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, str):
                object.__setattr__(self, name, text_of(value))

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.page_title, self.section_title)))

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.section_text, self.page_description)))

    @property
    def is_described(self) -> bool:
        """Whether the file's record holds more than its name."""
        return bool(self.file_description or self.file_date or self.file_creator)

    def without(self, withheld: Collection[str]) -> "Context":
        """Blank the parts that `--without` names."""
        check_withheld(withheld := listed(withheld), CAPTION_INPUTS)
        parts = [part for part in _FIELDS if part in withheld or "context" in withheld]
        return replace(self, **{name: "" for part in parts for name in _FIELDS[part]})

    def over(self, defaults: "Context") -> "Context":
        """Fill the blank parts from `defaults`."""
        return replace(defaults, **{name: text for name, text in vars(self).items() if text})

    def check_size(self, name: str) -> None:
        if sum(len(text.encode(errors="replace")) for text in vars(self).values()) > (
            MAX_CONTEXT_BYTES
        ):
            raise WitcapError(f"{name}: the context is over 1 MB; give only the image's section")


@dataclass(frozen=True)
class ImageRef:
    """Where an image is. `name` is how the user or the source wrote it, and gets printed."""

    name: str
    location: str
    data: bytes | None = field(default=None, repr=False, compare=False)  # pixels inside a source


@dataclass(frozen=True)
class ExistingCaption:
    """A person's caption of the same picture on another page."""

    text: str
    page_title: str
    page_url: str
    language: str

    @property
    def with_page(self) -> str:
        return f"{self.text} ({self.page_title})"


@dataclass(frozen=True)
class Neighbour:
    text: str
    score: float
    page_title: str
    page_url: str
    near: bool = True  # otherwise it is only the best that the index has


@dataclass(frozen=True)
class FoundImage:
    image: str
    score: float
    caption: str = ""  # known for an index's images
    page_url: str = ""


@dataclass(frozen=True)
class Catalogued:
    """What a catalogue's row says besides its record. Such a figure stands in no article."""

    language: str  # that the record is written in
    title: str = ""  # with its place, as its description opens
    commons_id: str = ""  # such as `M1004`
    housekeeping: tuple[str, ...] = ()  # the cataloguer's notes, which were left out
    is_bare: bool = False  # it has no description besides its other fields


@dataclass(frozen=True)
class Figure:
    """An image with its context. Its own caption is a target, never an input."""

    image: ImageRef | None = None
    caption: str = ""
    context: Context = Context()
    page_url: str = ""
    language: str = ""  # empty when the source doesn't say
    row_id: str = ""  # Kaggle's `id`
    existing: tuple[ExistingCaption, ...] = ()  # what the file's wiki gave for a link
    notes: tuple[str, ...] = ()  # what couldn't be fetched for a link
    alt_text: str = field(default="", compare=False)  # never an input; a corpus doesn't keep it
    fault: str = field(default="", compare=False)  # the kind that a test set planted in the caption
    image_id: str = field(default="", compare=False)  # MSCOCO's, which results files go by
    use: int = field(default=1, compare=False)  # among its article's figures of this file
    catalogued: Catalogued | None = field(default=None, compare=False)

    @property
    def image_name(self) -> str:
        return self.image.name if self.image else ""

    @property
    def commons_id(self) -> str:
        return self.catalogued.commons_id if self.catalogued else ""

    @property
    def can_spare_its_picture(self) -> bool:
        """A catalogue's record is enough to go on."""
        return bool(self.catalogued and self.context.file_description)

    def given(self, without: Collection[str]) -> Context:
        """The context that a model gets."""
        self.context.check_size(self.image_name or "the row")
        # Beside a catalogue's title, a file's name adds only a scanner's numbers.
        is_titled = self.catalogued and self.catalogued.title and "description" not in without
        return self.context.without([*listed(without), *["file-name"] * bool(is_titled)])

    def with_record(self, own: Context) -> "Figure":
        """Its file's own fills the gaps, and follows a catalogue's bare title."""
        context, more = self.context.over(own), own.file_description
        if self.catalogued and self.catalogued.is_bare and more not in context.file_description:
            context = replace(context, file_description=f"{context.file_description}\n{more}")
        return replace(self, context=context)

    @property
    def article(self) -> str:
        return article_key(self.context.page_title)


@dataclass(frozen=True)
class BadRow:
    """A row that couldn't be read or processed. It keeps its place so results stay aligned."""

    image: str
    error: str


Row = Figure | BadRow


def article_key(title: str) -> str:
    """Equal for the ways of writing one article's title."""
    return title.replace("_", " ").casefold()
