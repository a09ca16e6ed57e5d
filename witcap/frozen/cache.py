"""The cache of frozen encoders' outputs, keyed by content, so that each is computed once."""

import sqlite3
import threading
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from witcap.store import caches

_DROPPED_AT_ONCE = 200


class FeatureCache:
    """Half-precision arrays by encoder and content digest. Threads and processes may share it."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, timeout=120, check_same_thread=False)
        # SQLite ignores the timeout when two connections switch a new file to WAL at once.
        with FileLock(path.with_suffix(".lock")):
            self._db.executescript(
                """pragma auto_vacuum = incremental;
                pragma journal_mode = wal;
                pragma synchronous = normal;
                create table if not exists features (
                    digest text, encoder text, value blob not null, primary key (digest, encoder)
                );"""
            )

    def get(self, encoder: str, digests: Iterable[str]) -> dict[str, np.ndarray]:
        """Flat arrays for the digests that are cached."""
        query = "select value from features where digest = ? and encoder = ?"
        with self._lock:
            rows = {
                digest: self._db.execute(query, (digest, encoder)).fetchone() for digest in digests
            }
        return {digest: np.frombuffer(row[0], np.float16) for digest, row in rows.items() if row}

    def put(self, encoder: str, values: Mapping[str, np.ndarray]) -> None:
        rows = [(digest, encoder, v.astype(np.float16).tobytes()) for digest, v in values.items()]
        with self._lock:
            if self._size() > caches.limit() and not caches.is_pinned():
                self._trim()
            with self._db:
                self._db.executemany("insert or ignore into features values (?, ?, ?)", rows)

    def knows(self, digest: str) -> bool:
        """Whether any encoder has read this content."""
        with self._lock:
            query = "select 1 from features where digest = ? limit 1"
            return self._db.execute(query, [digest]).fetchone() is not None

    def _size(self) -> int:
        query = "select page_count * page_size from pragma_page_count, pragma_page_size"
        return self._db.execute(query).fetchone()[0]

    def _trim(self) -> None:
        """The oldest go first, a few at a time, so that other processes can write in between."""
        oldest = f"select rowid from features order by rowid limit {_DROPPED_AT_ONCE}"
        while self._size() > caches.TRIMMED_SHARE * caches.limit():
            with self._db:
                deletion = self._db.execute(f"delete from features where rowid in ({oldest})")
            self._db.executescript("pragma incremental_vacuum")
            if not deletion.rowcount:
                break


def feature_cache() -> FeatureCache:
    # Raise the number when a forward pass gives other values. The keys hold everything else.
    return _open(caches.FEATURES.folder() / "features-5.db")


@lru_cache(4)
def _open(path: Path) -> FeatureCache:
    return FeatureCache(path)
