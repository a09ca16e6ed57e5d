"""Taking rows a few at a time, while the images of the next few are fetched and decoded."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from witcap.errors import ImageError
from witcap.figure import ImageRef, is_url
from witcap.frozen.cache import feature_cache
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader

T = TypeVar("T")

# Fewer rows go together, and fewer are fetched ahead, if their files are this large between them.
_MOST_BYTES = 50_000_000
_FETCHERS = max(2, min(8, os.cpu_count() or 2))
_IMAGES_AT_ONCE = 32


def in_batches(
    rows: Iterable[T],
    size: int,
    loader: ImageLoader | None,
    image_of: Callable[[T], ImageRef | None],
) -> Iterator[list[T]]:
    """A `loader` fetches and decodes each row's image once, and holds it until its batch ends."""
    ahead: deque[tuple[list[T], ExitStack]] = deque()
    batches, pool = _batches(rows, size, image_of), ThreadPoolExecutor(_FETCHERS)

    def has_room() -> bool:
        waiting = [image_of(row) for batch, _ in list(ahead)[1:] for row in batch]
        return len(waiting) < _FETCHERS and sum(map(_bytes, waiting)) < _MOST_BYTES

    try:
        while True:
            while has_room() and (batch := next(batches, None)):
                ahead.append((batch, holds := ExitStack()))
                for image in map(image_of, batch):
                    if loader and image:
                        holds.enter_context(loader.holding(image, pool, _is_new))
            if not ahead:
                return
            yield ahead[0][0]
            ahead.popleft()[1].close()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for _, holds in ahead:
            holds.close()


def readable_images(
    images: Iterable[ImageRef | None], loader: ImageLoader
) -> Iterator[ImageFile | ImageError]:
    """Each image or the reason it can't be had, in order."""

    def read(image: ImageRef | None) -> ImageFile | ImageError:
        try:
            if _is_new(file := loader.load(image)):
                file.picture()
        except ImageError as error:
            return error
        return file

    for batch in in_batches(images, _IMAGES_AT_ONCE, loader, lambda image: image):
        yield from map(read, batch)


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


def _is_new(file: ImageFile) -> bool:
    """One whose features are cached may never need decoding."""
    return not feature_cache().knows(file.digest)


def _bytes(image: ImageRef | None) -> int:
    """An address counts for nothing, as what comes from a wiki is a thumbnail."""
    if image and image.data is None and not is_url(image.location):
        with suppress(OSError, ValueError):
            return Path(image.location).stat().st_size
    return len(image.data or b"") if image else 0
