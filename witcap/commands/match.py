"""`witcap match`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import click

from witcap.batch.results import write_results, write_submission
from witcap.commands import batches, loading, options
from witcap.figure import INPUTS
from witcap.sources import kaggle
from witcap.sources.caption_list import read_candidates
from witcap.sources.read import Sources


@click.command(
    epilog="Example: witcap match test.tsv test_caption_list.csv --output submission.csv"
)
@click.argument("rows")
@click.argument("captions")
@click.option(
    "--output",
    type=options.PATH,
    metavar="OUT",
    required=True,
    help="A .jsonl, .json, .tsv, .xlsx or .ods file, or Kaggle's submission as .csv.",
)
@click.option(
    "--top", type=options.POSITIVE, metavar="N", default=5, help="Captions for each image."
)
@click.option("--one-to-one", is_flag=True, help="Give each caption to one image at most.")
@click.option(
    "--pixels",
    type=options.PATH,
    metavar="PATH",
    multiple=True,
    help="Kaggle's pixel files or their folder, if they don't lie beside ROWS. Repeatable.",
)
@options.table
@options.without(INPUTS)
@options.rank_models
def match(
    rows: str,
    captions: str,
    output: Path,
    top: int,
    one_to_one: bool,
    pixels: tuple[Path, ...],
    table: options.Table,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Find the best of a large pool of CAPTIONS for every image in ROWS."""
    lines = read_candidates(captions)
    sources = loading.checked_rows(rows, table)
    sources = replace(sources, pixels=[f for path in pixels for f in kaggle.pixel_files_in(path)])

    def load_job() -> Any:
        ranker = loading.load_ranker(**models)
        from witcap.batch.jobs import matching
        from witcap.rank.pool import CaptionPool

        return matching(CaptionPool(ranker, lines), top, without, keeps_shortlists=one_to_one)

    def write(file: IO[bytes], path: Path, sources: Sources, found: Iterable[Any]) -> None:
        writer = write_submission if path.suffix.lower() == ".csv" else write_results
        writer(file, path, sources, _assigned(found) if one_to_one else found)

    batches.Batch(sources, output, [captions, *batches.model_files(models)]).write(load_job, write)


def _assigned(shortlists: Iterable[Any]) -> Iterator[Any]:
    """Nothing is loaded or matched until the first is asked for."""
    from witcap.rank.pool import one_to_one

    yield from one_to_one(list(shortlists))
