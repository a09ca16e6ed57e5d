"""Finished results, kept so that a stopped run can go on."""

import hashlib
import sqlite3
from pathlib import Path


class Journal:
    def __init__(self, path: Path | None) -> None:
        """With no `path` it lasts until it is closed."""
        self._db = sqlite3.connect(path or "", check_same_thread=False)
        self._db.execute(
            "create table if not exists results (key blob primary key, result text not null)"
        )

    def get(self, key: object) -> str | None:
        """`key` is all that the result depends on."""
        found = self._db.execute("select result from results where key = ?", [_digest(key)])
        return next((result for (result,) in found), None)

    def put(self, key: object, result: str) -> None:
        with self._db:
            self._db.execute("insert or replace into results values (?, ?)", [_digest(key), result])

    def close(self) -> None:
        self._db.close()


def beside(output: Path) -> Path:
    return output.with_name(f".{output.name}.resume")


def _digest(key: object) -> bytes:
    return hashlib.sha256(repr(key).encode()).digest()
