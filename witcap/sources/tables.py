"""Finding a table in a text file or a workbook: its header, and the records under it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import text_of
from witcap.sources.choices import Choices
from witcap.sources.columns import SURE_HEADERS, Columns, key_of
from witcap.sources.records import names_an_image
from witcap.store import sheets
from witcap.store.delimited import MAX_CELL_CHARACTERS, Line, split_lines
from witcap.store.reading import inner_suffix, read_lines
from witcap.store.workbooks.sheet import Sheet

SUFFIXES = (".tsv", ".csv", *sheets.SUFFIXES)
# A spreadsheet may put a title, or Excel's `sep=;`, above the header.
_LINES_BEFORE_HEADER = 10
_SAMPLED_RECORDS = 20
_DELIMITERS = "\t,;|"
# So many empty columns end a sheet's table. Of a run of blank rows, no more are copied.
_GAP = 20
_STRAYS_NAMED = 5
_SEARCHED = 1_000  # columns, for a header
# As a spreadsheet program saves an error to CSV.
ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!)")
_RECALCULATE = (
    "open the file in a spreadsheet program, recalculate (Ctrl+Shift+F9 in LibreOffice) and save it"
)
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
    book: sheets.Workbook | None = None
    sheet: Sheet | None = None
    skipped: int = 0  # rows that the header's merged cells reach down into
    strays: Sequence[tuple[int, int]] = ()  # the rows and columns of cells outside the table

    def records(self) -> Iterator[Record]:
        """Blank rows are none, and nor is a repeat of the header."""
        headers, read = self.columns.headers, self.columns.read
        width, named = len(headers), max(n for n, header in enumerate(headers, 1) if header)
        for line in self.lines():
            texts = [text_of(cell).strip() for cell in line.cells]
            is_repeat = named > 1 and texts[:named] == headers[:named]
            if line.number <= self.header_line + self.skipped or not any(texts) or is_repeat:
                continue
            fault = ""
            if line.fault:
                fault = line.fault
            elif len(texts) < named or any(texts[width:]):
                fault = f"{len(texts)} columns, not {width}; mend the row"
            elif max(map(len, texts)) > MAX_CELL_CHARACTERS:
                fault = f"a cell is over {MAX_CELL_CHARACTERS:,} characters long; shorten it"
            elif wrong := [n for n in read if n < len(texts) and _is_error(line.cells[n])]:
                fault = f"“{headers[wrong[0]]}” shows the error {texts[wrong[0]]}; mend or clear it"
            error = f"{self.name}, line {line.number}: {fault}" if fault else ""
            yield Record(line.number, line.cells, error)

    def explained(self, choices: Choices) -> "Table":
        """Check that the chosen columns are there, and say how it is read."""
        if missing := self.columns.missing(choices.columns):
            own = ", ".join(filter(None, self.columns.headers))
            raise WitcapError(f"{self.name}: there is no column “{missing[0]}”; choose from {own}")
        if not self.columns.are_wits:
            choices.note(f"{self.name}: {self.columns.account()}")
        if self.strays:
            named = ", ".join(_address(*place) for place in self.strays[:_STRAYS_NAMED])
            count = len(self.strays)
            choices.note(f"{self.name}: left out cells outside the table ({count}), at {named}.")
        return self


def _is_error(cell: str) -> bool:
    return getattr(cell, "is_error", False) or bool(ERROR.fullmatch(cell))


def _address(row: int, column: int) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(row, column)


def table_of(name: str, grid: Sequence[list[str]]) -> Table:
    """One that witcap made itself, with its header first."""
    lines = [Line(number, cells) for number, cells in enumerate(grid, 1)]
    return Table(name, 1, Columns.of(grid[0], {}), lambda: lines)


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
        (line.number, Columns.of(line.cells, choices.columns), delimiter)
        for delimiter in _DELIMITERS
        for line in split_lines(name, start, delimiter)
    ]
    readings = [r for r in readings if r[1].places and (is_expected or _is_sure(r[1], choices))]
    if not readings:
        return None
    number, columns, delimiter = max(readings, key=lambda reading: _merit(*reading[:2]))
    table = Table(name, number, columns, lambda: split_lines(name, lines(), delimiter))
    return _settled(table, choices)


def _in_workbook(book: sheets.Workbook, choices: Choices) -> Table | None:
    if choices.sheet is not None and choices.sheet not in book.names:
        own = ", ".join(book.names)
        raise WitcapError(f"{book.path}: there is no sheet “{choices.sheet}”; choose from {own}")
    own_sheets = [sheet for name, sheet in book.sheets.items() if choices.sheet in (None, name)]
    tables = [table for sheet in own_sheets if (table := _in_sheet(book, sheet, choices))]
    if not tables:
        for sheet in own_sheets:  # its header may be made of formulas
            _refuse_unsaved(book, sheet, islice(sheet.cells, 1))
        return None
    chosen = max(tables, key=lambda table: "image" in table.columns.places)
    assert chosen.sheet
    rows = (row for row in chosen.sheet.cells if row >= chosen.header_line)
    _refuse_unsaved(book, chosen.sheet, rows, chosen.columns.read)
    formulas = chosen.sheet.formulas
    if {f.saved for f in formulas} == {0} and {f.column for f in formulas} & {*chosen.columns.read}:
        choices.note(f"{chosen.name}: every formula gives 0. If that is wrong, {_RECALCULATE}.")
    if others := [f"“{s.name}”" for s in own_sheets if s is not chosen.sheet and s.cells]:
        choices.note(f"{book.path}: left out the sheets {', '.join(others)}. --sheet chooses one.")
    return chosen


def _refuse_unsaved(
    book: sheets.Workbook, sheet: Sheet, rows: Iterable[int], columns: Sequence[int] = ()
) -> None:
    for row in rows:
        for column in columns or sheet.cells[row]:
            if getattr(sheet.cells[row].get(column), "is_unsaved", False):
                raise WitcapError(
                    f"{book.path}, sheet “{sheet.name}”: formulas such as {_address(row, column)} "
                    f"have no saved values; {_RECALCULATE}"
                )


def _in_sheet(book: sheets.Workbook, sheet: Sheet, choices: Choices) -> Table | None:
    start = islice(sheet.cells, _LINES_BEFORE_HEADER)
    readings = [(row, Columns.of(sheet.row(row)[:_SEARCHED], choices.columns)) for row in start]
    if not any(columns.places for _, columns in readings):
        return None
    top, columns = max(readings, key=lambda reading: _merit(*reading))
    headed = _reach(max(columns.read) + 1, sheet.cells[top])
    rows = [
        row
        for row, cells in sheet.cells.items()
        if any(cell and n < headed for n, cell in cells.items())
    ]
    width = _reach(headed, {n for row in rows for n in sheet.cells[row]})
    lines = [
        Line(number + 1, sheet.row(number, width) if number == row else [])
        for before, row in pairwise([-1, *rows])
        for number in range(max(before + 1, row - _GAP), row + 1)
    ]
    inside = set(rows)
    strays = [
        (row, n)
        for row, cells in sheet.cells.items()
        for n, cell in cells.items()
        if cell and (n >= width or row not in inside)
    ]
    merges = (m for m in sheet.merges if m.top <= top <= m.bottom and m.left in columns.read)
    skipped = max((merge.bottom - top for merge in merges), default=0)
    name = f"{book.path}, sheet “{sheet.name}”"
    columns = Columns.of(sheet.row(top, width), choices.columns)
    table = Table(name, top + 1, columns, lambda: lines, book, sheet, skipped, strays)
    return _settled(table, choices)


def _reach(width: int, used: Iterable[int]) -> int:
    """The width that takes in the used columns up to the next wide gap."""
    for column in sorted(used):
        width = column + 1 if width <= column < width + _GAP else width
    return width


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
        for place in sorted(
            {*range(len(columns.headers))} - {*columns.places.values(), *columns.more}
        ):
            names = [_name_in(cells[place]) for cells in sample if place < len(cells)]
            if any(names) and all(names_an_image(name, False) for name in names if name):
                columns = replace(columns, places=columns.places | {"image": place})
                break
    is_useful = {"image", "caption", "title-and-caption", "description"} & {*columns.places}
    is_a_record = columns.is_catalogue and "title" in columns.places and len(columns.places) > 1
    return replace(table, columns=columns) if is_useful or is_a_record else None


def _name_in(cell: str) -> str:
    link = getattr(cell, "link", "")
    return link if names_an_image(link, False) else cell.strip()
