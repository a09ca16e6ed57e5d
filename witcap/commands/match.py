"""`witcap match`."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from witcap.commands import loading, options, results, terminal
from witcap.figure import INPUTS, BadRow, Figure
from witcap.progress import notes, track
from witcap.store.table_writing import looks_like_a_formula

if TYPE_CHECKING:
    from witcap.api.ranker import Ranking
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
    from witcap.sources import kaggle
    from witcap.sources.caption_list import read_candidates

    lines = read_candidates(captions)
    sources = loading.checked_rows(rows, models["offline"], table)
    sources = replace(sources, pixels=[f for path in pixels for f in kaggle.pixel_files_in(path)])
    total = loading.count_rows(sources)

    def rankings() -> Iterator["Ranking | BadRow"]:
        ranker = loading.load_ranker(**models)
        from witcap.api import matching

        pool = matching.CaptionPool(ranker, lines)
        matched = track(pool.match(sources.rows(), top=top, without=without), "Matching", total)
        for result in matching.one_to_one(list(matched)) if one_to_one else matched:
            if not isinstance(result, BadRow):
                result = replace(result, ranking=result.ranking[:top])
            yield result

    if output.suffix.lower() == ".csv":
        with loading.output_file(output, rows, captions) as submission:
            _write_submission(submission, output, sources, rankings())
    else:
        with results.batch_output(output, sources, captions) as file:
            for result in rankings():
                file.write(result)
    terminal.finish(f"Wrote {total} rows to {output}.", sources.failures)


def _write_submission(
    file: IO[str], path: Path, sources: "Sources", rankings: Iterator["Ranking | BadRow"]
) -> None:
    """Kaggle compares strings, so they go out exactly as the pool had them."""
    from witcap.sources.records import TITLE_AND_CAPTION

    writer, formulas = csv.writer(file, lineterminator="\n"), 0
    writer.writerow(["id", TITLE_AND_CAPTION])
    paired = zip(sources.rows(with_pixels=False), rankings, strict=True)
    for number, (row, result) in enumerate(paired):
        if isinstance(result, BadRow):
            sources.failures.add(result.error)
        elif isinstance(row, Figure):
            written = [(row.row_id or str(number), line.text) for line in result.ranking]
            writer.writerows(written)
            formulas += sum(looks_like_a_formula(cell) for cells in written for cell in cells)
    if formulas:
        notes.warning(
            "%s: a spreadsheet would take %d of its cells for formulas, since Kaggle needs them "
            "unescaped. Write .xlsx to open it in one.",
            path,
            formulas,
        )
