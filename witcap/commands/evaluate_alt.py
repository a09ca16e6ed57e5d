"""`witcap eval alt`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from witcap.commands import loading, options, results, scores, terminal
from witcap.errors import WitcapError
from witcap.figure import ALT_INPUTS


@click.command(epilog="Example: witcap eval alt test.tsv --html gallery.html")
@click.argument("rows")
@click.option("--output", type=options.PATH, metavar="OUT", help="Write each row's scores.")
@options.as_json
@click.option("--html", type=options.PATH, metavar="OUT", help="Write a gallery, worst to best.")
@options.without(ALT_INPUTS)
@options.row_choice
@options.table
@options.alt_models
def alt(
    rows: str,
    output: Path | None,
    as_json: bool,
    html: Path | None,
    without: tuple[str, ...],
    language: str,
    limit: int | None,
    table: options.Table,
    **models: Any,
) -> None:
    """Score alt text for ROWS against people's, beside the title and other trivial baselines."""
    from witcap.evaluate.alts import baselines, cases_of
    from witcap.evaluate.captions import CaptionScorer

    if output:
        results.check_format(output)
    sources = loading.checked_rows(rows, models["offline"], table, language, limit)
    cases = cases_of(sources.figures())
    if len(cases) < 2:
        raise WitcapError(f"{rows}: CIDEr needs two images with alt text or more; give more rows")
    with ExitStack() as stack:
        page, scores_file = (
            stack.enter_context(loading.output_file(path, rows)) if path else None
            for path in (html, output)
        )
        describer = loading.load_describer(**models)
        from witcap.api.batch import alt_rows

        found = alt_rows((case.figure for case in cases), describer, count=5, without=without)
        suggested = scores.suggestions(found, "Describing", len(cases), sources.failures)
        judged = {scores.MODEL: [[one.text for one in row] for row in suggested]}
        board = scores.Board(CaptionScorer(cases), judged, baselines(cases))
        if page:
            page.write(board.gallery(rows, suggested, describer.client))
        if output and scores_file:
            results.write_records(scores_file, output, board.by_row())
    board.show(as_json, without)
    terminal.finish("", sources.failures)
