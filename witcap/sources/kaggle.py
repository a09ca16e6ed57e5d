"""The Kaggle competition's pixel files: URL, base64 image and metadata URL, with no header."""

import base64
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row, is_url
from witcap.progress import track
from witcap.sources.choices import Choices
from witcap.sources.records import captioned, image_ref
from witcap.store.reading import read_lines

PIXEL_LINE = re.compile(r"(https?://\S+)?\t[A-Za-z0-9+/]{32}")


def read_pixels(path: Path, choices: Choices) -> Iterator[Row]:
    nameless = 0
    for number, url, encoded in _lines(path):
        if not url:
            nameless += bool(encoded)
        elif (data := _decoded(encoded)) is None:
            yield BadRow(url, f"{path}, line {number}: the pixels aren't base64; mend the row")
        else:
            yield captioned(image_ref(url, data=data or None), "")
    choices.left_out(path, Counter({"pixels with no URL": nameless}))


def pixel_files_beside(table: Path) -> list[Path]:
    """The pixel files of `test.tsv` or `train-…`, where the competition's archive puts them."""
    split = re.split("[-._]", table.name)[0]
    if split not in ("train", "test") or "_image_pixels" in table.name:
        return []
    folders = (table.parent, table.parent / "image_pixels", *table.parent.glob("image_data_*/*"))
    return sorted(path for folder in folders for path in folder.glob(f"{split}_image_pixels*.csv*"))


def pixel_files_in(path: Path) -> list[Path]:
    files = sorted(path.rglob("*pixels*.csv*")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise WitcapError(f"{path}: there are no pixel files here; check the path")
    return files


def pixels_of(
    urls: Iterable[str], files: Sequence[Path], choices: Choices
) -> Iterator[tuple[str, bytes]]:
    """Those that the files hold, in the files' order. Reading ends when the last is found."""
    with closing(_scratch()) as db:
        db.execute("create table wanted (key text, url text, primary key (key, url))")
        pairs = ((_key(url), url) for url in urls if is_url(url))
        left = db.executemany("insert or ignore into wanted values (?, ?)", pairs).rowcount
        for path in track(files if left > 0 else (), "Reading pixel files"):
            for number, url, encoded in _lines(path):
                found = db.execute("select url from wanted where key = ?", [_key(url)]).fetchall()
                if not found or not encoded:
                    continue
                if not (data := _decoded(encoded)):
                    choices.note(f"{path}, line {number}: left out pixels that aren't base64.")
                    continue
                yield from ((wanted, data) for (wanted,) in found)
                left -= db.execute("delete from wanted where key = ?", [_key(url)]).rowcount
                if not left:
                    return


def with_pixels(
    rows: Callable[[], Iterable[Row]], files: Sequence[Path], choices: Choices
) -> Iterator[Row]:
    """Give rows their pixels. Those that come before their row wait on disk, not in memory."""
    urls = (row.image.location for row in rows() if isinstance(row, Figure) and row.image)
    coming = pixels_of(urls, files, choices)
    with closing(_scratch()) as db:
        db.execute("create table pixels (url text primary key, data blob)")

        def find(url: str) -> bytes | None:
            if found := db.execute("select data from pixels where url = ?", [url]).fetchone():
                return found[0]
            for pair in coming:
                db.execute("insert into pixels values (?, ?)", pair)
                if pair[0] == url:
                    return pair[1]
            return None

        for row in rows():
            if isinstance(row, Figure) and row.image and is_url(row.image.location):
                data = row.image.data or find(row.image.location)
                row = replace(row, image=replace(row.image, data=data))
            yield row


def _scratch() -> sqlite3.Connection:
    return sqlite3.connect("", check_same_thread=False)


def _lines(path: Path) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(read_lines(path), 1):
        url, _, rest = line.rstrip("\r\n").partition("\t")
        yield number, url.strip(), rest.partition("\t")[0]


def _decoded(encoded: str) -> bytes | None:
    try:
        return base64.b64decode(encoded, validate=True)
    except ValueError:
        return None


def _key(url: str) -> str:
    return url.partition("//")[2]  # WIT mixes http and https
