"""WIT's TSV files and Kaggle's tables, as published or as a spreadsheet saves them."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Row
from witcap.sources.records import CAPTION, TITLE_AND_CAPTION, image_ref, wit_figure
from witcap.store.reading import open_text

KEY_COLUMNS = frozenset({"image_url", CAPTION, TITLE_AND_CAPTION})
# A spreadsheet may put a title, or Excel's `sep=;`, above the header.
_LINES_BEFORE_HEADER = 10

# Sections and base64 pixels are far longer than the default limit.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    columns: list[str]


@dataclass(frozen=True)
class Record:
    line: int
    fields: dict[str, str]
    error: str = ""


def find_header(path: Path) -> Header | None:
    with open_text(path) as file:
        for number, line in enumerate(islice(file, _LINES_BEFORE_HEADER), 1):
            for delimiter in ",\t;":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                columns = ["_".join(cell.lower().split()) for cell in cells]
                if KEY_COLUMNS.intersection(columns):
                    return Header(number, delimiter, columns)
    return None


def read_records(path: Path, header: Header) -> Iterator[Record]:
    width = len(header.columns)
    named = max(number for number, column in enumerate(header.columns, 1) if column)
    with open_text(path) as file:
        # The added last line ends up inside a field only if a quote was left open.
        lines = chain(islice(file, header.line, None), ["\n", "\0\n"])
        reader = csv.reader(lines, delimiter=header.delimiter)
        start = header.line + 1
        for cells in reader:
            line, start = start, header.line + reader.line_num + 1
            if cells == ["\0"] or not any(cell.strip() for cell in cells):
                continue
            if cells[-1].endswith("\0\n"):
                raise WitcapError(
                    f"{path}, line {line}: a quote opens and never closes, which hides the rest "
                    "of the file; close it, or download the file again if it is cut off"
                )
            error = ""
            if len(cells) < named or any(cell.strip() for cell in cells[width:]):
                error = f"{path}, line {line}: {len(cells)} columns, not {width}; mend the row"
            yield Record(line, dict(zip(header.columns, cells, strict=False)), error)


def read_table(path: Path, header: Header) -> Iterator[Row]:
    for record in read_records(path, header):
        name = record.fields.get("image_url", "").strip()
        if record.error:
            yield BadRow(name, record.error)
        else:
            yield wit_figure(record.fields, image_ref(name, path.parent))
