"""Ranking captions that people wrote, for one image."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.frozen.devices import find_device
from witcap.progress import batched, track
from witcap.rank.matcher import Matcher
from witcap.sources.caption_list import CaptionLine
from witcap.text.language import is_english, looks_english
from witcap.wiki.links import figure_for
from witcap.wiki.loader import ImageLoader

# When even the best candidate is less likely than this to be the image's own, none fits.
NO_FIT_BELOW = 0.1


@dataclass(frozen=True)
class Ranked:
    text: str
    score: float
    line: int
    probability: float | None  # that this is the image's own caption; None if it can't be told


@dataclass(frozen=True)
class Ranking:
    image: str
    ranking: list[Ranked]
    fits: bool | None  # whether any candidate does


class Ranker:
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def __init__(
        self,
        embedder: str | Path | None = None,
        reranker: str | Path = "matcher",
        *,
        device: str = "auto",
        loader: ImageLoader | None = None,
    ) -> None:
        self.loader = loader or ImageLoader()
        self.matcher = Matcher.load(reranker, embedder, find_device(device))
        self.embedder = self.matcher.embedder

    def rank(
        self,
        image: str | Path | ImageRef,
        captions: Sequence[str | CaptionLine],
        context: Context | None = None,
        *,
        without: Collection[str] = (),
    ) -> Ranking:
        """Every caption, best first."""
        figure = figure_for(image, context or Context(), self.loader, without)
        return self.rank_figure(figure, captions, without=without)

    def rank_figure(
        self,
        figure: Figure,
        captions: Sequence[str | CaptionLine],
        *,
        without: Collection[str] = (),
    ) -> Ranking:
        lines = [CaptionLine(c, n) if isinstance(c, str) else c for n, c in enumerate(captions, 1)]
        if not lines or isinstance(captions, str):
            raise UsageError("there are no captions to rank; give a list of at least one")
        texts = [line.plain for line in lines]
        image_scores = np.zeros(len(lines), np.float32)
        if "image" not in without:
            (vector,) = self.embedder.images([self.loader.load(figure.image)])
            image_scores = self.caption_vectors(texts) @ vector
        scores = self.matcher.scores(image_scores, self.context_of(figure, without), texts)
        return self.ranking(figure, lines, scores, len(set(texts)), without)

    def judges(self, figure: Figure, best: Sequence[str]) -> bool:
        """A backbone that knows English alone gives scores in other languages, but no verdict."""
        if self.embedder.is_multilingual:
            return True
        return is_english(figure) and looks_english(" ".join(best[:20]))

    def caption_vectors(self, texts: Sequence[str]) -> np.ndarray:
        batches = batched(track(texts, "Embedding captions"), 96)
        return np.concatenate([self.embedder.captions(batch) for batch in batches])

    def context_of(self, figure: Figure, without: Collection[str]) -> Context:
        name = figure.image_name or "the row"
        figure.context.check_size(name)
        context = figure.context.without(without)
        if "image" in without and not self.matcher.reads(context):
            raise WitcapError(
                f"{name}: without the image there is nothing to rank by; give context"
            )
        return context

    def ranking(
        self,
        figure: Figure,
        lines: Sequence[CaptionLine],
        scores: np.ndarray,
        candidates: int,
        without: Collection[str],
    ) -> Ranking:
        """Sort scored lines, which may be a shortlist from a pool of `candidates`."""
        order = np.argsort(-scores, kind="stable").tolist()
        context = figure.context.without(without)
        chances = None
        if "image" not in without and self.judges(figure, [lines[n].text for n in order]):
            chances = self.matcher.probabilities(scores, context, candidates)
        ranked = [
            Ranked(
                lines[number].text,
                round(float(scores[number]), 4),
                lines[number].line,
                None if chances is None else round(float(chances[number]), 4),
            )
            for number in order
        ]
        fits = None if chances is None else bool(chances.max() >= NO_FIT_BELOW)
        return Ranking(figure.image_name, ranked, fits)
