"""`witcap index`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from witcap.commands import loading, options, terminal
from witcap.commands.caption import show_neighbours
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context
from witcap.index.manifest import DEFAULT_MEMORY, Manifest, default_folder, is_index
from witcap.index.starter import LARGER, find_index, starter_dump
from witcap.progress import notes
from witcap.sources.formats import corpus_files
from witcap.sources.read import Sources
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint

_UNITS = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def _size(text: str) -> int:
    number = text.lower().rstrip("ib ")
    unit = _UNITS.get(number[-1:])
    try:
        size = int(float(number[:-1] if unit else number) * (unit or _UNITS["g"]))
    except (ValueError, OverflowError):
        size = 0
    if size <= 0:
        raise ValueError(f"{text!r} isn't a size such as 500MB or 8GB.")
    return size


_writing = options.together(
    options.index,
    click.option("--images", is_flag=True, help="Index the images too, for `witcap search`."),
    click.option(
        "--memory",
        type=_size,
        metavar="SIZE",
        default=f"{DEFAULT_MEMORY // 10**9}GB",
        help="The most that the captions' vectors may take.",
    ),
    click.option(
        "--ray",
        is_flag=False,
        flag_value="auto",
        metavar="[ADDRESS]",
        help="Embed on a Ray cluster: the running one, HOST:PORT, or `local` to start one.",
    ),
    options.rows,
    options.offline,
    options.device,
)


@click.group(epilog="Example: witcap index build wit:1percent")
def index() -> None:
    """Build and inspect the index of real Wikipedia captions."""


@index.command(epilog="Example: witcap index build captions.tsv --index my-index")
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@options.model("--embedder", SHIPPED_EMBEDDER)
@_writing
def build(
    names: tuple[str, ...],
    embedder: str,
    index: Path | None,
    table: options.Table,
    offline: bool,
    **how: Any,
) -> None:
    """Index the captions of each SOURCE, replacing the old index once the new one is whole.

    With no SOURCE it takes the corpus files in ./data, or else the starter sample, and replaces
    no index that was built from anything else.
    """
    Checkpoint.find(embedder, "embedder")
    folder = default_folder(index)
    sources = loading.checked_sources(names or _default_sources(folder, how["images"]), table)
    from witcap.index.build import build_index

    _report(folder, build_index(sources, folder, embedder, **how), sources)


@index.command(epilog="Example: witcap index add more-captions.txt")
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@options.index_embedder
@_writing
def add(
    names: tuple[str, ...],
    embedder: str | None,
    index: Path | None,
    table: options.Table,
    offline: bool,
    **how: Any,
) -> None:
    """Add the captions of each SOURCE that the index lacks."""
    folder = default_folder(index)
    Manifest.read(folder)
    sources = loading.checked_sources(names, table)
    from witcap.index.build import add_to_index

    _report(folder, add_to_index(sources, folder, embedder, **how), sources)


@index.command(epilog="Example: witcap index info --json")
@options.index
@options.as_json
def info(index: Path | None, as_json: bool) -> None:
    """Say what the index holds and what built it."""
    folder = find_index(index)
    facts = {"index": str(folder), **asdict(Manifest.read(folder))}
    del facts["fingerprints"]
    (terminal.show_json if as_json else terminal.show_facts)(facts)


@index.command(epilog="Example: witcap index query photo.jpg --top 10")
@click.argument("image")
@click.option(
    "--top", "-n", type=options.POSITIVE, metavar="N", default=5, help="How many captions."
)
@options.as_json
@options.index
@options.index_embedder
@options.offline
@options.device
def query(
    image: str,
    top: int,
    as_json: bool,
    index: Path | None,
    embedder: str | None,
    offline: bool,
    device: str,
) -> None:
    """Print the indexed captions nearest to IMAGE."""
    from witcap.wiki.client.cached import Client

    figure = loading.checked_figure(image, Context(), offline)
    folder = find_index(index, device)
    Manifest.read(folder)
    from witcap.index.search import Index

    neighbours = Index(folder, device, embedder).neighbours(Client().images.load(figure.image), top)
    if as_json:
        terminal.show_json({"image": image, "neighbours": [asdict(n) for n in neighbours]})
    else:
        show_neighbours(neighbours)


def _default_sources(folder: Path, with_images: bool) -> list[Path]:
    found = corpus_files(Path("data"))
    chosen = found or [starter_dump()]
    # A manifest has its sources' names alone, and only ./index is known to go with ./data.
    same = [] if found and folder != Path("index") else [path.name for path in chosen]
    if is_index(folder) and not _holds_only(folder, same, with_images):
        raise UsageError(
            f"{folder}: it holds an index that this would replace with other captions; "
            "name the SOURCE to build it from, or give --index a new folder"
        )
    if found:
        notes.info("Indexing the corpus files in ./data: %s", ", ".join(p.name for p in found))
    else:
        notes.info("./data has no corpus files, so this indexes the starter sample. %s", LARGER)
    return chosen


def _holds_only(folder: Path, names: list[str], images: bool) -> bool:
    try:
        manifest = Manifest.read(folder)
    except WitcapError:  # it is damaged or newer, and may hold anything
        return False
    return {*manifest.sources} <= {*names} and (images or not manifest.images)


def _report(folder: Path, manifest: Manifest, sources: Sources) -> None:
    images = f" and {manifest.images} images" if manifest.images else ""
    terminal.finish(f"{folder} holds {manifest.captions} captions{images}.", sources.failures)
