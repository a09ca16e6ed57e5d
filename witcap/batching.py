"""Batching across rows, for code that is written for one row.

`abreast` runs each row in a greenlet. A row that calls `together` waits there until every other
row waits too, and the calls of one kind then go through the model at once.

A row must not hold a lock while it waits. In Python 3.11 a `cached_property` holds one.
"""

import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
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


class Baton:
    """Lets several threads run `abreast`. Only their models work at the same time, so a row's own
    code needs no locks, and a `together` call's `run` must be safe on two threads."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.is_stopped = False
        self._met: set[Hashable] = set()

    @contextmanager
    def passed_on(self, kind: Hashable) -> Iterator[None]:
        """A kind's first call may load a model, and keeps the baton."""
        if self.is_stopped:
            raise CancelledError
        if kind not in self._met:
            yield
            self._met.add(kind)
            return
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()


def abreast(work: Callable[[T], R], items: Sequence[T], baton: Baton | None = None) -> list[R]:
    """`map(work, items)`, with their `together` calls shared. An error stops them all."""
    baton = baton or Baton()
    if len(items) < 2:
        with baton.lock:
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

    with baton.lock, alone(), _plain_torch():
        try:
            for row, item in zip(rows, items, strict=True):
                row.gr_context = copy_context()
                row.gr_context.run(_may_wait.set, True)
                note(row, row.switch(item))
            while calls := next(filter(None, waiting.values()), None):
                waiting[calls[0].kind] = []
                with baton.passed_on(calls[0].kind):
                    answers = _answers(calls)
                for call, answer in zip(calls, answers, strict=True):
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
