"""Batching across rows, for code that is written for one row.

`abreast` runs each row in a greenlet. A row that calls `together` waits there until every other
row waits too, and the calls of one kind then go through the model at once. It all happens on one
thread, in an order that the rows alone decide, so the same input gives the same output.

A row must not hold a lock while it waits. In Python 3.11 a `cached_property` holds one.
"""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

from witcap.errors import WitcapError

T = TypeVar("T")
R = TypeVar("R")

_may_wait = ContextVar("may_wait", default=False)


@dataclass(frozen=True)
class _Call:
    row: greenlet
    kind: Hashable
    run: Callable[[list[Any]], Iterable[Any]]
    item: Any


def together(run: Callable[[list[T]], Iterable[R]], item: T, kind: Hashable = None) -> R:
    """What `run` gives for `item`. Calls of one `kind` may share any one's `run`."""
    row = getcurrent()
    if not (_may_wait.get() and row.parent is not None):
        (result,) = run([item])
        return result
    with _plain_torch():
        return row.parent.switch(_Call(row, kind or run, run, item))


@contextmanager
def alone() -> Iterator[None]:
    """A block in which this row doesn't wait for the others."""
    token = _may_wait.set(False)
    try:
        yield
    finally:
        _may_wait.reset(token)


def abreast(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`map(work, items)`, with their `together` calls shared. An error stops them all."""
    if len(items) < 2:
        return list(map(work, items))
    rows = [greenlet(work) for _ in items]
    results: dict[greenlet, R] = {}
    # The kinds stay in the order that they were first met, so those behind catch up first.
    waiting: dict[Hashable, list[_Call]] = {}

    def note(row: greenlet, outcome: Any) -> None:
        if row.dead:
            results[row] = outcome
        else:
            waiting.setdefault(outcome.kind, []).append(outcome)

    with alone(), _plain_torch():
        try:
            for row, item in zip(rows, items, strict=True):
                row.gr_context = copy_context()
                row.gr_context.run(_may_wait.set, True)
                note(row, row.switch(item))
            while calls := next(filter(None, waiting.values()), None):
                waiting[calls[0].kind] = []
                for call, answer in zip(calls, _answers(calls), strict=True):
                    resume = call.row.throw if isinstance(answer, WitcapError) else call.row.switch
                    note(call.row, resume(answer))
        finally:
            for row in filter(None, rows):  # those that have started and not ended
                row.throw()
    return [results[row] for row in rows]


def _answers(calls: list[_Call]) -> list[Any]:
    """One row's fault is its own, so after a fault each is tried alone."""
    try:
        return list(calls[0].run([call.item for call in calls]))
    except WitcapError as error:
        return [error] if len(calls) == 1 else [_answers([call])[0] for call in calls]


def _plain_torch() -> AbstractContextManager[Any]:
    """Inference mode belongs to the thread, so a row leaves it while the others run."""
    torch = sys.modules.get("torch")
    return torch.inference_mode(False) if torch else nullcontext()
