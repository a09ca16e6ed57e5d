"""Writing a batch's results in the format that the output's name ends in."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from witcap.commands import loading, terminal
from witcap.errors import UsageError
from witcap.figure import BadRow, Figure
from witcap.progress import track
from witcap.sources import annotated
from witcap.store import table_writing
from witcap.store.journal import beside

if TYPE_CHECKING:
    from witcap.sources.read import Sources

# Any other name, or none, gets JSON Lines.
_NOT_WRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".fods", ".numbers", ".parquet", ".feather", ".db", ".sqlite"),
    *(".xml", ".html", ".htm", ".md", ".pdf", ".docx", ".yaml", ".gz", ".bz2", ".xz", ".zip"),
)


def check_format(path: Path) -> None:
    if path.suffix.lower() in _NOT_WRITTEN:
        formats = ", ".join((".jsonl", ".json", *table_writing.SUFFIXES))
        raise UsageError(f"{path}: witcap doesn't write {path.suffix}; choose from {formats}")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in table_writing.SUFFIXES


def write_records(file: IO[str], path: Path, records: Sequence[dict[str, Any]]) -> None:
    """For a table they must be flat, with the same keys."""
    if is_table(path):
        rows = [list(records[0]), *(list(record.values()) for record in records)]
        table_writing.write_table(file.buffer, path, rows)  # type: ignore[attr-defined]
    else:
        output = Output(file, path)
        for record in records:
            output.write_json(record)
        output.close()


class Output:
    def __init__(self, file: IO[str], path: Path, sources: "Sources | None" = None) -> None:
        self._file, self._path, self._sources = file, path, sources
        self._is_array, self._count = path.suffix.lower() == ".json", 0
        self._cells: list[dict[str, Any]] = []
        self._table = sources.table() if sources and is_table(path) else None
        if self._table:  # before the work, not after it
            annotated.check_fits(self._table, path)

    def write(self, result: Any) -> None:
        """The next row's result."""
        from witcap.api.display import cells_of

        if self._sources and isinstance(result, BadRow):
            self._sources.failures.add(result.error)
        if is_table(self._path):
            self._cells.append(cells_of(result))
        else:
            self.write_json(asdict(result))

    def write_json(self, value: object) -> None:
        text = json.dumps(value, ensure_ascii=False)
        opening = ",\n" if self._count else "[\n"
        self._file.write(opening + text if self._is_array else f"{text}\n")
        self._count += 1

    def close(self) -> None:
        if self._is_array:
            self._file.write("\n]\n" if self._count else "[]\n")
        elif self._table:
            annotated.write_annotated(self._file.buffer, self._path, self._table, self._cells)  # type: ignore[attr-defined]
        elif self._sources and is_table(self._path):
            own = ["image", "page_title", "caption"]
            headers, added = annotated.added_columns(own, self._cells)
            rows = [
                [row.image_name, row.context.page_title, row.caption, *more]
                if isinstance(row, Figure)
                else [row.image, None, None, *more]
                for row, more in zip(self._sources.rows(with_pixels=False), added, strict=True)
            ]
            table_writing.write_table(self._file.buffer, self._path, [own + headers, *rows])  # type: ignore[attr-defined]


@contextmanager
def batch_output(path: Path, sources: "Sources", *inputs: str) -> Iterator[Output]:
    """It takes `path`'s place once the block has written a result for each of the rows."""
    check_format(path)
    with loading.output_file(path, *sources.names, *inputs) as file:
        yield (output := Output(file, path, sources))
        output.close()


@contextmanager
def resumable_batch(
    path: Path, sources: "Sources", doing: str
) -> Iterator[tuple[Path, Callable[[Iterable[Any]], None]]]:
    """The journal's path, and what takes the rows' results. It ends with the batch's summary."""
    journal = beside(path)
    with batch_output(path, sources) as file:
        total = loading.count_rows(sources)

        def write(results: Iterable[Any]) -> None:
            for result in track(results, doing, total):
                file.write(result)

        yield journal, write
    if not sources.failures.count:  # otherwise it stays, so that a rerun tries only those rows
        journal.unlink()
    terminal.finish(f"Wrote {total} rows to {path}.", sources.failures)
