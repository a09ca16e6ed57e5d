"""The one way through many rows. It fetches ahead, resumes, records bad rows, and gives up on a
model's server that keeps failing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from witcap.batch.journal import Journal, Resume
from witcap.errors import ServerError, WitcapError
from witcap.figure import BadRow, ImageRef
from witcap.frozen.read_ahead import in_batches
from witcap.images.loader import ImageLoader
from witcap.progress import notes

T = TypeVar("T")
R = TypeVar("R")

# A server that fails this many rows on end would fail the rest, each perhaps after a long wait.
_MOST_SERVER_FAULTS = 3


@dataclass(frozen=True)
class Job(Generic[T, R]):
    """What is done to the rows. A row is a figure, unless `image_of` says otherwise."""

    doing: str  # for the progress bar
    work: Callable[[Sequence[T]], Iterable[R]]  # one result for each row
    size: int = 1  # rows that go to `work` together
    loader: ImageLoader | None = None  # fetches each row's image before its turn
    image_of: Callable[[Any], ImageRef | None] = lambda figure: figure.image
    resume: Resume[T, R] | None = None


def each(work: Callable[[T], R]) -> Callable[[Sequence[T]], Iterable[R]]:
    """For work that gains nothing from taking rows together."""
    return lambda rows: map(work, rows)


def run(
    job: Job[T, R], rows: Iterable[T | BadRow], journal: Path | None = None
) -> Iterator[R | BadRow]:
    """One result for each row, in order. Those that `journal` holds aren't worked out again."""

    def attempt(tasks: Sequence[_Task]) -> None:
        """One row's fault is its own, so after a fault each half is tried alone."""
        try:
            outcomes: list[Any] = list(job.work([task.row for task in tasks])) if tasks else []
        except WitcapError as error:
            if error.ends_batch:
                raise
            if len(tasks) > 1:
                attempt(tasks[: len(tasks) // 2])
                attempt(tasks[len(tasks) // 2 :])
                return
            outcomes = [error]
        for task, outcome in zip(tasks, outcomes, strict=True):
            task.outcome = outcome

    def task_for(row: T | BadRow) -> _Task:
        if isinstance(row, BadRow):
            return _Task(row, None, b"", row, is_new=False)
        found = finished.get(key := finished.key(row))
        return _Task(row, None if found else job.image_of(row), key, found, is_new=not found)

    def attempted(tasks: Iterable[_Task]) -> Iterator[_Task]:
        for batch in in_batches(tasks, job.size, job.loader, lambda task: task.image):
            attempt([task for task in batch if task.is_new])
            yield from batch

    server_faults = 0
    with closing(Journal(journal, job.resume)) as finished:
        for task in attempted(map(task_for, rows)):
            if isinstance(error := task.outcome, WitcapError):
                server_faults += isinstance(error, ServerError) and not error.is_of_the_row
                if server_faults == _MOST_SERVER_FAULTS:
                    error.ends_batch = True  # and any that this one is a row of
                    raise error
                task.outcome = BadRow(task.image.name if task.image else "", str(error))
            elif task.is_new:
                server_faults = 0
                finished.put(task.key, task.outcome)
            yield task.outcome
    if finished.taken:
        notes.info("%s: took %d from an earlier run.", job.doing, finished.taken)


@dataclass
class _Task:
    row: Any
    image: ImageRef | None
    key: bytes
    outcome: Any
    is_new: bool
