"""What the commands that work through many rows share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.batch import results
from witcap.batch.output import Input, writing
from witcap.commands import loading, options, terminal
from witcap.errors import UsageError
from witcap.figure import BadRow, Row
from witcap.index.manifest import chosen_folder
from witcap.progress import track
from witcap.sources.read import Failures, Sources

if TYPE_CHECKING:
    from witcap.batch.runner import Job, R

_FOR_ONE_IMAGE = ("image", "caption", "alt", "wikitext", *options.CONTEXT_OPTIONS)


@dataclass(frozen=True)
class Batch:
    sources: Sources
    output: Path
    inputs: list[Input]  # besides the rows

    def write(
        self,
        load_job: Callable[[], "Job[Any, Any]"],
        writer: Callable[..., None] = results.write_results,
    ) -> None:
        """A result for each row. The models load once the rows and the output have been checked."""
        sources, path, verdicts = self.sources, self.output, Counter[str]()

        def outcomes() -> Iterator[Any]:
            for result in counted(load_job(), sources.rows(), total, sources.failures, journal):
                verdicts.update([result.verdict] if hasattr(result, "verdict") else [])
                yield result

        results.check_format(path)
        with resuming(path, sources.failures) as journal:
            with writing(path, [sources, *self.inputs]) as file:
                total = loading.count_rows(sources)
                writer(file, path, sources, outcomes())
            found = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        terminal.finish(f"Wrote {total} rows to {path}{found and ': '}{found}.", sources.failures)


def option(purpose: str) -> options.Decorator:
    """--batch and its options, which the command gets as `batch`. Without them it has an IMAGE."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @click.option("--batch", metavar="ROWS", help=f"{purpose}, in place of IMAGE.")
        @options.output("Where --batch writes: .jsonl, .csv, .xlsx, .ods…")
        @options.table
        @wraps(command)
        def with_batch(batch: str, output: Path | None, table: options.Table, **others: Any) -> Any:
            if not batch:
                if not others["image"] or options.given("output", *options.TABLE_OPTIONS):
                    raise UsageError("give an IMAGE, or --batch ROWS with --output OUT.jsonl")
                return command(batch=None, **others)
            if more := options.given(*_FOR_ONE_IMAGE):
                raise UsageError(
                    f"--batch takes images and context from its rows; leave out {more}"
                )
            if not output:
                raise UsageError("--batch needs --output OUT.jsonl")
            sources = loading.checked_rows(batch, table)
            return command(batch=Batch(sources, output, model_files(others)), **others)

        return with_batch

    return decorate


def counted(
    job: "Job[Any, R]", rows: Iterable[Row], total: int, failures: Failures, journal: Path | None
) -> Iterator["R | BadRow"]:
    """The job's results, with a progress bar, and with each bad row told of."""
    from witcap.batch.runner import run

    for result in track(run(job, rows, journal), job.doing, total):
        if isinstance(result, BadRow):
            failures.add(result.error)
        yield result


@contextmanager
def resuming(output: Path | None, failures: Failures) -> Iterator[Path | None]:
    """The journal's path. It stays after any failure, so that a rerun tries only those rows."""
    journal = output and output.parent / f".{output.name}.resume"
    yield journal
    if journal and not failures.count:
        journal.unlink(missing_ok=True)


def model_files(models: dict[str, Any]) -> list[Input]:
    """The folders that a command's options name, which are inputs too."""
    named = [models.get(option) for option in ("reranker", "embedder", "entailment", "critic")]
    return [*named, *models.get("generators", ()), chosen_folder(models.get("index"))]
