"""How the library tells of its work without printing. Commands choose what is shown."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

notes = logging.getLogger("witcap")


def silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda count: None)


@contextmanager
def bar(description: str, total: int | None) -> Iterator[Advance]:
    """On a terminal or in a notebook."""
    from tqdm.auto import tqdm

    is_large = (total or 0) >= 1_000_000
    with tqdm(desc=description, total=total, unit="", unit_scale=is_large, leave=False) as shown:
        yield shown.update


_display: Display = silent


def show_with(display: Display) -> None:
    global _display
    _display = display


def progress(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a progress bar, and give the function that moves it on by a count."""
    return _display(description, total)


def track(
    items: Iterable[T], description: str, total: int | None = None, display: Display = progress
) -> Iterator[T]:
    with display(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """`itertools.batched`, which needs Python 3.12."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
