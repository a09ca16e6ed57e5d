"""Cutting the lines of a CSV or TSV file into cells. A stray quote costs only its own row."""

import csv
import re
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from witcap.errors import WitcapError
from witcap.store.reading import MAX_LINE_CHARACTERS

MAX_CELL_CHARACTERS = 2_000_000
_STRAY_QUOTE = (
    "a quote opens a cell and doesn't close at its end; "
    'put the whole cell in quotes, and write each quote inside it as ""'
)
_LIMIT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]
    fault: str = ""


def split_lines(name: str, lines: Iterable[str], delimiter: str) -> Iterator[Line]:
    numbered = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()  # the lines that a stray quote ran on into
    taken: list[tuple[int, str]] = []
    # `csv` would take the spaces around a quoted cell for text.
    padded = re.compile(rf'(?<![^{delimiter}]) *("(?:[^"]++|"")*+"?) *(?=[{delimiter}\r\n]|\Z)')

    def following(start: int) -> Iterator[str]:
        size = 0
        while not again and (line := next(numbered, None)):
            taken.append(line)
            if (size := size + len(line[1])) > MAX_CELL_CHARACTERS:
                raise WitcapError(
                    f"{name}, line {start}: a quote opens a cell of over "
                    f"{MAX_CELL_CHARACTERS:,} characters; close it"
                )
            yield line[1]

    while line := again.popleft() if again else next(numbered, None):
        number, text = line
        cells, fault = text.rstrip("\r\n").split(delimiter), ""
        taken.clear()
        try:
            if '"' in text:
                cells = _first_row(chain([padded.sub(r"\1", text)], following(number)), delimiter)
        except csv.Error:
            again.extend(taken)
            fault = (
                _STRAY_QUOTE if taken or any(_may_be_quoted(c, delimiter) for c in cells) else ""
            )
        yield Line(number, cells, fault)


def _may_be_quoted(cell: str, delimiter: str) -> bool:
    """`"Big Red" on paper` is plain text. Many programs never quote TSV, so there more is."""
    if not (cell := cell.strip()).startswith('"'):
        return False
    return cell.count('"') % 2 == 1 or (delimiter != "\t" and cell.endswith('"'))


def _first_row(lines: Iterable[str], delimiter: str) -> list[str]:
    with _LIMIT_LOCK:  # the limit is the whole process's
        own_limit = csv.field_size_limit(MAX_LINE_CHARACTERS + MAX_CELL_CHARACTERS)
        try:
            return next(csv.reader(lines, delimiter=delimiter, strict=True))
        finally:
            csv.field_size_limit(own_limit)
