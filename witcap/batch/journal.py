"""Finished results, kept so that a stopped run can go on."""

import hashlib
import math
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from witcap.errors import WitcapError
from witcap.version import code_digest

T = TypeVar("T")
R = TypeVar("R")

# A row's commit then waits for no disk, and the journal still works on a network drive.
_SCHEMA = """
pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = normal;
create table if not exists finished (key blob primary key, made real, result blob)"""


@dataclass(frozen=True)
class Resume(Generic[T, R]):
    """How a job's results are kept."""

    kind: type[R]
    settings: object  # all that every result depends on
    of_row: Callable[[T], object]  # and all that one row's does
    is_final: Callable[[R], bool] = lambda result: True  # otherwise another try may do better
    seconds: float = math.inf  # for which a result holds


class Journal(Generic[T, R]):
    """Without a `path` or a way to `resume`, it keeps nothing."""

    def __init__(self, path: Path | None, resume: Resume[T, R] | None) -> None:
        self.taken, self._resume = 0, resume if path else None
        self._db = sqlite3.connect(path or ":memory:", check_same_thread=False)
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise
            raise WitcapError(f"{path}: it is damaged; delete it to start over") from error
        if self._resume:
            from pydantic import TypeAdapter

            self._json, self._code = TypeAdapter(self._resume.kind), code_digest()

    def key(self, row: T) -> bytes:
        facts = self._resume and (self._code, self._resume.settings, self._resume.of_row(row))
        return hashlib.sha256(repr(facts).encode()).digest()

    def get(self, key: bytes) -> R | None:
        if not self._resume:
            return None
        query = "select result from finished where key = ? and made > ?"
        found = self._db.execute(query, [key, time.time() - self._resume.seconds]).fetchone()
        self.taken += bool(found)
        return found and self._json.validate_json(found[0])

    def put(self, key: bytes, result: R) -> None:
        if self._resume and self._resume.is_final(result):
            with self._db:
                values = [key, time.time(), self._json.dump_json(result)]
                self._db.execute("insert or replace into finished values (?, ?, ?)", values)

    def close(self) -> None:
        self._db.close()
