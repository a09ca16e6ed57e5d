"""witcap's own corpus database, as a source. `witcap.corpus` writes it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlite_utils

from witcap.errors import WitcapError
from witcap.figure import Context, Figure, ImageRef

FORMAT_VERSION = 2
APPLICATION_ID = 0x57495443  # "WITC"
RECORD_COLUMNS = ("file_description", "file_date", "file_creator")  # which format 1 lacks
CONTEXT_COLUMNS = (
    *("page_title", "section_title", "page_description", "section_text", "file_name"),
    *RECORD_COLUMNS,
)


def connect(path: Path) -> sqlite_utils.Database:
    return sqlite_utils.Database(sqlite3.connect(path, timeout=60, check_same_thread=False))


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        raise WitcapError(
            f"{path}: the corpus is damaged; restore a copy, or import into a new one"
        ) from error


def check_format(path: Path, db: sqlite_utils.Database) -> int:
    """The corpus's format version, if it is one that this witcap reads."""
    try:
        with naming_damage(path):
            application, version = (
                db.execute(f"pragma {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
    except sqlite3.DatabaseError:
        application = version = None
    if application != APPLICATION_ID:
        raise WitcapError(f"{path}: this isn't a witcap corpus; give another path")
    if version > FORMAT_VERSION:
        raise WitcapError(f"{path}: a newer witcap wrote it (format {version}); upgrade witcap")
    return version


def read_corpus(path: Path) -> Iterator[Figure]:
    check_format(path, db := connect(path))
    return _figures(path, db)


def _figures(path: Path, db: sqlite_utils.Database) -> Iterator[Figure]:
    """In the order of import, read by the page so that writers aren't blocked."""
    query = """select figures.*, data from figures left join pixels using (location)
               where id > ? order by id limit 200"""

    def page(after: int) -> list[dict[str, Any]]:
        with naming_damage(path):
            return list(db.query(query, [after]))

    last = 0
    while records := page(last):
        last = records[-1]["id"]
        for r in records:
            image = ImageRef(r["image"], r["location"], r["data"]) if r["image"] else None
            context = Context(**{name: r.get(name, "") for name in CONTEXT_COLUMNS})
            yield Figure(image, r["caption"], context, r["page_url"], r["language"], r["row_id"])
