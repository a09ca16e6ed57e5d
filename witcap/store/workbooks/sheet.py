"""A sheet's cells, and what its formulas, links and merged ranges make of them in any format."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

_STRING = r'"((?:[^"]|"")*)"'
_QUOTED = r"""\"[^"]*"|'[^']*'|\[[^\]]*\]"""  # text, and the names of sheets and columns
_HYPERLINK = re.compile(rf"HYPERLINK\(\s*{_STRING}\s*(?:\)$|[,;]\s*(?:{_STRING}\s*\)$)?)", re.I)
_TEXT_FUNCTION = re.compile(
    r"(_xlfn\.)?(CONCAT\w*|TEXT\w*|LEFT|MID|RIGHT|TRIM|UPPER|LOWER|PROPER|SUBSTITUTE|HYPERLINK)"
)


class Cell(str):
    """The text that a cell shows, where there is more to the cell than that."""

    value: Any = None  # the number, date or truth behind the text
    link: str = ""
    is_error: bool = False
    is_unsaved: bool = False  # a formula with no saved value

    def __new__(cls, text: str, **more: Any) -> Self:
        cell = super().__new__(cls, text)
        cell.__dict__ = getattr(text, "__dict__", {}) | more
        return cell


class Range(NamedTuple):
    """Counted from 0, with both ends."""

    top: int
    left: int
    bottom: int
    right: int


class Formula(NamedTuple):
    row: int
    column: int
    text: str
    saved: Any  # None if nothing is


@dataclass
class Sheet:
    name: str
    is_hidden: bool
    is_from_a_script: bool = False  # which can't calculate, and may save 0 for every formula
    part: str = ""  # its XML file inside an .xlsx
    cells: dict[int, dict[int, str]] = field(default_factory=dict)  # by row and column, from 0
    formulas: list[Formula] = field(default_factory=list)
    links: list[tuple[Range, str]] = field(default_factory=list)
    merges: list[Range] = field(default_factory=list)

    def put(self, row: int, column: int, cell: str) -> None:
        if cell or getattr(cell, "is_unsaved", False):
            self.cells.setdefault(row, {})[column] = cell

    def row(self, number: int, width: int | None = None) -> list[str]:
        cells = self.cells.get(number, {})
        return [cells.get(n, "") for n in range(width or max(cells, default=-1) + 1)]

    def settled(self) -> Self:
        """Once everything is read."""
        self._settle_formulas()
        numbers = sorted(self.cells)

        def within(area: Range) -> Iterator[tuple[int, dict[int, str], list[int]]]:
            for row in numbers[bisect_left(numbers, area.top) : bisect_right(numbers, area.bottom)]:
                cells = self.cells[row]
                yield row, cells, [n for n in cells if area.left <= n <= area.right]

        for area, link in self.links:
            for _, cells, columns in within(area):
                cells |= {n: Cell(cells[n], link=link) for n in columns}
        for area in self.merges:  # LibreOffice keeps what a merge covers
            for row, cells, columns in within(area):
                for column in columns:
                    if (row, column) != (area.top, area.left):
                        del cells[column]
        # Only downwards, and into rows that have cells of their own: no header or row is doubled.
        numbers = [row for row in numbers if self.cells[row]]
        for area in self.merges:
            for row, _, _ in within(area):
                self.put(row, area.left, self.cells.get(area.top, {}).get(area.left, ""))
        self.cells = {row: self.cells[row] for row in numbers}
        return self

    def _settle_formulas(self) -> None:
        # A converted workbook keeps a script's zeros, and only a formula for text betrays them.
        are_stale = all(formula.saved in (0, None) for formula in self.formulas) and (
            self.is_from_a_script or any(_gives_text(formula.text) for formula in self.formulas)
        )
        for row, column, text, saved in self.formulas:
            is_unsaved = saved is None or (saved == 0 and (are_stale or _gives_text(text)))
            if is_unsaved:
                self.put(row, column, Cell("", is_unsaved=True))
            if found := _HYPERLINK.match(text):
                link, label = (part.replace('""', '"') for part in found.groups(""))
                if is_unsaved and found.end() == len(text):
                    self.put(row, column, label or link)
                self.links.append((Range(row, column, row, column), link))


def _gives_text(formula: str) -> bool:
    """Whether its outermost step joins text, or is a function that returns text."""
    outer, count = re.sub(_QUOTED, "", formula).strip(), 1
    while count:
        outer, count = re.subn(r"\([^()]*\)", "", outer)
    is_joined = "&" in outer and not re.search("[=<>]", outer)
    return is_joined or bool(_TEXT_FUNCTION.fullmatch(outer))
