"""`witcap search`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from witcap.commands import batches, options, terminal
from witcap.errors import UsageError, WitcapError
from witcap.figure import BadRow, Figure, ImageRef, is_url
from witcap.index.manifest import Manifest, chosen_folder, default_folder, no_images
from witcap.sources.choices import Choices
from witcap.sources.listing import IMAGE_SUFFIXES, by_kind, list_folder
from witcap.sources.read import Failures
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint


@click.command(epilog='Example: witcap search "an astronaut in an orange suit" ~/Pictures')
@click.argument("text")
@click.argument("places", metavar="[IMAGE_OR_FOLDER]...", nargs=-1)
@click.option("--top", type=options.POSITIVE, metavar="N", default=10, help="How many images.")
@options.as_json
@options.index
@options.model(
    "--embedder", None, "For files, the embedder to use; for an index, the one to expect."
)
@options.offline
@options.device
def search(
    text: str,
    places: tuple[str, ...],
    top: int,
    as_json: bool,
    index: Path | None,
    embedder: str | None,
    offline: bool,
    device: str,
) -> None:
    """Find the best images for TEXT, among files and folders or else in the index."""
    options.require_text("TEXT", text)
    if not text.strip():
        raise UsageError("TEXT is empty; say what to look for")
    failures = Failures()
    found: list[Any] = []
    if places:
        images = _images_in(places)
        checkpoint = Checkpoint.find(embedder or SHIPPED_EMBEDDER, "embedder")
        from witcap.batch.jobs import searching
        from witcap.embed.embedder import Embedder
        from witcap.frozen.devices import find_device
        from witcap.wiki.client.cached import Client

        job = searching(
            text, Embedder.load(checkpoint, find_device(device)), Client(offline).images
        )
        done = batches.counted(
            job, (Figure(image) for image in images), len(images), failures, None
        )
        found = [image for image in done if not isinstance(image, BadRow)]
        found = sorted(found, key=lambda image: -image.score)[:top]
    else:
        folder = chosen_folder(index)
        if not folder or not Manifest.read(folder).images:
            raise no_images(default_folder(index))
        from witcap.index.search import Index

        found = Index(folder, device, embedder).images(text, top)
    if as_json:
        terminal.show_json({"text": text, "ranking": [asdict(image) for image in found]})
    else:
        for image in found:
            terminal.show(f"{image.score:7.3f}  {image.image}")
    terminal.finish("", failures)


def _images_in(places: tuple[str, ...]) -> list[ImageRef]:
    names: list[str] = []
    for place in places:
        if not is_url(place) and not Path(place).exists():
            raise WitcapError(f"{place}: there is no such file or folder; check the path")
        if is_url(place) or not Path(place).is_dir():
            names.append(place)
            continue
        listing = list_folder(Path(place))
        names += (str(path) for path in listing.files if path.suffix.lower() in IMAGE_SUFFIXES)
        others = (path for path in listing.files if path.suffix.lower() not in IMAGE_SUFFIXES)
        Choices().left_out(place, listing.passed_over + by_kind(others))
    if not names:
        raise WitcapError(f"{', '.join(places)}: there are no images here; check the path")
    once = {name if is_url(name) else str(Path(name).resolve()): name for name in reversed(names)}
    return [ImageRef(name, name) for name in sorted(once.values())]
