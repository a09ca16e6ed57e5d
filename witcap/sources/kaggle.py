"""The Kaggle competition's pixel files: URL, base64 image and metadata URL, with no header."""

import base64
import binascii
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row
from witcap.sources.records import captioned, image_ref
from witcap.store.reading import open_text

PIXEL_LINE = re.compile(r"(https?://\S+)?\t[A-Za-z0-9+/]{32}")


def read_pixels(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            url, _, rest = line.rstrip("\r\n").partition("\t")
            if not url.strip():
                continue
            try:
                data = base64.b64decode(rest.partition("\t")[0], validate=True)
            except (binascii.Error, ValueError):
                yield BadRow(url, f"{path}, line {number}: the pixels aren't base64; mend the row")
            else:
                yield captioned(image_ref(url, data=data or None), "")


def pixel_files_beside(table: Path) -> list[Path]:
    """The pixel files of `test.tsv` or `train-…`, where the competition's archive puts them."""
    split = re.split("[-._]", table.name)[0]
    if split not in ("train", "test"):
        return []
    folders = (table.parent, table.parent / "image_pixels", *table.parent.glob("image_data_*/*"))
    return sorted(path for folder in folders for path in folder.glob(f"{split}_image_pixels*.csv*"))


def pixel_files_in(path: Path) -> list[Path]:
    files = sorted(path.rglob("*pixels*.csv*")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise WitcapError(f"{path}: there are no pixel files here; check the path")
    return files


def with_pixels(rows: Iterable[Row], files: Sequence[Path]) -> Iterator[Row]:
    """Give rows their pixels. The join goes through a temporary database, not through memory."""
    with closing(sqlite3.connect("", check_same_thread=False)) as pixels:
        pixels.execute("create table pixels (url text primary key, data blob)")
        for path in files:
            images = (row.image for row in read_pixels(path) if isinstance(row, Figure))
            pixels.executemany(
                "insert or ignore into pixels values (?, ?)",
                ((_key(image.name), image.data) for image in images if image and image.data),
            )
        for row in rows:
            if isinstance(row, Figure) and row.image:
                query = "select data from pixels where url = ?"
                if found := pixels.execute(query, [_key(row.image.name)]).fetchone():
                    row = replace(row, image=replace(row.image, data=found[0]))
            yield row


def _key(url: str) -> str:
    return url.partition("://")[2]  # WIT mixes http and https
