"""Checking a command's inputs first, and only then importing torch and loading models."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from witcap.commands.options import Table
from witcap.errors import ModelError, WitcapError
from witcap.figure import Context, Figure
from witcap.frozen.catalogue import ENTAILMENT, REVISIONS, VLM
from witcap.frozen.hub import ModelFiles, download
from witcap.generate.vlm.names import SMALL, check_name, is_chat
from witcap.index.manifest import Manifest, chosen_folder
from witcap.progress import notes
from witcap.sources.read import Sources
from witcap.store.checkpoint import SHIPPED_CHECKER, Checkpoint

if TYPE_CHECKING:
    from witcap.api.captioner import Captioner, Describer
    from witcap.api.checker import Checker
    from witcap.api.ranker import Ranker
    from witcap.review.links import Link


def checked_figure(
    image: str,
    given: Context,
    offline: bool,
    without: Collection[str] = (),
    with_uses: bool = False,
) -> Figure:
    """The figure that IMAGE names, holding its bytes, which are known to decode."""
    from witcap.wiki.client.cached import Client
    from witcap.wiki.read.links import figure_for

    client = Client(offline)
    figure = figure_for(image, given, client, without, with_uses)
    if "image" in without or not figure.image:
        return figure
    file = client.images.load(figure.image)
    file.picture()
    return replace(figure, image=replace(figure.image, data=file.data))


def link_of(figure: Figure, offline: bool) -> "Link":
    from witcap.review.links import Link
    from witcap.wiki.client.cached import Client

    link = Link.of(figure, Client(offline))
    for note in link.notes:
        notes.warning("%s", note)
    return link


def checked_sources(names: Sequence[str | Path], table: Table) -> Sources:
    (sources := Sources(names, **table)).rows()  # refuses a missing or unknown file
    return sources


def checked_rows(names: str | Sequence[str], table: Table) -> Sources:
    return checked_sources(names, {"language": "all", "split": "test"} | table)


def count_rows(sources: Sources) -> int:
    """Read a source through once, so that a fault in the file shows before any work is done."""
    if not (total := sum(1 for _ in sources.rows(with_pixels=False))):
        raise WitcapError(f"{sources}: there are no rows; check the file")
    return total


def load_captioner(
    index: Path | None,
    generators: Sequence[str],
    reranker: str,
    embedder: str | None,
    entailment: str,
    critic: str,
    offline: bool,
    device: str,
    without: Collection[str] = (),
) -> "Captioner":
    generators = generators[:1] if "rerank" in without else generators
    used = [Checkpoint.find(name, "generator") for name in generators if not is_chat(name)]
    for name in filter(is_chat, generators):
        check_name(name)
    Checkpoint.find(reranker, "reranker")
    Checkpoint.find(critic, "critic")
    if folder := chosen_folder(index):
        Manifest.read(folder).require_embedder(folder, embedder)
    _download(used, generators, entailment, without)
    from witcap.api.captioner import Captioner
    from witcap.wiki.client.cached import Client

    return Captioner(
        index, generators, reranker, embedder=embedder, entailment=entailment, critic=critic,
        device=device, client=Client(offline),
    )  # fmt: skip


def load_describer(
    generators: Sequence[str],
    embedder: str,
    entailment: str,
    index: Path | None,
    offline: bool,
    device: str,
    without: Collection[str] = (),
) -> "Describer":
    for name in generators:
        check_name(name)
    _download([Checkpoint.find(embedder, "embedder")], generators, entailment, without)
    from witcap.api.captioner import Describer
    from witcap.wiki.client.cached import Client

    return Describer(
        generators,
        embedder,
        index=index,
        entailment=entailment,
        device=device,
        client=Client(offline),
    )


def load_ranker(embedder: str | None, reranker: str, offline: bool, device: str) -> "Ranker":
    Checkpoint.find(reranker, "matcher")
    if embedder:
        Checkpoint.find(embedder, "embedder")
    elif reranker == "matcher":
        from witcap.frozen.minilm_pieces import load_ahead

        load_ahead()
    from witcap.api.ranker import Ranker
    from witcap.wiki.client.cached import Client

    return Ranker(embedder, reranker, device=device, client=Client(offline))


def load_checker(embedder: str, entailment: str, offline: bool, device: str) -> "Checker":
    from witcap.api.checker import Checker
    from witcap.wiki.client.cached import Client

    return Checker(embedder, entailment, device=device, client=Client(offline))


def _download(
    used: Sequence[Checkpoint], generators: Sequence[str], entailment: str, without: Collection[str]
) -> None:
    """Together, so that one note gives the whole size. Any other model comes when it is needed."""
    parts = ["text_encoder", *["backbone", "image_encoder"] * ("image" not in without)]
    revisions = [(one.settings.get(part) or {}).get("revision") for one in used for part in parts]
    names = [name for name, revision in REVISIONS.items() if revision in revisions]
    names += [ENTAILMENT] * (entailment == SHIPPED_CHECKER and "entailment" not in without)
    with suppress(ModelError):  # it is raised again by a model that can't be done without
        download(map(ModelFiles.find, names + [VLM] * (SMALL in generators)))
