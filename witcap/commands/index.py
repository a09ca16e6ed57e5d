"""`witcap index`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.commands import loading, options, terminal
from witcap.commands.caption import show_neighbours
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context
from witcap.index.manifest import DEFAULT_MEMORY, Manifest, default_folder, is_index
from witcap.progress import notes
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint

if TYPE_CHECKING:
    from witcap.sources.read import Sources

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
    options.row_choice,
    options.table,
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
    language: str,
    limit: int | None,
    table: options.Table,
    offline: bool,
    **how: Any,
) -> None:
    """Index the captions of each SOURCE, replacing the old index once the new one is whole.

    With no SOURCE it takes the corpus files in ./data, or else the starter sample, and replaces
    no index that was built from anything else.
    """
    from witcap.index import starter
    from witcap.sources.formats import corpus_files
    from witcap.sources.read import Sources

    Checkpoint.find(embedder, "embedder")
    found, folder = corpus_files(Path("data")), default_folder(index)
    chosen = names or found or [starter.starter_dump()]
    if not names and is_index(folder):
        _require_same_sources(
            folder, chosen if folder == Path("index") or not found else [], how["images"]
        )
    if not names and not found:
        notes.info(
            "./data has no corpus files, so this indexes the starter sample. %s", starter.LARGER
        )
    elif not names:
        notes.info(
            "Indexing the corpus files in ./data: %s", ", ".join(Path(n).name for n in chosen)
        )
    sources = Sources(chosen, language, limit=limit, offline=offline, **table)
    sources.rows()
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
    language: str,
    limit: int | None,
    table: options.Table,
    offline: bool,
    **how: Any,
) -> None:
    """Add the captions of each SOURCE that the index lacks."""
    from witcap.sources.read import Sources

    folder = default_folder(index)
    Manifest.read(folder)
    sources = Sources(names, language, limit=limit, offline=offline, **table)
    sources.rows()
    from witcap.index.build import add_to_index

    _report(folder, add_to_index(sources, folder, embedder, **how), sources)


@index.command(epilog="Example: witcap index info --json")
@options.index
@options.as_json
def info(index: Path | None, as_json: bool) -> None:
    """Say what the index holds and what built it."""
    from witcap.index.starter import find_index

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
    from witcap.index.starter import find_index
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


def _require_same_sources(folder: Path, chosen: Sequence[str | Path], with_images: bool) -> None:
    with suppress(WitcapError):
        old = Manifest.read(folder)
        if {*old.sources} <= {Path(name).name for name in chosen} and with_images >= bool(
            old.images
        ):
            return
    raise UsageError(
        f"{folder}: it holds an index that this would replace with other captions; "
        "name the SOURCE to build it from, or give --index a new folder"
    )


def _report(folder: Path, manifest: Manifest, sources: "Sources") -> None:
    images = f" and {manifest.images} images" if manifest.images else ""
    terminal.finish(f"{folder} holds {manifest.captions} captions{images}.", sources.failures)
