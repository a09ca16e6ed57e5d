"""`witcap check`."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from witcap.commands import loading, options, results, terminal, verdicts
from witcap.errors import UsageError
from witcap.figure import CHECK_INPUTS, BadRow, Context
from witcap.progress import track


@click.command(
    epilog='Example: witcap check photo.jpg "Collins in 1982" --description "Eileen Collins, 1999"'
)
@click.argument("image", required=False)
@click.argument("caption", required=False)
@options.context
@click.option("--alt", default="", show_default=False, help="The image's alt text.")
@options.as_json
@click.option("--batch", metavar="ROWS", help="Check each row's own caption, in place of IMAGE.")
@options.batch_output
@options.table
@options.without(CHECK_INPUTS)
@options.check_models
def check(
    image: str | None,
    caption: str | None,
    given: Context,
    alt: str,
    as_json: bool,
    batch: str | None,
    output: Path | None,
    table: options.Table,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Check each claim of CAPTION against IMAGE, its file's record and its article.

    A conflict is a result, so the exit status is still 0.
    """
    if batch:
        output = options.require_batch(
            output,
            has_more=bool(image or alt or given != Context()),
            takes="images, captions and context from its rows",
            leave_out="IMAGE, CAPTION and the context options",
        )
        _check_batch(batch, table, output, without, models)
        return
    if not (image and caption and caption.strip()) or output or any(table.values()):
        raise UsageError("give an IMAGE and a CAPTION, or --batch ROWS with --output OUT.jsonl")
    options.require_text("CAPTION", caption)
    options.require_text("--alt", alt)

    figure = loading.checked_figure(image, given, models["offline"], without)
    figure = replace(figure, caption=caption, alt_text=alt)
    result = loading.load_checker(**models).check_figure(figure, without=without)
    if as_json:
        terminal.show_json(asdict(result))
    else:
        terminal.show(f"{result.verdict}: {verdicts.marked(result.text, result.claims)}")
        verdicts.show_claims(result.claims, result.style)
    terminal.show_new_notes(result.notes, figure.notes)


def _check_batch(
    rows: str, table: options.Table, output: Path, without: tuple[str, ...], models: dict[str, Any]
) -> None:
    from witcap.api.checker import check_rows

    sources = loading.checked_rows(rows, models["offline"], table)
    counts: Counter[str] = Counter()
    with results.batch_output(output, sources) as file:
        total = loading.count_rows(sources)
        checks = check_rows(sources.rows(), loading.load_checker(**models), without)
        for result in track(checks, "Checking", total):
            file.write(result)
            if not isinstance(result, BadRow):
                counts[result.verdict] += 1
    found = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    terminal.finish(f"Wrote {total} rows to {output}: {found or 'no verdicts'}.", sources.failures)
