"""`witcap rank`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from witcap.commands import loading, options, terminal
from witcap.figure import INPUTS
from witcap.progress import notes
from witcap.text.language import looks_english


@click.command(epilog='Example: witcap rank photo.jpg captions.txt --title "Eileen Collins"')
@click.argument("image")
@click.argument("captions")
@options.context
@click.option("--top", type=options.POSITIVE, metavar="N", help="Print only the best N.")
@options.as_json
@options.without(INPUTS)
@options.rank_models
def rank(
    image: str,
    captions: str,
    text: str,
    context_file: Path | None,
    title: str,
    section: str,
    top: int | None,
    as_json: bool,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Rank the lines of CAPTIONS (or - for standard input) as captions for IMAGE.

    Each gets a score and the probability that it is the image's own caption.
    """
    from witcap.sources.caption_list import read_candidates

    given = options.read_context(text, context_file, title, section)
    lines = read_candidates(captions)
    figure = loading.checked_figure(image, given, models["offline"], without)
    result = loading.load_ranker(**models).rank_figure(figure, lines, without=without)
    if not looks_english(" ".join(line.text for line in result.ranking[:20])):
        notes.warning("The captions aren't English. The models are, and give no verdict on fit.")
    result = replace(result, ranking=result.ranking[:top])
    if as_json:
        terminal.show_json(asdict(result))
    else:
        for line in result.ranking:
            chance = "-" if line.probability is None else f"{line.probability:.0%}"
            terminal.show(f"{line.score:7.3f} {chance:>5}  {line.text}")
    if result.fits is False:
        notes.warning("No candidate fits this image well.")
