"""`witcap check`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from witcap.commands import batches, loading, options, terminal, verdicts
from witcap.errors import UsageError
from witcap.figure import CHECK_INPUTS, Context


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
        sources = loading.checked_rows(batch, models["offline"], table)
        from witcap.batch.jobs import checking

        batches.write_batch(
            lambda: checking(loading.load_checker(**models), without),
            sources,
            output,
            batches.model_files(models),
        )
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
