"""What the commands that work through many rows share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from witcap.progress import notes, track
from witcap.sources.read import Failures, Sources
from witcap.text.language import ENGLISH, wanted_language

if TYPE_CHECKING:
    from witcap.batch.runner import Job, R
    from witcap.sources.commons import Wanted

_FOR_A_BATCH = ("output", "code", "wiki", "depth", *options.TABLE_OPTIONS)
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
        finish: Callable[[Iterable[Any]], Iterable[Any]] = iter,
    ) -> None:
        """A result for each row. The models load once the rows and the output have been checked."""
        sources, path, tally = self.sources, self.output, Counter[str]()

        def outcomes() -> Iterator[Any]:
            done = counted(load_job(), sources.rows(), total, sources.failures, journal)
            for result in finish(done):
                tally.update([result.verdict] if hasattr(result, "verdict") else [])
                if any(note.startswith(NO_PICTURE) for note in getattr(result, "notes", ())):
                    tally["from the record alone, as the picture isn't at hand"] += 1
                yield result

        from witcap.images.loader import NO_PICTURE

        results.check_format(path)
        with resuming(path, sources.failures) as journal:
            with writing(path, [sources, *self.inputs]) as file:
                total = loading.count_rows(sources)
                writer(file, path, sources, outcomes())
            found = ", ".join(f"{count} {what}" for what, count in tally.most_common())
        terminal.finish(f"Wrote {total} rows to {path}{found and ': '}{found}.", sources.failures)


def option(purpose: str, wanted: "Wanted") -> options.Decorator:
    """--batch and its options, which the command gets as `batch`. Without them it has an IMAGE."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @click.option(
            "--batch",
            "names",
            metavar="ROWS",
            multiple=True,
            help=f"{purpose}, or of a Commons Category: or File:, in place of IMAGE. Repeatable.",
        )
        @options.output("Where --batch writes: .jsonl, .csv, .xlsx, .ods…")
        @click.option("--language", "code", help="The captions' language, where a row names none.")
        @click.option("--wiki", metavar="URL", help="The wiki of a title, if it isn't Commons.")
        @options.depth
        @options.table
        @wraps(command)
        def with_batch(
            names: tuple[str, ...],
            output: Path | None,
            code: str | None,
            wiki: str | None,
            depth: int,
            table: options.Table,
            **others: Any,
        ) -> Any:
            if not names:
                if not others["image"] or options.given(*_FOR_A_BATCH):
                    raise UsageError("give an IMAGE, or --batch ROWS with --output OUT.jsonl")
                return command(batch=None, **others)
            if more := options.given(*_FOR_ONE_IMAGE):
                raise UsageError(
                    f"--batch takes images and context from its rows; leave out {more}"
                )
            if not output:
                raise UsageError("--batch needs --output OUT.jsonl")
            results.check_format(output)
            sources = _sources(names, table, wanted_language(code or ""), wiki, depth, wanted)
            return command(batch=Batch(sources, output, model_files(others)), **others)

        return with_batch

    return decorate


def _sources(
    names: Sequence[str],
    table: options.Table,
    language: str,
    wiki: str | None,
    depth: int,
    wanted: "Wanted",
) -> Sources:
    from witcap.sources.commons import CommonsFiles, wiki_names
    from witcap.wiki.client.cached import Client
    from witcap.wiki.client.pages import Home
    from witcap.wiki.read.structured import COMMONS

    titles = [wiki_names(name) for name in names]
    if not (wiki or any(titles)):
        return loading.checked_rows(names, table | {"assumed": language})
    if options.given(*options.TABLE_OPTIONS) or not (wiki or all(titles)):
        raise UsageError("a wiki's files and a table can't be read together; run them apart")
    home = Home(address=wiki).wiki if wiki else COMMONS
    files = CommonsFiles(Client(table["offline"]), home, language or ENGLISH, depth, wanted)
    fetched = files.table(
        [t for own, name in zip(titles, names, strict=True) for t in own or [name]]
    )
    for note in files.notes:
        notes.warning("%s", note)
    return Sources([], "all", fetched=fetched)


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
