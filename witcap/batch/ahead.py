"""Taking rows a few at a time, while the images of the next few are fetched."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol, TypeVar

from witcap.figure import ImageRef, is_url
from witcap.frozen.cache import feature_cache
from witcap.frozen.heap import give_back_holes
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader

# Fewer rows go together, and fewer are fetched ahead, if their files are this large between them.
_MOST_BYTES = 50_000_000
_FETCHERS = max(2, min(8, os.cpu_count() or 2))
_TRIMMED_EVERY = 48  # rows


class _Row(Protocol):
    image: ImageRef | None


T = TypeVar("T", bound=_Row)


def in_batches(rows: Iterable[T], size: int, loader: ImageLoader | None) -> Iterator[list[T]]:
    """A `loader` fetches and decodes each row's image once, and holds it until its batch ends."""
    ahead: deque[tuple[list[T], ExitStack]] = deque()
    batches, pool, since_trim = _batches(rows, size), ThreadPoolExecutor(_FETCHERS), 0

    def has_room() -> bool:
        waiting = [row for batch, _ in list(ahead)[1:] for row in batch]
        return len(waiting) < _FETCHERS and sum(_bytes(row.image) for row in waiting) < _MOST_BYTES

    try:
        while True:
            while has_room() and (batch := next(batches, None)):
                ahead.append((batch, holds := ExitStack()))
                for row in batch:
                    if loader and row.image:
                        holds.enter_context(loader.holding(row.image, pool, _is_new))
            if not ahead:
                return
            yield ahead[0][0]
            batch, holds = ahead.popleft()
            holds.close()
            if (since_trim := since_trim + len(batch)) >= _TRIMMED_EVERY:
                since_trim = 0
                give_back_holes()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for _, holds in ahead:
            holds.close()


def _batches(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    batch, total = [], 0
    for row in rows:
        batch.append(row)
        total += _bytes(row.image)
        if len(batch) == size or total >= _MOST_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _is_new(file: ImageFile) -> bool:
    """One whose features are cached may never need decoding."""
    return not feature_cache().knows(file.digest)


def _bytes(image: ImageRef | None) -> int:
    """An address counts for nothing, as what comes from a wiki is a thumbnail."""
    if image and image.data is None and not is_url(image.location):
        with suppress(OSError, ValueError):
            return Path(image.location).stat().st_size
    return len(image.data or b"") if image else 0
