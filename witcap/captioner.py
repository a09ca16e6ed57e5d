"""Suggesting captions: generate widely, retrieve neighbours, rerank."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from witcap.checkpoint import Checkpoint
from witcap.embed.devices import find_device
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.generate.interface import Candidate, Generator
from witcap.generate.load import load_generator
from witcap.generate.wording import distinct, without_echoes
from witcap.images.loader import ImageFile, ImageLoader
from witcap.index.search import Index, Neighbour
from witcap.index.starter import find_index
from witcap.names import Support
from witcap.presets import SHIPPED_GENERATORS
from witcap.rank import signals
from witcap.rank.reranker import Reranker
from witcap.sources.links import figure_for

CANDIDATES = 32
NEIGHBOURS = 5
_CANDIDATES_PER_CAPTION = 3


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


@dataclass(frozen=True)
class Pool:
    """Every generator's candidates for one figure, with their signals."""

    candidates: list[Candidate]
    _measure: Callable[[], np.ndarray]
    support: Support

    @classmethod
    def of(
        cls,
        generators: Sequence[Generator],
        context: Context,
        image: ImageFile | None,
        neighbours: Sequence[Neighbour],
        size: int = CANDIDATES,
    ) -> "Pool":
        nearby = [neighbour.text for neighbour in neighbours]
        proposals = [generator.propose(context, image, size, nearby) for generator in generators]
        # Of two with one gist, the later generator's spelling is kept. T5's is the more natural.
        candidates = distinct(c for proposal in reversed(proposals) for c in proposal.candidates)
        if len(clean := without_echoes(candidates, context)) >= size // _CANDIDATES_PER_CAPTION:
            candidates = clean
        support = Support(context, lambda word: any(g.is_common(word) for g in generators))
        texts = [candidate.text for candidate in candidates]
        measure = partial(signals.measure, texts, proposals, context, nearby, support)
        return cls(candidates, measure, support)

    @cached_property
    def signals(self) -> np.ndarray:
        """Each generator reads every candidate for these, so they wait until they are needed."""
        return self._measure()

    @property
    def texts(self) -> list[str]:
        return [candidate.text for candidate in self.candidates]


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
        self.generators = [load_generator(name, find_device(device)) for name in generators]
        self.reranker = Reranker.load(reranker, find_device(device))
        self.digests = [Checkpoint.find(name, "generator").digest() for name in generators]
        self.digests.append(Checkpoint.find(reranker, "reranker").digest())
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
        self, figure: Figure, *, count: int = 5, without: Collection[str] = ()
    ) -> Suggestions:
        """The same for a row of a source. The figure's own caption is never read."""
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one caption")
        name = figure.image_name or "the row"
        figure.context.check_size(name)
        context = figure.context.without(without)
        image = None if "image" in without else self.loader.load(figure.image)
        retrieves = "retrieval" not in without
        neighbours = self.index.neighbours(image, NEIGHBOURS) if image and retrieves else []
        generators = self.generators[:1] if "rerank" in without else self.generators
        size = max(CANDIDATES, _CANDIDATES_PER_CAPTION * count)
        pool = Pool.of(generators, context, image, neighbours, size)
        if not pool.candidates:
            raise WitcapError(f"{name}: the generator wrote nothing usable; give it more context")

        def caption(number: int, score: float, parts: dict[str, float]) -> Caption:
            text, generator = pool.candidates[number].text, pool.candidates[number].generator
            return Caption(text, score, generator, pool.support.unsupported(text), parts)

        if "rerank" in without:
            scores = [round(candidate.per_token, 4) for candidate in pool.candidates[:count]]
            captions = [caption(n, score, {"likelihood": score}) for n, score in enumerate(scores)]
        else:
            situation = signals.situation(context)
            ranked = self.reranker.rerank(pool.texts, pool.signals, situation, image, count)
            captions = [caption(scored.number, scored.score, scored.parts) for scored in ranked]
        return Suggestions(figure.image_name, captions, neighbours)
