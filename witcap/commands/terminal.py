"""Results to stdout; notes and progress to stderr."""

import io
import json
import logging
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from witcap.progress import Advance, bar, notes, show_with
from witcap.sources.read import Failures

# A caption could otherwise move the cursor, or recolour or reorder what follows it.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 20


def inert(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(text: str = "") -> None:
    click.echo(inert(text))


def show_exactly(text: str) -> None:
    """For a file or a pipe, with its own line ends."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")
    sys.stdout.write(text)


def show_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is aligned left, and the figures right."""
    cells = [list(header), *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        show("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]))


def show_facts(facts: dict[str, object]) -> None:
    width = max(map(len, facts))
    for name, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {count}" for key, count in value.items())
        elif isinstance(value, list):
            value = ", ".join(value)
        show(f"{name.replace('_', ' '):{width}}  {'-' if value in (None, '') else value}")


def show_new_notes(of_result: Sequence[str], of_figure: Sequence[str]) -> None:
    """A result's notes open with its figure's, which are out already."""
    for note in of_result[len(of_figure) :]:
        notes.warning("%s", note)


def finish(summary: str, failures: Failures) -> None:
    """End a batch with its summary, and with status 1 if any row failed."""
    if failures.count:
        notes.warning(
            "%s %d %s failed.", summary, failures.count, "row" if failures.count == 1 else "rows"
        )
        raise SystemExit(1)
    if summary:
        notes.info("%s", summary)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(inert(record.getMessage()), sys.stderr)  # above any bars


@contextmanager
def _log_lines(description: str, total: int | None) -> Iterator[Advance]:
    """Progress for a log file: a line now and then."""
    started = shown = time.monotonic()
    done = 0

    def advance(count: int) -> None:
        nonlocal done, shown
        done += count
        if done and (now := time.monotonic()) - shown > _LOG_SECONDS:
            shown = now
            left = (
                f" of {total}, {(total - done) * (now - started) / done:.0f} s left"
                if total
                else ""
            )
            notes.info("%s: %d%s", description, done, left)

    yield advance


def start() -> None:
    notes.handlers, notes.propagate = [_Notes()], False
    notes.setLevel(logging.INFO)
    show_with(bar if sys.stderr.isatty() else _log_lines)
