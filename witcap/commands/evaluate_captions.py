"""`witcap eval captions`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.commands import batches, loading, options, scores, terminal
from witcap.commands.scores import Systems
from witcap.errors import UsageError, WitcapError
from witcap.figure import CAPTION_INPUTS, Figure
from witcap.frozen.catalogue import GLOVE
from witcap.frozen.word_vectors import is_file, load_word_vectors
from witcap.progress import notes
from witcap.sources.read import Sources

if TYPE_CHECKING:
    from witcap.evaluate.captions import Case

_FOR_MODELS = ("html", "without", "index", "generators", "reranker", "embedder")


@click.command(
    epilog="Example: witcap eval captions test.tsv --without file-name --html gallery.html"
)
@click.argument("rows")
@click.argument("more", nargs=-1, type=options.PATH, metavar="")
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="FILE...",
    multiple=True,
    help="Score these systems' captions, and load no model.",
)
@scores.report_options
@click.option(
    "--vectors",
    metavar="FILE",
    help=f"Word vectors, for WEmbSim. Otherwise {GLOVE}, or none with --predictions.",
)
@options.without(CAPTION_INPUTS)
@options.rows
@options.caption_models
def captions(
    rows: str,
    more: tuple[Path, ...],
    predictions: tuple[Path, ...],
    output: Path | None,
    as_json: bool,
    html: Path | None,
    vectors: str | None,
    without: tuple[str, ...],
    table: options.Table,
    **models: Any,
) -> None:
    """Score suggestions for ROWS, beside the trivial baselines, with 95% intervals."""
    _check_call(predictions, more)
    from witcap.batch.jobs import captioning
    from witcap.evaluate.captions import CaptionScorer, baselines, cases_of
    from witcap.wiki.client.cached import Client
    from witcap.wiki.read.links import with_embedded_record

    files = [*predictions, *more]
    sources = loading.checked_rows(rows, table)
    client = Client(offline=True)
    plain = cases_of([figure for figure in sources.figures(not files) if figure.caption])
    if len(plain) < 2:
        raise WitcapError(f"{rows}: CIDEr needs two captioned images or more; give more rows")
    cases = [replace(case, figure=with_embedded_record(case.figure, client)) for case in plain]
    report = scores.Report(sources, output, html)
    with report.open([*files, vectors, *batches.model_files(models)]):
        # A file is an input, and is read first. A download waits until the rest has been checked.
        word_vectors = load_word_vectors(vectors) if vectors and is_file(vectors) else None
        judged = _predicted(files, sources, plain) if files else {}
        captioner = None if files else loading.load_captioner(**models, without=without)
        if word_vectors is None and (vectors or captioner):
            word_vectors = _downloaded_vectors(vectors or GLOVE)
        if captioner:
            references = {case.figure: case.references for case in cases}
            judged = report.suggested(captioning(captioner, 5, without, references), cases)
        board = scores.Board(CaptionScorer(cases, word_vectors), judged, baselines(cases))
        report.write(board)
    board.show(as_json, without)
    terminal.finish("", sources.failures)


def _check_call(predictions: Sequence[Path], more: Sequence[Path]) -> None:
    if more and not predictions:
        raise UsageError(f"{more[0]}: ROWS is one source; put --predictions before captions' files")
    if predictions and options.given(*_FOR_MODELS):
        raise UsageError("--predictions runs no model; leave out --html, --without and the models")


def _predicted(files: Sequence[Path], sources: Sources, cases: Sequence["Case"]) -> Systems:
    """A file answers all the source's rows, of which the cases may be a few."""
    from witcap.evaluate.predictions import predicted

    every = list(replace(sources, language="all", limit=None).rows(with_pixels=False))
    systems: Systems = {}
    for path in files:
        by_figure: dict[Figure, list[str]] = {}
        for row, texts in zip(every, predicted(path, every), strict=True):
            if isinstance(row, Figure) and texts:
                by_figure.setdefault(row, texts)
        is_alone = sum(other.name == path.name for other in files) == 1
        found = systems[path.name if is_alone else str(path)] = [
            by_figure.get(case.figure, []) for case in cases
        ]
        if missing := found.count([]):
            notes.warning(
                "%s: %d of %d rows have no caption, and score 0.", path, missing, len(found)
            )
    return systems


def _downloaded_vectors(source: str) -> Any:
    """Vectors that the user named must load. If the default can't, only WEmbSim is lost."""
    try:
        return load_word_vectors(source)
    except WitcapError as error:
        if source != GLOVE:
            raise
        notes.warning("Leaving out WEmbSim. %s", error)
        return None
