"""`witcap rank`."""

import sys
from dataclasses import asdict, replace
from typing import Any

import click

from witcap.commands import loading, options, terminal
from witcap.figure import INPUTS, Context
from witcap.progress import notes
from witcap.sources.caption_list import read_candidates
from witcap.sources.read import Sources


@click.command(epilog='Example: witcap rank photo.jpg captions.txt --title "Eileen Collins"')
@click.argument("image")
@click.argument("captions")
@options.context
@click.option("--top", type=options.POSITIVE, metavar="N", help="Print only the best N.")
@options.as_json
@options.table
@options.without(INPUTS)
@options.rank_models
def rank(
    image: str,
    captions: str,
    given: Context,
    top: int | None,
    as_json: bool,
    table: options.Table,
    without: tuple[str, ...],
    **models: Any,
) -> None:
    """Rank the lines of CAPTIONS (or - for standard input) as captions for IMAGE.

    Each gets a score and the probability that it is the image's own caption.
    """
    lines = read_candidates(captions, Sources([], **table).choices)
    figure = loading.checked_figure(image, given, models["offline"], without)
    ranker = loading.load_ranker(**models)
    result = ranker.rank_figure(figure, lines, without=without)
    if not ranker.judges(figure, [line.text for line in result.ranking]):
        notes.warning("This isn't English. The embedder is, and gives no verdict on fit.")
    result = replace(result, ranking=result.ranking[:top])
    if as_json:
        terminal.show_json(asdict(result))
    else:
        if is_terminal := sys.stdout.isatty():  # a pipe gets one line for each caption
            terminal.show(f"{'Score':>6} {'Chance':>6}  Caption")
        for line in result.ranking:
            chance = "-" if line.probability is None else f"{line.probability:.0%}"
            terminal.show(f"{line.score:7.3f} {chance:>5}  {line.text}")
        if is_terminal and result.none_of_these is not None:
            terminal.show(f"{result.none_of_these:13.0%}  (none of these)")
    if result.fits is False:
        notes.warning("No candidate fits this image well.")
