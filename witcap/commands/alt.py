"""`witcap alt`."""

from dataclasses import asdict, replace
from typing import Any

import click

from witcap.commands import batches, loading, options, terminal, verdicts
from witcap.errors import UsageError
from witcap.figure import ALT_INPUTS, Context


@click.command(epilog='Example: witcap alt photo.jpg --caption "Eileen Collins in 1999" --wikitext')
@click.argument("image", required=False)
@options.context
@options.text("--caption", "The caption, not to be repeated.")
@click.option("-n", "count", type=click.IntRange(1, 50), default=3, help="How many alt texts.")
@options.as_json
@click.option("--wikitext", is_flag=True, help="Print [[File:…|thumb|alt=…|…]] lines.")
@batches.option("Describe every row of a source", "all")
@options.without(ALT_INPUTS)
@options.alt_models
def alt(
    image: str,
    given: Context,
    caption: str,
    count: int,
    as_json: bool,
    wikitext: bool,
    batch: batches.Batch | None,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Suggest alt text for IMAGE: what is visible, for someone who can't see it."""
    if as_json and wikitext:
        raise UsageError("--json and --wikitext are different formats; choose one")
    if batch:
        from witcap.batch.jobs import describing

        batch.write(
            lambda: describing(loading.load_describer(**models, without=without), count, without)
        )
        return

    figure = loading.checked_figure(image, given, models["offline"], without)
    link = loading.link_of(figure, models["offline"])
    figure = replace(figure, caption=caption or link.caption)
    describer = loading.load_describer(**models, without=without)
    result = describer.alt_figure(figure, count=count, without=without)
    terminal.show_new_notes(result.notes, figure.notes)
    verdicts.note_a_ban(figure.page_url)
    if as_json:
        terminal.show_json(asdict(result))
    elif wikitext:
        for suggestion in result.captions:
            terminal.show(link.saying(caption, suggestion.text))
        verdicts.note_unverified(result.captions)
    else:
        terminal.show("Alt text, to check against the picture before use:")
        verdicts.show_alts(result.captions)
