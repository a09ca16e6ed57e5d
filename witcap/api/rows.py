"""The one path that every batch takes: a few rows at a time, while the next few are fetched."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from witcap.batching import abreast
from witcap.figure import Figure, ImageRef
from witcap.wiki.addresses import is_url
from witcap.wiki.loader import ImageLoader

T = TypeVar("T")
R = TypeVar("R")

# A row that is being captioned holds 30 MB, and a CPU gains little from more at once.
_CPU_ROWS, _GPU_ROWS = 8, 32
# Fewer go together if their files are this large between them.
_MOST_BYTES = 100_000_000
_FETCHERS = 2


def rows_at_once(device: str, generators: Iterable[str] = ()) -> int:
    """A server's answers may cost money, so each is journalled before the next is asked for."""
    if any(name.startswith("api:") for name in generators):
        return 1
    return _CPU_ROWS if device == "cpu" else _GPU_ROWS


def image_of_row(row: object) -> ImageRef | None:
    return row.image if isinstance(row, Figure) else None


def in_batches(
    work: Callable[[T], R],
    rows: Iterable[T],
    size: int,
    loader: ImageLoader | None,
    image_of: Callable[[T], ImageRef | None] = image_of_row,
) -> Iterator[R]:
    """`map(work, rows)`. A `loader` fetches and decodes each row's image once, before its turn."""
    pool, batches = ThreadPoolExecutor(_FETCHERS), _batches(rows, size, image_of)

    def begin(holds: ExitStack) -> list[T]:
        batch = next(batches, [])
        for image in map(image_of, batch):
            if loader and image:
                holds.enter_context(loader.holding(image, pool))
        return batch

    with ExitStack() as coming:
        try:
            following = begin(coming)
            while batch := following:
                with coming.pop_all():
                    following = begin(coming)
                    results = abreast(work, batch)
                yield from results
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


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
    yield batch


def _bytes(image: ImageRef | None) -> int:
    """An address counts for nothing, as what comes from a wiki is a thumbnail."""
    if image and image.data is None and not is_url(image.location):
        with suppress(OSError, ValueError):
            return Path(image.location).stat().st_size
    return len(image.data or b"") if image else 0
