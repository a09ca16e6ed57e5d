"""The corpus database: figures from any source, each stored once, and their downloads' state."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import sqlite_utils

from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.progress import batched
from witcap.sources.corpus_file import (
    APPLICATION_ID,
    CONTEXT_COLUMNS,
    FORMAT_VERSION,
    RECORD_COLUMNS,
    check_format,
    connect,
    naming_damage,
)
from witcap.store.files import sole_writer

_SCHEMA = f"""
begin;
create table figures (
    id integer primary key, digest blob not null unique, image text, location text, caption text,
    {", ".join(f"{name} text" for name in CONTEXT_COLUMNS)},
    page_url text, language text, row_id text
);
create table pixels (location text primary key, data blob not null);
create table downloads (url text primary key, state text not null, error text not null);
create index downloads_by_state on downloads (state);
pragma application_id = {APPLICATION_ID};
pragma user_version = {FORMAT_VERSION};
commit;
"""
_FROM_FORMAT_1 = f"""
begin;
{"".join(f"alter table figures add column {name} text default '';" for name in RECORD_COLUMNS)}
pragma user_version = {FORMAT_VERSION};
commit;
"""
# A figure that was stored without its record gains it when it is imported again.
_FILL_RECORD = f"""update figures
set {", ".join(f"{name} = coalesce(nullif(:{name}, ''), {name})" for name in RECORD_COLUMNS)}
where digest = :digest and {" || ".join(f":{name}" for name in RECORD_COLUMNS)} != ''"""


@dataclass(frozen=True)
class CorpusInfo:
    format_version: int
    figures: int
    with_caption: int
    with_image: int
    articles: int
    languages: dict[str, int]
    downloads: dict[str, int]


@dataclass(frozen=True)
class Imported:
    read: int
    new: int


@dataclass(frozen=True)
class FailedDownload:
    url: str
    state: str
    error: str


class Corpus:
    def __init__(self, path: Path, db: sqlite_utils.Database) -> None:
        self.path = path
        self.db = db
        self.format_version = check_format(path, db)

    @classmethod
    def open(cls, path: Path) -> "Corpus":
        if not path.is_file():
            raise WitcapError(f"{path}: there is no corpus; make one with `witcap data import`")
        return cls(path, connect(path))

    @classmethod
    @contextmanager
    def writing(cls, path: Path) -> Iterator["Corpus"]:
        """Open or create a corpus as its only writer."""
        if path.is_dir():
            raise WitcapError(f"{path}: this is a folder; give the corpus a file name")
        path.parent.mkdir(parents=True, exist_ok=True)
        with sole_writer(path, path.with_name(f".{path.name}.lock")):
            is_new = not path.exists() or path.stat().st_size == 0
            with closing(connect(path)) as db:
                if is_new:
                    db.conn.executescript(_SCHEMA)
                with naming_damage(path):
                    yield cls(path, db)

    def add(self, figures: Iterable[Figure]) -> Imported:
        """Store the figures that are new. Each batch commits, so a kill keeps them."""
        if self.format_version == 1:
            self.db.conn.executescript(_FROM_FORMAT_1)
            self.format_version = FORMAT_VERSION
        read = added = 0
        for batch in batched(figures, 500):
            read += len(batch)
            records = [_record(figure) for figure in batch]
            images = [figure.image for figure in batch if figure.image and figure.image.data]
            columns, values = ", ".join(records[0]), ", ".join(f":{name}" for name in records[0])
            with self.db.conn as connection:
                connection.executemany(
                    "insert or ignore into pixels values (?, ?)",
                    [(image.location, image.data) for image in images],
                )
                insert = f"insert or ignore into figures ({columns}) values ({values})"
                added += connection.executemany(insert, records).rowcount
                connection.executemany(_FILL_RECORD, records)
        return Imported(read, added)

    def without_pixels(self) -> Iterator[str]:
        """The locations of the images that the corpus doesn't hold itself."""
        query = "select location from figures where location not in (select location from pixels)"
        return (location for (location,) in self.db.execute(query))

    def add_pixels(self, pixels: Iterable[tuple[str, bytes]]) -> None:
        for batch in batched(pixels, 500):
            with self.db.conn as connection:
                connection.executemany("insert or ignore into pixels values (?, ?)", batch)

    def failed_downloads(self) -> Iterator[FailedDownload]:
        with naming_damage(self.path):
            for record in self.db["downloads"].rows_where("error != ''"):
                yield FailedDownload(**record)

    def info(self) -> CorpusInfo:
        counts = """select count(*), count(nullif(caption, '')), count(nullif(image, '')),
                    count(distinct nullif(page_title, '')) from figures"""
        by_language = """select coalesce(nullif(language, ''), 'unknown'), count(*) from figures
                         group by 1 order by 2 desc"""
        with naming_damage(self.path):
            figures, with_caption, with_image, articles = self.db.execute(counts).fetchone()
            languages = dict(self.db.execute(by_language))
            downloads = dict(self.db.execute("select state, count(*) from downloads group by 1"))
        return CorpusInfo(
            self.format_version, figures, with_caption, with_image, articles, languages, downloads
        )


def _record(figure: Figure) -> dict[str, Any]:
    record = {
        "image": figure.image_name,
        "location": figure.image.location if figure.image else "",
        "caption": figure.caption,
        **asdict(figure.context),
        "page_url": figure.page_url,
        "language": figure.language,
        "row_id": figure.row_id,
    }
    identity = {name: value for name, value in record.items() if name not in RECORD_COLUMNS}
    return {"digest": hashlib.sha256(json.dumps(identity).encode()).digest()[:16], **record}
