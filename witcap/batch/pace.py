"""Taking rows a few at a time, while the images of the next few are fetched."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from contextvars import copy_context
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

from witcap.batching import Baton, abreast
from witcap.figure import ImageRef, is_url
from witcap.frozen.cache import feature_cache
from witcap.frozen.heap import give_back_holes
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader

# Fewer rows go together if their files are this large between them.
_MOST_BYTES = 50_000_000
_FETCHERS = max(2, min(8, os.cpu_count() or 2))
_TRIMMED_EVERY = 48  # rows


@dataclass(frozen=True)
class Pace:
    rows: int = 1  # in a batch
    lanes: int = 1  # batches at once, each on its share of torch's threads


ONE, MANY = Pace(), Pace(32)


def pace_for(device: str, chats: Sequence[str] = ()) -> Pace:
    """`chats` are the names of any chat models at work."""
    if any(name.startswith("api:") for name in chats):
        return ONE  # a server's answer may cost money, so it is journalled before the next
    if device != "cpu":
        return MANY
    if chats:
        return Pace(8)
    from witcap.frozen.precision import has_bfloat16  # checks may never need torch

    # A row that is being captioned holds 30 MB, or 50 MB in float32.
    return Pace(8 if has_bfloat16() else 6, lanes=2)


class _Row(Protocol):
    image: ImageRef | None


T = TypeVar("T", bound=_Row)
R = TypeVar("R")


def in_batches(
    work: Callable[[T], R], rows: Iterable[T], pace: Pace, loader: ImageLoader | None
) -> Iterator[R]:
    """`map(work, rows)`. A `loader` fetches and decodes each row's image once, before its turn."""
    batches, baton = _batches(rows, pace.rows), Baton()
    with closing(_Fetched(batches, loader)) as ahead:
        ahead.fetch(pace.lanes + 2)
        if ahead:  # the first batch loads the models, with every thread
            yield from ahead.done(abreast(work, ahead[0], baton))
        if len(ahead) > 1 and pace.lanes > 1:
            yield from _in_lanes(work, ahead, pace.lanes, baton)
        while ahead:
            yield from ahead.done(abreast(work, ahead[0], baton))


class _Fetched(deque[list[T]]):
    """The next few batches, whose images are held until they are done."""

    def __init__(self, batches: Iterator[list[T]], loader: ImageLoader | None) -> None:
        super().__init__()
        self.batches, self.loader = batches, loader
        self.pool, self.holds = ThreadPoolExecutor(_FETCHERS), deque[ExitStack]()
        self.rows_since_trim = 0

    def fetch(self, count: int) -> None:
        for batch in islice(self.batches, count):
            self.append(batch)
            self.holds.append(ExitStack())
            for row in batch:
                if self.loader and row.image:
                    self.holds[-1].enter_context(self.loader.holding(row.image, self.pool, _is_new))

    def done(self, results: list[R]) -> list[R]:
        """With the first batch."""
        self.popleft()
        self.holds.popleft().close()
        self.rows_since_trim += len(results)
        if self.rows_since_trim >= _TRIMMED_EVERY:
            self.rows_since_trim = 0
            give_back_holes()
        self.fetch(1)
        return results

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        for holds in self.holds:
            holds.close()


def _in_lanes(work: Callable[[T], R], ahead: _Fetched[T], count: int, baton: Baton) -> Iterator[R]:
    from witcap.frozen.lanes import can_split, lanes  # checks may never need torch

    if not can_split(count):
        return
    running: deque[Future[list[R]]] = deque()
    with lanes(count) as pool:
        try:
            while ahead:
                for batch in islice(ahead, len(running), count + 1):
                    running.append(pool.submit(copy_context().run, abreast, work, batch, baton))
                yield from ahead.done(running.popleft().result())
        finally:
            baton.is_stopped = True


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
