"""`witcap eval alt`."""

from pathlib import Path
from typing import Any

import click

from witcap.commands import batches, loading, options, scores, terminal
from witcap.errors import WitcapError
from witcap.figure import ALT_INPUTS


@click.command(epilog="Example: witcap eval alt test.tsv --html gallery.html")
@click.argument("rows")
@scores.report_options
@options.without(ALT_INPUTS)
@options.rows
@options.alt_models
def alt(
    rows: str,
    output: Path | None,
    as_json: bool,
    html: Path | None,
    without: tuple[str, ...],
    table: options.Table,
    **models: Any,
) -> None:
    """Score alt text for ROWS against people's, beside the title and other trivial baselines."""
    from witcap.batch.jobs import describing
    from witcap.evaluate.alts import baselines, cases_of
    from witcap.evaluate.captions import CaptionScorer

    sources = loading.checked_rows(rows, table)
    cases = cases_of(sources.figures())
    if len(cases) < 2:
        raise WitcapError(f"{rows}: CIDEr needs two images with alt text or more; give more rows")
    with (report := scores.Report(sources, output, html)).open(batches.model_files(models)):
        describer = loading.load_describer(**models, without=without)
        judged = report.suggested(describing(describer, 5, without), cases)
        report.write(board := scores.Board(CaptionScorer(cases), judged, baselines(cases)))
    board.show(as_json, without)
    terminal.finish("", sources.failures)
