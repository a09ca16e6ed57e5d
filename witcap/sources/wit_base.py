"""JSON records. In Wikimedia's releases each has an image and every page that uses it."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row, text_of
from witcap.sources.catalogue import fields_of
from witcap.sources.choices import Choices
from witcap.sources.columns import Columns
from witcap.sources.records import DESCRIPTION, image_ref, wit_figures
from witcap.sources.table_rows import Images
from witcap.store.reading import first_line, inner_suffix, parse_json, read_json, read_lines

SUFFIXES = (".jsonl", ".ndjson")
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, WitcapError)


def is_array(path: Path) -> bool:
    return inner_suffix(path) == ".json" and first_line(path).startswith("[")


def entries(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place. A line comes as text, so that its faults are its own."""
    if is_array(path):
        return ((f"entry {number}", entry) for number, entry in enumerate(read_json(path), 1))
    return ((f"line {n}", line) for n, line in enumerate(read_lines(path), 1) if line.strip())


def record_of(entry: Any) -> dict[str, Any]:
    if not isinstance(record := parse_json(entry) if isinstance(entry, str) else entry, dict):
        raise ValueError("it has no keys")
    return record


def read_records(path: Path, choices: Choices) -> Iterator[Row]:
    """A record without `image_url` is read as a table's row, with its keys for headers."""
    images = Images(path.parent, choices)
    for place, entry in entries(path):
        try:
            if "image_url" in (record := record_of(entry)) and not choices.columns:
                yield from figures_of(record, choices.image_folder or path.parent)
                continue
            columns = Columns.of(list(record.keys()), choices.columns)
            if "image" not in columns.places:
                raise ValueError("no key names an image")
            choices.note(f"{path}: {columns.account()}")
            fields = fields_of(columns, list(record.values()))
            yield from wit_figures(fields, images.find(text_of(fields["image_url"]).strip()))
        except MALFORMED as error:
            yield BadRow("", f"{path}, {place}: not a figure's record ({error}); mend it")


def figures_of(record: dict[str, Any], folder: Path) -> list[Figure]:
    data = record.get("image") or record.get("b64_bytes")
    if isinstance(data, dict):
        data = data.get("bytes")
    if isinstance(data, str):
        data = base64.b64decode(data)
    image = image_ref(record["image_url"], folder, data or None)
    pages = record.get("wit_features") or [record]
    if isinstance(pages, dict):  # parallel lists, one position for each page
        columns = {name: values for name, values in pages.items() if values}
        pages = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    shared = {DESCRIPTION: record.get(DESCRIPTION)}
    return [figure for page in pages for figure in wit_figures(shared | page, image)]
