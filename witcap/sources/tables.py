"""Finding a table in a text file or a workbook: its header, and the records under it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import text_of
from witcap.sources.choices import Choices
from witcap.sources.columns import SURE_HEADERS, Columns, key_of
from witcap.sources.records import names_an_image
from witcap.store import sheets
from witcap.store.delimited import MAX_CELL_CHARACTERS, Line, Splitter
from witcap.store.reading import inner_suffix, read_lines

SUFFIXES = (".tsv", ".csv", *sheets.SUFFIXES)
# A spreadsheet may put a title, or Excel's `sep=;`, above the header.
_LINES_BEFORE_HEADER = 10
_SAMPLED_RECORDS = 20
_DELIMITERS = "\t,;|"
NO_HEADER = "no header names an image or a caption; add one, or give --column FIELD=HEADER"


@dataclass(frozen=True)
class Record:
    line: int
    cells: Sequence[Any]
    error: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    header_line: int
    columns: Columns
    lines: Callable[[], Iterable[Line]]  # all of them, the header and the blank ones too

    def records(self) -> Iterator[Record]:
        """Blank rows are none, and nor is a repeat of the header."""
        headers = self.columns.headers
        width, named = len(headers), max(n for n, header in enumerate(headers, 1) if header)
        for line in self.lines():
            texts = [text_of(cell).strip() for cell in line.cells]
            is_repeat = named > 1 and texts[:named] == headers[:named]
            if line.number <= self.header_line or not any(texts) or is_repeat:
                continue
            fault = ""
            if line.is_cut_off:
                fault = "the file ends inside a quote; close it, or download the file again"
            elif len(texts) < named or any(texts[width:]):
                fault = f"{len(texts)} columns, not {width}; mend the row"
            elif max(map(len, texts)) > MAX_CELL_CHARACTERS:
                fault = f"a cell is over {MAX_CELL_CHARACTERS:,} characters long; shorten it"
            error = f"{self.name}, line {line.number}: {fault}" if fault else ""
            yield Record(line.number, line.cells, error)

    def explained(self, choices: Choices) -> "Table":
        """Check that the chosen columns are there, and say how it is read."""
        if missing := self.columns.missing(choices.columns):
            own = ", ".join(filter(None, self.columns.headers))
            raise WitcapError(f"{self.name}: there is no column “{missing[0]}”; choose from {own}")
        if not self.columns.are_wits:
            choices.note(f"{self.name}: {self.columns.account()}")
        return self


def find_table(path: Path, choices: Choices) -> Table | None:
    suffix = inner_suffix(path)
    if suffix in sheets.SUFFIXES:
        return _in_workbook(sheets.Workbook(path), choices)
    return table_in_text(str(path), lambda: read_lines(path), choices, suffix in SUFFIXES)


def table_in_text(
    name: str, lines: Callable[[], Iterable[str]], choices: Choices, is_expected: bool
) -> Table | None:
    """Unless a table `is_expected`, the text may be a list, and the header must be beyond doubt."""
    start = list(islice(lines(), _LINES_BEFORE_HEADER))
    readings = [
        (number, Columns.of(line.cells, choices.columns), delimiter)
        for number, text in enumerate(start, 1)
        for delimiter in _DELIMITERS
        for line in Splitter(name, [text], delimiter)
    ]
    readings = [r for r in readings if r[1].places and (is_expected or _is_sure(r[1], choices))]
    if not readings:
        return None
    number, columns, delimiter = max(readings, key=lambda reading: _merit(*reading[:2]))

    def is_row(cells: list[str]) -> bool:
        if not len(cells) >= len(columns.headers) > 1:
            return False
        place = columns.places.get("image")
        return delimiter == "\t" if place is None else names_an_image(cells[place].strip(' "'))

    def split() -> Iterator[Line]:
        text = iter(lines())
        yield from Splitter(name, islice(text, number), delimiter)
        yield from Splitter(name, text, delimiter, is_row, number + 1)

    return _settled(Table(name, number, columns, split), choices)


def _in_workbook(book: sheets.Workbook, choices: Choices) -> Table | None:
    if choices.sheet is not None and choices.sheet not in book.names:
        own = ", ".join(book.names)
        raise WitcapError(f"{book.path}: there is no sheet “{choices.sheet}”; choose from {own}")
    found = {
        name: _in_rows(f"{book.path}, sheet “{name}”", book.rows(name), choices)
        for name in book.names
        if choices.sheet in (None, name)
    }
    tables = {name: table for name, table in found.items() if table}
    if not tables:
        return None
    chosen = max(tables, key=lambda name: "image" in tables[name].columns.places)
    if others := [f"“{name}”" for name in found if name != chosen and book.rows(name)]:
        choices.note(f"{book.path}: left out the sheets {', '.join(others)}. --sheet chooses one.")
    return tables[chosen]


def _in_rows(name: str, rows: list[list[Any]], choices: Choices) -> Table | None:
    start = enumerate(rows[:_LINES_BEFORE_HEADER], 1)
    readings = [(number, Columns.of(cells, choices.columns)) for number, cells in start]
    if not any(columns.places for _, columns in readings):
        return None
    number, columns = max(readings, key=lambda reading: _merit(*reading))
    lines = [Line(n, cells) for n, cells in enumerate(rows, 1)]
    return _settled(Table(name, number, columns, lambda: lines), choices)


def _merit(number: int, columns: Columns) -> tuple[int, ...]:
    """A row that holds an image's name is data, whatever else it says."""
    is_data = any(map(names_an_image, columns.headers))
    is_wits = not SURE_HEADERS.isdisjoint(map(key_of, columns.headers))
    return bool(columns.places), is_wits, not is_data, len(columns.places), -number


def _is_sure(columns: Columns, choices: Choices) -> bool:
    if not SURE_HEADERS.isdisjoint(map(key_of, columns.headers)):
        return True
    is_chosen = any(field in columns.places for field in choices.columns)
    return is_chosen or (len(columns.places) > 1 and bool({"image", "caption"} & {*columns.places}))


def _settled(table: Table, choices: Choices) -> Table | None:
    """Under an unknown header, such as `dc:identifier`, the images are known by their names."""
    columns = table.columns
    if any(map(names_an_image, columns.headers)):
        return None
    if "image" not in {*columns.places, *choices.columns}:
        sample = [r.cells for r in islice(table.records(), _SAMPLED_RECORDS) if not r.error]
        for place in sorted({*range(len(columns.headers))} - {*columns.places.values()}):
            names = [text_of(cells[place]).strip() for cells in sample if place < len(cells)]
            if any(names) and all(names_an_image(name, False) for name in names if name):
                columns = replace(columns, places=columns.places | {"image": place})
                break
    is_useful = {"image", "caption", "title-and-caption", "description"} & {*columns.places}
    return replace(table, columns=columns) if is_useful else None
