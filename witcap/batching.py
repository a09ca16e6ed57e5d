"""Batching across rows, for code that is written for one row.

`abreast` gives each row a thread, and lets them run one at a time. A row that calls `together`
waits there until every other row waits too, and the calls of one kind then go through the model at
once. Greenlets would switch faster, but NumPy walks the C stack, and crashes on theirs.

A row must not hold a lock while it waits. In Python 3.11 a `cached_property` holds one.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, TypeVar

from witcap.errors import WitcapError

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Call:
    row: "_Row"
    kind: Hashable
    run: Callable[[list[Any]], Iterable[Any]]
    item: Any


@dataclass(frozen=True)
class _Row:
    answers: SimpleQueue[Any] = field(default_factory=SimpleQueue)
    stops: SimpleQueue[_Call | Future[Any]] = field(default_factory=SimpleQueue)


_row: ContextVar[_Row | None] = ContextVar("row", default=None)


def together(run: Callable[[list[T]], Iterable[R]], item: T, kind: Hashable = None) -> R:
    """What `run` gives for `item`. Calls of one `kind` may share any one's `run`."""
    if not (row := _row.get()):
        (result,) = run([item])
        return result
    row.stops.put(_Call(row, kind or run, run, item))
    if isinstance(answer := row.answers.get(), Exception):
        raise answer
    return answer


@contextmanager
def alone() -> Iterator[None]:
    """A block in which this row doesn't wait for the others."""
    token = _row.set(None)
    try:
        yield
    finally:
        _row.reset(token)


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
    rows, ends = [_Row() for _ in items], []
    # The kinds stay in the order that they were first met, so those behind catch up first.
    waiting: dict[Hashable, list[_Call]] = {}

    def wait_for(row: _Row) -> None:
        if isinstance(stop := row.stops.get(), _Call):
            waiting.setdefault(stop.kind, []).append(stop)
        else:
            stop.result()

    with baton.lock, alone(), ThreadPoolExecutor(len(rows)) as threads:
        try:
            for row, item in zip(rows, items, strict=True):
                (context := copy_context()).run(_row.set, row)
                ends.append(threads.submit(context.run, work, item))
                ends[-1].add_done_callback(row.stops.put)
                wait_for(row)
            while calls := next(filter(None, waiting.values()), None):
                waiting[calls[0].kind] = []
                with baton.passed_on(calls[0].kind):
                    answers = _answers(calls)
                for call, answer in zip(calls, answers, strict=True):
                    call.row.answers.put(answer)
                    wait_for(call.row)
        finally:
            for row in rows:
                row.answers.put(CancelledError())
    return [end.result() for end in ends]


def _answers(calls: list[_Call]) -> list[Any]:
    """One row's fault is its own, so after a fault each is tried alone."""
    try:
        return list(calls[0].run([call.item for call in calls]))
    except WitcapError as error:
        return [error] if len(calls) == 1 else [_answers([call])[0] for call in calls]
