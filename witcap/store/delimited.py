"""Cutting the lines of a CSV or TSV file into cells.

Python's `csv` takes every quote at a cell's start for quoting, and so joins rows and drops the
quotes of `"Big Red" on paper`. Here a quote is text unless it closes where a cell ends.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from witcap.errors import WitcapError

MAX_CELL_CHARACTERS = 2_000_000
_OPENING = re.compile(' *"')
_QUOTED = re.compile(r'[^"]*+(?:""[^"]*+)*+')


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]
    is_cut_off: bool = False  # the file ends inside its quotes


class Splitter:
    def __init__(
        self,
        name: str,
        lines: Iterable[str],
        delimiter: str,
        is_row: Callable[[list[str]], bool] = lambda cells: False,
        start: int = 1,
    ) -> None:
        """A quote never runs on into a line whose cells `is_row` knows for a row of their own."""
        self._name, self._delimiter, self._is_row = name, delimiter, is_row
        self._lines = enumerate(lines, start)
        self._ahead: deque[tuple[int, str]] = deque()
        self._closing = re.compile(rf'" *(?={re.escape(delimiter)}|[\r\n]*\Z)')

    def __iter__(self) -> Iterator[Line]:
        for number, text in iter(self._next, None):
            if '"' in text:
                yield self._with_quotes(number, text)
            else:
                yield Line(number, self._plain(text))

    def _plain(self, text: str) -> list[str]:
        return text.rstrip("\r\n").split(self._delimiter)

    def _next(self) -> tuple[int, str] | None:
        return self._ahead.popleft() if self._ahead else next(self._lines, None)

    def _with_quotes(self, number: int, text: str) -> Line:
        cells: list[str] = []
        place, is_cut_off = 0, False
        while True:
            quoted = None
            if opening := _OPENING.match(text, place):
                quoted = self._quoted(number, cells, text, place, opening.end())
                is_cut_off |= _end_of_quote(text, opening.end()) == len(text) and _is_last(text)
            if quoted:
                cell, text, end = quoted
            else:
                end = found if (found := text.find(self._delimiter, place)) >= 0 else len(text)
                cell = text[place:end].rstrip("\r\n")
            cells.append(cell)
            if not text.startswith(self._delimiter, end):
                return Line(number, cells, is_cut_off)
            place = end + 1

    def _quoted(
        self, number: int, before: list[str], text: str, place: int, start: int
    ) -> tuple[str, str, int] | None:
        """The cell, the line that it ends on and where. None if the quote is only text."""
        parts, size, opening = [], 0, text
        taken: list[tuple[int, str]] = []
        while (end := _end_of_quote(text, start)) == len(text) and (following := self._next()):
            parts.append(text[start:])
            taken.append(following)
            text, start, size = following[1], 0, size + len(parts[-1])
            # The line that closes a cell holds the rest of its row, and may look like a whole one.
            if self._is_row(self._plain(text)) and (
                _end_of_quote(text, 0) == len(text)
                or self._is_row(before + self._plain(opening[place:]))
            ):
                break
            if size > MAX_CELL_CHARACTERS:
                raise WitcapError(
                    f"{self._name}, line {number}: a quote opens a cell of over "
                    f"{MAX_CELL_CHARACTERS:,} characters; close it"
                )
        else:
            if closing := self._closing.match(text, end):
                return "".join([*parts, text[start:end]]).replace('""', '"'), text, closing.end()
        self._ahead.extendleft(reversed(taken))
        return None


def _end_of_quote(text: str, start: int) -> int:
    found = _QUOTED.match(text, start)
    assert found  # it matches nothing too
    return found.end()


def _is_last(text: str) -> bool:
    return not text.endswith(("\r", "\n"))
