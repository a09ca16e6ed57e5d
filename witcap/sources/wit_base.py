"""Wikimedia's releases with pixels: one record per image, holding every page that uses it."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witcap.figure import BadRow, Figure, Row
from witcap.sources.records import DESCRIPTION, image_ref, wit_figure
from witcap.store.reading import open_text

MALFORMED = (ValueError, KeyError, TypeError, AttributeError)


def read_json_lines(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield from figures_of(json.loads(line), path.parent)
                except MALFORMED as error:
                    yield BadRow("", f"{path}, line {number}: not a WIT record ({error}); mend it")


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
    return [wit_figure({DESCRIPTION: record.get(DESCRIPTION)} | page, image) for page in pages]
