"""The one path that every batch takes: a few rows at a time, while the next few are fetched."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import TypeVar

from witcap.batching import Baton, abreast
from witcap.figure import Figure, ImageRef
from witcap.wiki.addresses import is_url
from witcap.wiki.loader import ImageLoader

T = TypeVar("T")
R = TypeVar("R")

# Fewer rows go together if their files are this large between them.
_MOST_BYTES = 50_000_000
_FETCHERS = 2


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
    # A decoder's many small operators can't keep two cores busy, but two batches can. A row that
    # is being captioned holds 40 MB.
    return Pace(8) if chats else Pace(5, lanes=2)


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
    pool, baton = ThreadPoolExecutor(_FETCHERS), Baton()
    batches = _batches(rows, pace.rows, image_of)
    ahead: deque[tuple[list[T], ExitStack]] = deque()
    running: deque[Future[list[R]]] = deque()

    def fetch_ahead() -> None:
        for batch in islice(batches, pace.lanes + 2 - len(ahead)):
            ahead.append((batch, holds := ExitStack()))
            for image in map(image_of, batch):
                if loader and image:
                    holds.enter_context(loader.holding(image, pool))

    try:
        fetch_ahead()
        with _lanes(pace.lanes, baton) as lanes:
            # The first batch loads the models, with every thread.
            for number in count():
                if not ahead:
                    break
                if lanes and number and len(ahead) > 1:
                    if number == 1:
                        _hand_over()
                    for batch, _ in islice(ahead, len(running), pace.lanes + 1):
                        running.append(
                            lanes.submit(copy_context().run, abreast, work, batch, baton)
                        )
                results = (
                    running.popleft().result() if running else abreast(work, ahead[0][0], baton)
                )
                ahead.popleft()[1].close()
                fetch_ahead()
                yield from results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for _, holds in ahead:
            holds.close()


@contextmanager
def _lanes(wanted: int, baton: Baton) -> Iterator[Executor | None]:
    if wanted < 2:
        yield None
        return
    import torch

    threads = torch.get_num_threads()

    def start() -> None:
        torch.get_num_threads()  # a thread's first call takes on whatever was last set
        torch.set_num_threads(threads // wanted)

    lanes = ThreadPoolExecutor(wanted, "lane", start)
    try:
        yield lanes if threads >= wanted else None
    finally:
        baton.is_stopped = True
        lanes.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # which new threads start with


def _hand_over() -> None:
    """Checks come this way too, and may never need torch."""
    from witcap.frozen.devices import release_threads

    release_threads()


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
