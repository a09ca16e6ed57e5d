"""Batching across rows, for code that is written for one row.

`abreast` gives each row a thread, and lets them run one at a time. A row that calls `together`
waits there until every other row waits too, and the calls of one kind then go through the model at
once. Greenlets would switch faster, but NumPy walks the C stack, and crashes on theirs.

A row must not hold a lock while it waits. In Python 3.11 a `cached_property` holds one.
"""

import sys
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
_AT_ONCE = object()


def together(run: Callable[[list[T]], Iterable[R]], item: T, kind: Hashable = None) -> R:
    """What `run` gives for `item`. Calls of one `kind` may share any one's `run`."""
    if not (row := _row.get()):
        (result,) = run([item])
        return result
    row.stops.put(_Call(row, kind or run, run, item))
    if isinstance(answer := row.answers.get(), Exception):
        raise answer
    return answer


def alone(run: Callable[[], R]) -> R:
    """For long work that can't be shared. It gets all of torch's threads, and no other row runs
    meanwhile, so this one may hold a lock."""
    (context := copy_context()).run(_row.set, None)
    return together(lambda _: [context.run(run)], None, _AT_ONCE)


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
        while isinstance(stop := row.stops.get(), _Call):
            if stop.kind is not _AT_ONCE:
                waiting.setdefault(stop.kind, []).append(stop)
                return
            row.answers.put(*_answers([stop]))
        stop.result()

    with baton.lock, _row_threads(len(rows)) as threads:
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


@contextmanager
def _row_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Each keeps to one of torch's threads. With a team each, OpenMP would let all of them sleep
    between operators, the models' too."""
    torch = sys.modules.get("torch")
    own = torch.get_num_threads() if torch else 1

    def start() -> None:
        if torch and torch.get_num_threads() > 1:
            torch.set_num_threads(1)

    try:
        with ThreadPoolExecutor(count, "row", start) as threads:
            yield threads
    finally:
        if torch and own > 1:
            torch.set_num_threads(own)  # which new threads start with


def _answers(calls: list[_Call]) -> list[Any]:
    """One row's fault is its own, so after a fault each is tried alone."""
    try:
        return list(calls[0].run([call.item for call in calls]))
    except WitcapError as error:
        return [error] if len(calls) == 1 else [_answers([call])[0] for call in calls]
