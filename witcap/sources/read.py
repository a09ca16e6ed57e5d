"""Reading several sources as one stream of rows."""

import heapq
import os
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from witcap.errors import UsageError
from witcap.figure import BadRow, Figure, Row, listed
from witcap.progress import notes
from witcap.sources import kaggle
from witcap.sources.choices import Choices
from witcap.sources.columns import Chosen
from witcap.sources.formats import corpus_files, is_read_with, open_path, read_path
from witcap.sources.table_rows import read_table
from witcap.sources.tables import Table
from witcap.store.files import is_same_file
from witcap.store.reading import is_text
from witcap.text.language import language_code

SPLITS = ("train", "val", "test")
ALL_LANGUAGES = "all"
# More than this many failures are only counted, so that they don't bury the progress.
_FAILURES_SHOWN = 10


@dataclass
class Failures:
    """Counts the rows that were skipped, and tells of the first few."""

    count: int = 0

    def add(self, error: object) -> None:
        self.count += 1
        if self.count <= _FAILURES_SHOWN:
            notes.warning("%s", error)


@dataclass(frozen=True)
class Sources:
    """Files, folders, corpora and `wit:` names, with the choice of rows to take from them."""

    names: Sequence[str | Path]
    language: str = "en"
    split: str = ""  # for formats that hold several; `FILE#val` overrides it
    limit: int | None = None
    seed: int = 0
    offline: bool = False
    failures: Failures = field(default_factory=Failures)
    columns: Chosen = field(default_factory=dict)
    sheet: str | None = None
    image_folder: str | Path | None = None  # otherwise a table's own folder
    pixels: Sequence[Path] = ()  # Kaggle's pixel files, besides those beside its tables
    quiet: bool = False  # no notes on how they are read, or on what is left out
    fetched: Table | None = None  # such as a Commons category's, in place of `names`
    assumed: str = ""  # the language of rows that name none
    _said: set[str] = field(default_factory=set, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", listed(self.names))

    def __str__(self) -> str:
        return self.fetched.name if self.fetched else ", ".join(map(str, self.names))

    @property
    def choices(self) -> Choices:
        folder = Path(self.image_folder) if self.image_folder else None
        return Choices(self.split, self.columns, self.sheet, folder, self._said, self.quiet)

    def rows(self, with_pixels: bool = True) -> Iterator[Row]:
        """Every row in order. A missing or unknown file is refused before the first is read.

        Without `with_pixels`, Kaggle's pixel files stay unread.
        """
        readers = [self._reader(str(name)) for name in self.names]
        readers += [read_table(self.fetched, Path(), self.choices)] if self.fetched else []
        if with_pixels and (files := self.pixel_files()):
            return kaggle.with_pixels(lambda: self.rows(False), files, self.choices)
        rows = self._in_language(_storable(row) for reader in readers for row in reader)
        if self.assumed:
            rows = (_in(row, self.assumed) for row in rows)
        return _sample(rows, self.limit, self.seed) if self.limit else rows

    def figures(self, with_pixels: bool = True) -> Iterator[Figure]:
        """The good rows. Bad ones are counted in `failures`."""
        return self._skip_bad(self.rows(with_pixels))

    def table(self) -> Table | None:
        """The table, if that is all there is to read. Each of its records is then one row."""
        if len(self.names) != 1 or not (path := _place(self.names[0])[0]).is_file():
            return self.fetched
        return found if isinstance(found := open_path(path, self.choices), Table) else None

    def reads(self, path: Path) -> bool:
        """Whether that file is one of these sources, a part of one, or a row's image."""
        places = [*(_place(name)[0] for name in self.names), *self.pixel_files()]
        images = (
            row.image.location for row in self.rows(False) if isinstance(row, Figure) and row.image
        )
        return any(is_read_with(place, path, self.choices) for place in places) or any(
            is_same_file(location, path) for location in images
        )

    def pixel_files(self) -> list[Path]:
        paths = [_place(name)[0] for name in self.names]
        tables = (
            file for path in paths for file in (corpus_files(path) if path.is_dir() else [path])
        )
        beside = (file for table in tables for file in kaggle.pixel_files_beside(table))
        return list(dict.fromkeys((*self.pixels, *beside)))

    def _skip_bad(self, rows: Iterable[Row]) -> Iterator[Figure]:
        for row in rows:
            if isinstance(row, BadRow):
                self.failures.add(row.error)
            else:
                yield row

    def _in_language(self, rows: Iterable[Row]) -> Iterator[Row]:
        """A language takes in its regions."""
        wanted = "" if self.language == ALL_LANGUAGES else f"{language_code(self.language)}-"
        others: Counter[str] = Counter()
        for row in rows:
            if isinstance(row, BadRow) or not row.language or f"{row.language}-".startswith(wanted):
                yield row
            else:
                others[f"rows in {row.language}"] += 1
        self.choices.left_out(self, others, "--language all takes them.")

    def _reader(self, name: str) -> Iterator[Row]:
        if name.startswith("wit:"):
            from witcap.sources.wit_files import wit_files

            paths = wit_files(name, self.offline)
            return (row for path in paths for row in read_path(path, self.choices))
        path, split = _place(name)
        return read_path(path, replace(self.choices, split=split or self.split))


def _place(name: str | Path) -> tuple[Path, str]:
    """The file or folder, and the split that `FILE#val` names."""
    if not str(name).strip():  # `Path` would take it for the working folder
        raise UsageError("a source's name is empty; give a file or a folder")
    path, _, split = str(name).rpartition("#")
    has_split = path and split in SPLITS and not os.path.exists(name)  # noqa: PTH110
    return (Path(path), split) if has_split else (Path(name), "")


def _in(row: Row, language: str) -> Row:
    return replace(row, language=row.language or language) if isinstance(row, Figure) else row


def _storable(row: Row) -> Row:
    """Neither a corpus nor a file of results could hold a name that isn't text."""
    if isinstance(row, BadRow):
        return BadRow(_escaped(row.image), _escaped(row.error))
    if row.image and not is_text(row.image.name + row.image.location):
        error = f"{_escaped(row.image.location)}: the name isn't UTF-8; rename it"
        return BadRow(_escaped(row.image.name), error)
    return row


def _escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _sample(rows: Iterable[Row], count: int, seed: int) -> Iterator[Row]:
    """A uniform sample in the source's order, holding only `count` rows at a time."""
    draws = random.Random(seed)
    chosen = heapq.nsmallest(count, enumerate(rows), key=lambda _: draws.random())
    for _, row in sorted(chosen, key=lambda numbered: numbered[0]):
        yield row
