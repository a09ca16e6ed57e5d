"""Suggesting captions: generate widely, retrieve neighbours, rerank."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from witcap.api.pool import CANDIDATES, CANDIDATES_PER_CAPTION, Pool
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.frozen.devices import find_device
from witcap.generate.load import load_generator
from witcap.images.file import ImageFile
from witcap.index.search import Index, Neighbour
from witcap.index.starter import find_index
from witcap.rank import signals
from witcap.rank.reranker import Reranker
from witcap.store.checkpoint import SHIPPED_GENERATORS, Checkpoint
from witcap.text import rules
from witcap.wiki.links import figure_for
from witcap.wiki.loader import ImageLoader

NEIGHBOURS = 5


@dataclass(frozen=True)
class Caption:
    text: str
    score: float
    generator: str
    unsupported: list[str]  # names and numbers that the figure's context doesn't contain
    signals: dict[str, float]  # these add up to the score


@dataclass(frozen=True)
class Suggestions:
    image: str
    captions: list[Caption]
    neighbours: list[Neighbour]


class Captioner:
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def __init__(
        self,
        index: str | Path | None = None,
        generators: Sequence[str | Path] = SHIPPED_GENERATORS,
        reranker: str | Path = "reranker",
        *,
        embedder: str | Path | None = None,
        device: str = "auto",
        loader: ImageLoader | None = None,
    ) -> None:
        self.loader = loader or ImageLoader()
        checkpoints = [Checkpoint.find(name, "generator") for name in generators]
        ranker, where = Checkpoint.find(reranker, "reranker"), find_device(device)
        self.generators = [load_generator(checkpoint, where) for checkpoint in checkpoints]
        self.reranker = Reranker.load(ranker, where)
        self.digests = [checkpoint.digest() for checkpoint in (*checkpoints, ranker)]
        self._open_index = lambda: Index(find_index(index, device), device, embedder)

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    def caption(
        self,
        image: str | Path | ImageRef | None,
        context: Context | None = None,
        *,
        count: int = 5,
        without: Collection[str] = (),
    ) -> Suggestions:
        """Captions for a path or URL, best first."""
        figure = figure_for(image, context or Context(), self.loader)
        return self.caption_figure(figure, count=count, without=without)

    def caption_figure(
        self,
        figure: Figure,
        *,
        count: int = 5,
        without: Collection[str] = (),
        references: Collection[str] = (),
    ) -> Suggestions:
        """The same for a row of a source.

        No model reads the figure's own caption. Nor is it retrieved, or any of its article's, or
        `references`, which are others that the result will be scored against.
        """
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one caption")
        name = figure.image_name or "the row"
        figure.context.check_size(name)
        context = figure.context.without(without)
        image = None if "image" in without else self.loader.load(figure.image)
        neighbours = []
        if image and "retrieval" not in without:
            own = [figure.caption, *references]
            neighbours = self.index.neighbours(image, NEIGHBOURS, figure.context.page_title, own)
        with rules.using(self.reranker.settings.text_rules):
            captions = self._best(context, image, neighbours, count, "rerank" not in without)
        if not captions:
            raise WitcapError(f"{name}: the generator wrote nothing usable; give it more context")
        return Suggestions(figure.image_name, captions, neighbours)

    def _best(
        self,
        context: Context,
        image: ImageFile | None,
        neighbours: list[Neighbour],
        count: int,
        reranks: bool,
    ) -> list[Caption]:
        generators = self.generators if reranks else self.generators[:1]
        size = max(CANDIDATES, CANDIDATES_PER_CAPTION * count)
        pool = Pool.of(generators, context, image, neighbours, size)
        if not pool.candidates:
            return []

        def caption(number: int, score: float, parts: dict[str, float]) -> Caption:
            text, generator = pool.candidates[number].text, pool.candidates[number].generator
            return Caption(text, score, generator, pool.support.unsupported(text), parts)

        if not reranks:
            scores = [round(candidate.per_token, 4) for candidate in pool.candidates[:count]]
            return [caption(n, score, {"likelihood": score}) for n, score in enumerate(scores)]
        situation = signals.situation(context)
        ranked = self.reranker.rerank(pool.texts, pool.signals, situation, image, count)
        return [caption(scored.number, scored.score, scored.parts) for scored in ranked]
