"""`witcap match`."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from witcap.commands import loading, options, terminal
from witcap.figure import INPUTS, BadRow, Figure
from witcap.progress import track


@click.command(
    epilog="Example: witcap match test.tsv test_caption_list.csv --output submission.csv"
)
@click.argument("rows")
@click.argument("captions")
@click.option(
    "--output",
    type=options.PATH,
    metavar="OUT.jsonl",
    required=True,
    help="JSON Lines, or Kaggle's submission format if the name ends in .csv.",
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
@options.without(INPUTS)
@options.rank_models
def match(
    rows: str,
    captions: str,
    output: Path,
    top: int,
    one_to_one: bool,
    pixels: tuple[Path, ...],
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Find the best of a large pool of CAPTIONS for every image in ROWS."""
    from witcap.sources import kaggle
    from witcap.sources.caption_list import read_candidates
    from witcap.sources.records import TITLE_AND_CAPTION

    lines = read_candidates(captions)
    sources = loading.checked_rows(rows, models["offline"])
    pixel_files = [file for path in pixels for file in kaggle.pixel_files_in(path)]
    with loading.output_file(output, rows, captions) as file:
        total = loading.count_rows(sources)
        ranker = loading.load_ranker(**models)
        from witcap.api import matching
        from witcap.api.ranker import Ranking

        figures = kaggle.with_pixels(sources.rows(), pixel_files) if pixels else sources.rows()
        matched = matching.CaptionPool(ranker, lines).match(figures, top=top, without=without)
        results: Iterable[Ranking | BadRow] = track(matched, "Matching", total)
        if one_to_one:
            results = matching.one_to_one(list(results))
        submission = (
            csv.writer(file, lineterminator="\n") if output.suffix.lower() == ".csv" else None
        )
        if submission:
            submission.writerow(["id", TITLE_AND_CAPTION])
        for number, (row, result) in enumerate(zip(sources.rows(), results, strict=True)):
            if isinstance(result, BadRow):
                sources.failures.add(result.error)
            else:
                result = replace(result, ranking=result.ranking[:top])
            if not submission:
                file.write(json.dumps(asdict(result), ensure_ascii=False) + "\n")
            elif isinstance(row, Figure) and isinstance(result, Ranking):
                # Kaggle compares strings, so they go out exactly as the pool had them.
                submission.writerows((row.row_id or number, line.text) for line in result.ranking)
    terminal.finish(f"Wrote {total} rows to {output}.", sources.failures)
