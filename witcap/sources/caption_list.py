"""Lists of captions: one on each line, or a table's caption column."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.sources.records import CAPTION, SEPARATOR, TITLE_AND_CAPTION
from witcap.sources.tables import find_header, read_records
from witcap.store.reading import as_text, open_text
from witcap.text.words import one_line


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


def read_caption_list(path: Path) -> Iterator[Figure]:
    with open_text(path) as file:
        for line in caption_lines(file):
            yield Figure(caption=one_line(line.text))


def read_candidates(source: str | Path) -> list[CaptionLine]:
    """The candidates in a file, or on standard input for `-`. There is always at least one."""
    name = "standard input" if source == "-" else source
    if source == "-":
        with as_text(sys.stdin.buffer, name) as file:
            candidates = list(caption_lines(file))
    else:
        candidates = list(_read_file(Path(source)))
    if not candidates:
        raise WitcapError(f"{name}: there are no captions; write one on each line")
    return candidates


def _read_file(path: Path) -> Iterator[CaptionLine]:
    header = find_header(path) if path.is_file() else None  # a pipe can be read only once
    columns = [name for name in (TITLE_AND_CAPTION, CAPTION) if header and name in header.columns]
    if not header or not columns:
        with open_text(path) as file:
            yield from caption_lines(file)
        return
    for record in read_records(path, header):
        if record.error:
            raise WitcapError(record.error)
        # Kaggle wants the pool's strings back untouched, trailing spaces included.
        if (text := record.fields[columns[0]]).strip():
            yield CaptionLine(text, record.line)
