"""What the commands that write a file share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from witcap.commands import loading, terminal
from witcap.figure import BadRow, Row
from witcap.index.manifest import chosen_folder
from witcap.progress import track

if TYPE_CHECKING:
    from witcap.batch.output import Input
    from witcap.batch.runner import Job, R
    from witcap.sources.read import Failures, Sources

Writer = Callable[[IO[bytes], Path, "Sources", Iterable[Any]], None]


def write_batch(
    load_job: Callable[[], "Job[Any, Any]"],
    sources: "Sources",
    output: Path,
    inputs: list["Input"],
    write: Writer | None = None,
) -> None:
    """A result for each row. The models load once the rows and the output have been checked."""
    from witcap.batch import results
    from witcap.batch.output import writing

    def outcomes(journal: Path | None) -> Iterator[Any]:
        for result in counted(load_job(), sources.rows(), total, sources.failures, journal):
            verdicts.update([result.verdict] if hasattr(result, "verdict") else [])
            yield result

    verdicts: Counter[str] = Counter()
    results.check_format(output)
    with resuming(output, sources.failures) as journal, writing(output, [sources, *inputs]) as file:
        total = loading.count_rows(sources)
        (write or results.write_results)(file, output, sources, outcomes(journal))
    found = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    terminal.finish(f"Wrote {total} rows to {output}{found and ': '}{found}.", sources.failures)


def counted(
    job: "Job[Any, R]",
    rows: Iterable[Row],
    total: int,
    failures: "Failures",
    journal: Path | None = None,
) -> Iterator["R | BadRow"]:
    """The job's results, with a progress bar, and with each bad row told of."""
    from witcap.batch.runner import run

    for result in track(run(job, rows, journal), job.doing, total):
        if isinstance(result, BadRow):
            failures.add(result.error)
        yield result


@contextmanager
def resuming(output: Path | None, failures: "Failures") -> Iterator[Path | None]:
    """The journal's path. It stays after any failure, so that a rerun tries only those rows."""
    journal = output and output.parent / f".{output.name}.resume"
    yield journal
    if journal and not failures.count:
        journal.unlink(missing_ok=True)


def model_files(models: dict[str, Any]) -> list["Input"]:
    """The folders that a command's options name, which are inputs too."""
    named = [models.get(option) for option in ("reranker", "embedder", "entailment")]
    return [*named, *models.get("generators", ()), chosen_folder(models.get("index"))]
