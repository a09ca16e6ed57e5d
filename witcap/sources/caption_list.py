"""Lists of captions: one on each line, or a table's caption column."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row, text_of
from witcap.sources import tables
from witcap.sources.choices import Choices
from witcap.sources.records import SEPARATOR, names_an_image
from witcap.store import sheets
from witcap.store.delimited import MAX_CELL_CHARACTERS, split_lines
from witcap.store.reading import inner_suffix, lines_in, read_lines
from witcap.text.words import one_line

_TOO_LONG = f"the caption is over {MAX_CELL_CHARACTERS:,} characters long; shorten it"


@dataclass(frozen=True, slots=True)
class CaptionLine:
    text: str
    line: int  # counted from 1, blank lines included

    @property
    def plain(self) -> str:
        """The text for a model. Kaggle's marker would be read as a word."""
        return one_line(self.text.replace(SEPARATOR, " "))


def caption_lines(lines: Iterable[str]) -> Iterator[CaptionLine]:
    for number, line in enumerate(lines, 1):
        if text := line.strip():
            yield CaptionLine(text, number)


def read_caption_list(path: Path) -> Iterator[Row]:
    _refuse_a_table(path, read_lines(path))
    return (
        BadRow("", f"{path}, line {line.line}: {_TOO_LONG}")
        if len(line.text) > MAX_CELL_CHARACTERS
        else Figure(caption=one_line(line.text))
        for line in caption_lines(read_lines(path))
    )


def read_candidates(source: str | Path, choices: Choices | None = None) -> list[CaptionLine]:
    """The candidates in a file, or on standard input for `-`. There is always at least one."""
    name, path = "standard input" if source == "-" else str(source), Path(source)
    choices, suffix = choices or Choices(), inner_suffix(path)
    if suffix in sheets.SUFFIXES:
        if not (table := tables.find_table(path, choices)):
            raise WitcapError(f"{name}: {tables.NO_HEADER}")
    else:  # a pipe can be read only once
        lines = list(lines_in(sys.stdin.buffer, name) if source == "-" else read_lines(path))
        table = tables.table_in_text(name, lambda: lines, choices, suffix in tables.SUFFIXES)
        if not table:
            _refuse_a_table(name, lines)
    if table:
        candidates = list(_column(table.explained(choices), choices))
    else:
        candidates = list(_only_column(name, lines) if suffix == ".csv" else caption_lines(lines))
    if not candidates:
        raise WitcapError(f"{name}: there are no captions; write one on each line")
    if long := next((c for c in candidates if len(c.text) > MAX_CELL_CHARACTERS), None):
        raise WitcapError(f"{name}, line {long.line}: {_TOO_LONG}")
    return candidates


def _column(table: tables.Table, choices: Choices) -> Iterator[CaptionLine]:
    fields = ("caption",) if "caption" in choices.columns else ("title-and-caption", "caption")
    places = [table.columns.places[field] for field in fields if field in table.columns.places]
    if not places:
        raise WitcapError(f"{table.name}: no column holds captions; head one `caption`")
    empty = 0
    for record in table.records():
        if record.error:
            raise WitcapError(record.error)
        # Kaggle wants the pool's strings back untouched, trailing spaces included.
        if (text := text_of(record.cells[places[0]])).strip():
            yield CaptionLine(text, record.line)
        else:
            empty += 1
    if empty:
        choices.note(f"{table.name}: left out rows with no caption ({empty}).")


def _only_column(name: str, lines: list[str]) -> Iterator[CaptionLine]:
    """A CSV file with no header. Where its lines differ in their commas, those are text."""
    for delimiter in ",;":
        widths = [len(row.cells) for row in split_lines(name, lines, delimiter) if any(row.cells)]
        if len(widths) > 1 and min(widths) == max(widths) > 1:
            raise WitcapError(f"{name}: {tables.NO_HEADER}, or save a list as .txt")
    for row in split_lines(name, lines, "\t"):
        if row.fault:
            raise WitcapError(f"{name}, line {row.number}: {row.fault}")
        if text := " ".join(row.cells).strip():
            yield CaptionLine(text, row.number)


def _refuse_a_table(name: str | Path, lines: Iterable[str]) -> None:
    """One whose header is missing or unknown."""
    start = [line.text for line in islice(caption_lines(lines), 5)]
    has_tabs = len(start) > 1 and all("\t" in text for text in start)
    cells = [
        [cell.strip(' "') for cell in re.split("[\t,;|]", text)] for text in start[1:] or start
    ]
    has_images = all(len(row) > 1 and any(names_an_image(c, False) for c in row) for row in cells)
    if start and (has_tabs or has_images):
        raise WitcapError(f"{name}: this looks like a table, but {tables.NO_HEADER}")
