"""A table that was read, written again with more columns."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from witcap.errors import WitcapError
from witcap.progress import notes
from witcap.sources.columns import key_of
from witcap.sources.tables import Table
from witcap.store import table_writing


def check_fits(table: Table, path: Path) -> None:
    """Before any work is done."""
    table_writing.check_fits(path, (line.cells for line in table.lines()))
    if table.book and len(table.book.names) > 1 and not _is_copied(table, path):
        notes.warning("%s: the other sheets of %s aren't copied to it.", path, table.book.path)
    if table.book and b"vbaProject.bin" in table.book.data:
        notes.warning("%s: the macros of %s aren't copied to it.", path, table.book.path)


def _is_copied(table: Table, path: Path) -> bool:
    return bool(table.sheet and table.sheet.part) and path.suffix.lower() == ".xlsx"


def write_annotated(
    file: IO[bytes],
    path: Path,
    table: Table,
    results: Sequence[dict[str, Any]],
    fills: bool = False,
) -> None:
    """In the format that `path` ends in. `results` has the new cells of each record.

    A row's own `chosen_` cells are replaced if it has no caption there, or with `fills`.
    """
    rows: dict[int, list[Any]] = {line.number: list(line.cells) for line in table.lines()}
    numbers = [table.header_line, *(record.line for record in table.records())]
    if len(numbers) != len(results) + 1:
        raise WitcapError(f"{table.name}: it changed while it was read; run the command again")
    headers, added = added_columns(rows[table.header_line], results)
    width = max(len(rows[number]) for number in numbers)
    more = dict(zip(numbers, (headers, *added), strict=True))
    chosen = table.columns.place_of("chosen_caption")
    filled = {
        (number, place): value
        for number, cells in zip(numbers[1:], results if chosen is not None else (), strict=False)
        for key, value in cells.items()
        if key.startswith("chosen_") and (place := table.columns.place_of(key)) is not None
        if fills or not any(map(str.strip, rows[number][chosen:][:1]))
    }
    if table.book and table.sheet and _is_copied(table, path):
        from witcap.store.workbooks.appending import append_columns

        table_writing.check_fits(path, more.values())
        by_row = {number - 1: cells for number, cells in more.items()}
        by_cell = {(number - 1, place): value for (number, place), value in filled.items()}
        append_columns(file, table.book.data, table.sheet.part, width, by_row, by_cell)
        return
    for number, cells in more.items():
        rows[number] += [None] * (width - len(rows[number])) + list(cells)
    for (number, place), value in filled.items():
        rows[number][place] = value
    table_writing.write_table(file, path, list(rows.values()))


def added_columns(
    own: Iterable[object], results: Sequence[dict[str, Any]]
) -> tuple[list[str], list[list[Any]]]:
    """Headers and rows. A header that the table has already gets `witcap_` before it.

    A person's choices have only the one column.
    """
    keys = list(dict.fromkeys(k for cells in sorted(results, key=len, reverse=True) for k in cells))
    taken, headers = {str(header).strip().lower() for header in own}, []
    keys = [key for key in keys if not (key.startswith("chosen_") and key in map(key_of, taken))]
    for header in keys:
        while header in taken:
            header = f"witcap_{header}"
        headers.append(header)
    return headers, [[cells.get(key) for key in keys] for cells in results]
