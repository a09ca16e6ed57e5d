"""`witcap caption`."""

from dataclasses import asdict
from functools import partial
from typing import Any

import click

from witcap.batch.house_style import HouseStyle
from witcap.commands import batches, loading, options, terminal
from witcap.commands.verdicts import MARK_NOTE, note_a_ban, note_unverified, show_captions
from witcap.errors import UsageError
from witcap.figure import CAPTION_INPUTS, INPUTS, Context, ExistingCaption, Neighbour


@click.command(
    epilog='Example: witcap caption photo.jpg --title "Eileen Collins" --context-file lead.txt'
)
@click.argument("image", required=False)
@options.context
@options.count
@options.as_json
@click.option("--wikitext", is_flag=True, help="Print [[File:…|thumb|…]] lines.")
@options.text("--alt", "Alt text for those lines to carry.")
@batches.option("Caption every row of a source", "uncaptioned")
@options.text("--template", "Fixed words and a row's {Header}s around the {caption}.")
@options.without(CAPTION_INPUTS)
@options.caption_models
def caption(
    image: str,
    given: Context,
    count: int,
    as_json: bool,
    wikitext: bool,
    alt: str,
    batch: batches.Batch | None,
    template: str,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Suggest captions for IMAGE: a path, a URL, a File: page or an article's #/media/ link."""
    if as_json and wikitext:
        raise UsageError("--json and --wikitext are different formats; choose one")
    if alt and not wikitext:
        raise UsageError("--alt goes into the lines of --wikitext; add that, or see `witcap alt`")
    if "image" in without and ("context" in without or set(without) >= set(INPUTS) - {"context"}):
        raise UsageError("--without leaves no input to caption; withhold less")
    table = batch.sources.table() if batch and template else None
    style = HouseStyle(template or "{caption}", table.columns if table else None)
    if batch:
        from witcap.batch.jobs import captioning

        batch.write(
            lambda: captioning(loading.load_captioner(**models, without=without), count, without),
            finish=partial(style.applied_to_rows, table=table),
        )
        return

    figure = loading.checked_figure(image, given, models["offline"], without, with_uses=True)
    captioner = loading.load_captioner(**models, without=without)
    (result,) = captioner.caption_figures([figure], count, without)
    result = style.applied(result) if template else result
    terminal.show_new_notes(result.notes, figure.notes)
    note_a_ban(figure.page_url)
    if as_json:
        terminal.show_json(asdict(result))
    elif wikitext:
        link = loading.link_of(figure, models["offline"])
        for suggestion in result.captions:
            terminal.show(link.saying(suggestion.text, alt))
        note_unverified(result.captions)
    else:
        terminal.show("Suggestions, to check before use:")
        show_captions(result.captions)
        if any(suggestion.verdict != "supported" for suggestion in result.captions):
            terminal.show(MARK_NOTE)
        if result.existing:
            terminal.show()
            terminal.show("This picture's captions on other pages:")
            for existing in result.existing:
                _show_with_page(existing.language, existing)
        where = ", in the small starter index" * result.from_starter
        if near := [neighbour for neighbour in result.neighbours if neighbour.near]:
            terminal.show()
            terminal.show(f"Nearest Wikipedia captions{where}:")
            show_neighbours(near)
        if result.related:
            terminal.show()
            terminal.show(f"Captions on the same subject{where}:")
            show_neighbours(result.related)


def show_neighbours(neighbours: list[Neighbour]) -> None:
    for neighbour in neighbours:
        _show_with_page(f"{neighbour.score:.3f}", neighbour)


def _show_with_page(label: str, caption: Neighbour | ExistingCaption) -> None:
    terminal.show(f"{label:>7}  {caption.text}")
    if source := caption.page_url or caption.page_title:
        terminal.show(f"{'':9}{source}")
