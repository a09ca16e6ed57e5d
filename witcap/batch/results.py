"""Results in the format that the output's name ends in."""

import codecs
import csv
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from witcap.errors import UsageError
from witcap.figure import BadRow, Figure
from witcap.sources import annotated
from witcap.sources.listing import IMAGE_SUFFIXES, is_file
from witcap.sources.read import Sources
from witcap.sources.records import TITLE_AND_CAPTION
from witcap.store import table_writing
from witcap.store.files import is_same_file

# Any other name, or none, gets JSON Lines.
_NOT_WRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".fods", ".numbers", ".parquet", ".feather", ".db", ".sqlite"),
    *(".xml", ".html", ".htm", ".md", ".pdf", ".docx", ".yaml", ".gz", ".bz2", ".xz", ".zip"),
    *IMAGE_SUFFIXES,
)


def check_format(path: Path) -> None:
    if path.suffix.lower() in _NOT_WRITTEN:
        formats = ", ".join((".jsonl", ".json", *table_writing.SUFFIXES))
        raise UsageError(f"{path}: witcap doesn't write {path.suffix}; choose from {formats}")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in table_writing.SUFFIXES


def cells_of(result: Any) -> dict[str, Any]:
    return {"error": result.error} if isinstance(result, BadRow) else result.cells() | {"error": ""}


def write_results(file: IO[bytes], path: Path, sources: Sources, results: Iterable[Any]) -> None:
    """One for each of the rows. A table has the rows' own cells before them."""
    if not is_table(path):
        _write_json(file, path, map(asdict, results))
    elif table := sources.table():
        annotated.check_fits(table, path)  # before the work, not after it
        annotated.write_annotated(file, path, table, [*map(cells_of, results)])
    else:
        own = ["image", "page_title", "caption"]
        headers, added = annotated.added_columns(own, [*map(cells_of, results)])
        rows = [
            [_reachable(row, path), row.context.page_title, row.caption, *more]
            if isinstance(row, Figure)
            else [row.image, None, None, *more]
            for row, more in zip(sources.rows(with_pixels=False), added, strict=True)
        ]
        table_writing.write_table(file, path, [own + headers, *rows])


def _reachable(row: Figure, table: Path) -> str:
    """A table's paths start from its own folder, and not from the working one."""
    if row.image and row.image.data is None and is_file(row.image.location):
        with suppress(ValueError):  # another drive
            is_found = is_same_file(table.parent / row.image.name, Path(row.image.location))
            return row.image.name if is_found else os.path.relpath(row.image.location, table.parent)
    return row.image_name


def write_submission(
    file: IO[bytes], path: Path, sources: Sources, rankings: Iterable[Any]
) -> None:
    """Kaggle compares strings, so for its own rows they go out exactly as the pool had them."""
    table = sources.table()
    is_kaggles = table and table.columns.headers == ["id", "image_url"]
    writer = csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n")
    writer.writerow(["id", TITLE_AND_CAPTION])
    for number, (row, result) in enumerate(zip(sources.rows(False), rankings, strict=True)):
        if isinstance(row, Figure) and not isinstance(result, BadRow):
            for line in result.ranking:
                cells = [row.row_id or str(number), line.text]
                writer.writerow(cells if is_kaggles else map(table_writing.as_text, cells))


def write_records(file: IO[bytes], path: Path, records: Sequence[dict[str, Any]]) -> None:
    """For a table they must be flat, with the same keys."""
    if is_table(path):
        rows = [list(records[0]), *(list(record.values()) for record in records)]
        table_writing.write_table(file, path, rows)
    else:
        _write_json(file, path, records)


def _write_json(file: IO[bytes], path: Path, records: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps(record, ensure_ascii=False).encode() for record in records)
    if path.suffix.lower() == ".json":
        file.write(b"[")
        file.writelines(b"," * bool(number) + b"\n" + line for number, line in enumerate(lines))
        file.write(b"\n]\n")
    else:
        file.writelines(line + b"\n" for line in lines)
