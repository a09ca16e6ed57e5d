"""The one path that every batch takes: a few rows at a time, while the next few are fetched."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from contextvars import copy_context
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from witcap.batching import Baton, abreast
from witcap.figure import Figure, ImageRef, is_url
from witcap.frozen.heap import give_back_holes
from witcap.images.loader import ImageLoader

T = TypeVar("T")
R = TypeVar("R")

# Fewer rows go together if their files are this large between them.
_MOST_BYTES = 50_000_000
_FETCHERS = 2
_TRIMMED_EVERY = 48  # rows


@dataclass(frozen=True)
class Pace:
    rows: int = 1  # in a batch
    lanes: int = 1  # batches at once, each on its share of torch's threads


def pace_for(device: str, chats: Sequence[str] = ()) -> Pace:
    """`chats` are the names of any chat models at work."""
    if any(name.startswith("api:") for name in chats):
        return Pace()  # a server's answer may cost money, so it is journalled before the next
    if device != "cpu":
        return Pace(32)
    if chats:
        return Pace(8)
    from witcap.frozen.precision import has_bfloat16  # checks may never need torch

    # A row that is being captioned holds 30 MB, or 50 MB in float32.
    return Pace(8 if has_bfloat16() else 6, lanes=2)


def image_of_row(row: object) -> ImageRef | None:
    return row.image if isinstance(row, Figure) else None


def in_batches(
    work: Callable[[T], R],
    rows: Iterable[T],
    pace: Pace,
    loader: ImageLoader | None,
    image_of: Callable[[T], ImageRef | None] = image_of_row,
) -> Iterator[R]:
    """`map(work, rows)`. A `loader` fetches and decodes each row's image once, before its turn."""
    batches, baton = _batches(rows, pace.rows, image_of), Baton()
    with closing(_Fetched(batches, loader, image_of)) as ahead:
        ahead.fetch(pace.lanes + 2)
        if ahead:  # the first batch loads the models, with every thread
            yield from ahead.done(abreast(work, ahead[0], baton))
        if len(ahead) > 1 and pace.lanes > 1:
            yield from _in_lanes(work, ahead, pace.lanes, baton)
        while ahead:
            yield from ahead.done(abreast(work, ahead[0], baton))


class _Fetched(deque[list[T]]):
    """The next few batches, whose images are held until they are done."""

    def __init__(
        self,
        batches: Iterator[list[T]],
        loader: ImageLoader | None,
        image_of: Callable[[T], ImageRef | None],
    ) -> None:
        super().__init__()
        self.batches, self.loader, self.image_of = batches, loader, image_of
        self.pool, self.holds = ThreadPoolExecutor(_FETCHERS), deque[ExitStack]()
        self.rows_since_trim = 0

    def fetch(self, count: int) -> None:
        for batch in islice(self.batches, count):
            self.append(batch)
            self.holds.append(ExitStack())
            for image in map(self.image_of, batch):
                if self.loader and image:
                    self.holds[-1].enter_context(self.loader.holding(image, self.pool))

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


def _batches(
    rows: Iterable[T], size: int, image_of: Callable[[T], ImageRef | None]
) -> Iterator[list[T]]:
    batch, total = [], 0
    for row in rows:
        batch.append(row)
        total += _bytes(image_of(row))
        if len(batch) == size or total >= _MOST_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _bytes(image: ImageRef | None) -> int:
    """An address counts for nothing, as what comes from a wiki is a thumbnail."""
    if image and image.data is None and not is_url(image.location):
        with suppress(OSError, ValueError):
            return Path(image.location).stat().st_size
    return len(image.data or b"") if image else 0
