"""`witcap check`."""

from dataclasses import asdict, replace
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
@options.text("--alt", "The image's alt text.")
@options.as_json
@batches.option("Check the captions of a source", "captioned")
@options.without(CHECK_INPUTS)
@options.check_models
def check(
    image: str,
    caption: str | None,
    given: Context,
    alt: str,
    as_json: bool,
    batch: batches.Batch | None,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Check each claim of CAPTION against IMAGE, its file's record and its article.

    A conflict is a result, so the exit status is still 0.
    """
    if batch:
        from witcap.batch.jobs import checking

        batch.write(lambda: checking(loading.load_checker(**models), without))
        return
    if not (caption and caption.strip()):
        raise UsageError("give an IMAGE and a CAPTION, or --batch ROWS with --output OUT.jsonl")
    options.require_text("CAPTION", caption)

    figure = loading.checked_figure(image, given, models["offline"], without)
    figure = replace(figure, caption=caption, alt_text=alt)
    result = loading.load_checker(**models).check_figure(figure, without=without)
    if as_json:
        terminal.show_json(asdict(result))
    else:
        terminal.show(f"{result.verdict}: {verdicts.marked(result.text, result.claims)}")
        verdicts.show_claims(result.claims, result.style)
    terminal.show_new_notes(result.notes, figure.notes)
