"""`witcap data`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from witcap.commands import loading, options, terminal
from witcap.errors import WitcapError
from witcap.progress import notes, track
from witcap.sources.kaggle import pixels_of
from witcap.sources.read import Sources

if TYPE_CHECKING:
    from witcap.corpus.figures import Corpus

_corpus = click.option(
    "--corpus", type=options.PATH, metavar="DB", default="data/corpus.db", help="The corpus."
)


@click.group(epilog="Example: witcap data download wit:1percent --limit 20000")
def data() -> None:
    """Gather figures into a corpus, and download their images."""


@data.command("import", epilog="Example: witcap data import wit_v1.val.all-00000-of-00005.tsv.gz")
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@_corpus
@options.rows
@options.offline
def import_(names: tuple[str, ...], corpus: Path, table: options.Table, offline: bool) -> None:
    """Store each SOURCE's figures. Those already there are skipped."""
    from witcap.corpus.figures import Corpus

    sources = loading.checked_sources(names, table)
    with Corpus.writing(corpus) as opened:
        summary = _import(opened, sources)
    terminal.finish(summary, sources.failures)


@data.command(epilog="Example: witcap data download wit:val --limit 1000 --corpus data/val.db")
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@_corpus
@options.rows
@click.option("--retry-failed", is_flag=True, help="Also try the images that failed for good.")
def download(
    names: tuple[str, ...], corpus: Path, table: options.Table, retry_failed: bool
) -> None:
    """Import each SOURCE, then download the corpus's images within Wikimedia's limits.

    The same command resumes. Set WITCAP_CONTACT to your e-mail address, as Wikimedia asks.
    """
    from witcap.corpus.download import download_images
    from witcap.corpus.figures import Corpus

    if not names:
        Corpus.open(corpus)
    sources = loading.checked_sources(names, table)
    with Corpus.writing(corpus) as opened:
        if names:
            notes.info("%s", _import(opened, sources))
        download_images(opened, sources.failures, retry_failed, None if names else sources.limit)
        states = opened.info().downloads
    counts = ", ".join(f"{count} {state}" for state, count in states.items()) or "none to download"
    advice = (
        " `witcap data info --failures` gives the causes."
        if states.keys() - {"done", "pending"}
        else ""
    )
    terminal.finish(f"Images: {counts}.{advice}", sources.failures)


@data.command(epilog="Example: witcap data info --corpus data/val.db")
@_corpus
@click.option("--failures", is_flag=True, help="List the images that failed, with the causes.")
@options.as_json
def info(corpus: Path, failures: bool, as_json: bool) -> None:
    """Count a corpus's figures, languages and downloads."""
    from witcap.corpus.figures import Corpus

    opened = Corpus.open(corpus)
    if not failures:
        (terminal.show_json if as_json else terminal.show_facts)(asdict(opened.info()))
    elif as_json:
        terminal.show_json({"failures": [asdict(failure) for failure in opened.failed_downloads()]})
    else:
        for failure in opened.failed_downloads():
            terminal.show(f"{failure.state:6}  {failure.error}")


def _import(corpus: "Corpus", sources: Sources) -> str:
    counts = corpus.add(track(sources.figures(with_pixels=False), "Importing"))
    if files := sources.pixel_files():
        corpus.add_pixels(pixels_of(corpus.without_pixels(), files, sources.choices))
    if not counts.read and not sources.failures.count:
        raise WitcapError(
            f"{sources}: there are no rows in language {sources.language}; try --language all"
        )
    return f"Added {counts.new} of {counts.read} figures to {corpus.path}."
