"""Ranking captions that people wrote, for one image."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from witcap.api import display
from witcap.api.inputs import AnyContext, AnyImage, Batch, as_list, caption_of, figure_of, image_of
from witcap.api.rows import pace_for
from witcap.batching import alone
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, Figure, listed
from witcap.frozen.devices import find_device
from witcap.progress import batched, track
from witcap.rank.matcher import Matcher
from witcap.sources.caption_list import CaptionLine
from witcap.text.language import is_english, looks_english
from witcap.wiki.client.cached import Client

# When even the best candidate is less likely than this to be the image's own, none fits.
NO_FIT_BELOW = 0.1
_CAPTIONS_AT_ONCE = 96
_LINES_SHOWN = 10


@dataclass(frozen=True)
class Ranked:
    text: str
    score: float
    line: int
    probability: float | None  # that this is the image's own caption; None if it can't be told


@dataclass(frozen=True)
class Ranking(display.Shown):
    image: str
    ranking: list[Ranked]
    fits: bool | None  # whether any candidate does

    def cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for number, line in enumerate(self.ranking, 1):
            cells[f"match_{number}"] = line.text
            cells[f"score_{number}"] = line.score
            cells[f"probability_{number}"] = line.probability
        return cells | {"fits": self.fits}

    def _body(self) -> str:
        def item(line: Ranked) -> str:
            chance = "" if line.probability is None else f", {line.probability:.0%}"
            return f"{escape(line.text)} <small>{line.score:.3f}{chance}</small>"

        more = len(self.ranking) - _LINES_SHOWN
        said = [f"{more} more"] * (more > 0) + ["No candidate fits."] * (self.fits is False)
        return display.numbered(map(item, self.ranking[:_LINES_SHOWN])) + display.remarks(said)


class Ranker:
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def __init__(
        self,
        embedder: str | Path | None = None,
        reranker: str | Path = "matcher",
        *,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        self.matcher = Matcher.load(reranker, embedder, find_device(device))
        self.embedder = self.matcher.embedder
        self.pace = pace_for(self.embedder.device.type)

    def rank(
        self,
        image: AnyImage,
        captions: Sequence[str | CaptionLine],
        context: AnyContext = None,
        *,
        without: Collection[str] = (),
    ) -> Ranking:
        """Every caption, best first."""
        figure = figure_of(image, context, self.client, listed(without))
        return self.rank_figure(figure, captions, without=without)

    def rank_all(
        self,
        rows: Any,
        captions: Sequence[str],
        contexts: Any = None,
        *,
        top: int | None = None,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> display.Results[Ranking]:
        """The same captions for each image of a list, a DataFrame or `Sources`."""
        lines = _lines(captions)

        def best(figure: Figure) -> Ranking:
            whole = self.rank_figure(figure, lines, without=without)
            return replace(whole, ranking=whole.ranking[:top]).showing(figure.image)

        batch = Batch(rows, contexts, columns, self.client, listed(without))
        return batch.run(best, "Ranking", progress, self.pace)

    def image_vectors(self, images: Any) -> np.ndarray:
        """(images, width), of unit length. Their products with `text_vectors` are cosines."""
        batches = batched(track(as_list(images), "Embedding images"), 32)
        files = ([self.client.images.load(image_of(image)) for image in batch] for batch in batches)
        vectors = [self.embedder.images([]), *map(self.embedder.images, files)]
        return self._directions(np.concatenate(vectors))

    def text_vectors(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width), of unit length."""
        checked = [caption_of(text, f"text {n}") for n, text in enumerate(as_list(texts), 1)]
        vectors = self.caption_vectors(checked) if checked else self.embedder.captions([])
        return self._directions(vectors)

    def _directions(self, vectors: np.ndarray) -> np.ndarray:
        """Heads add one value, with which a generic caption's scores are lowered."""
        return np.ascontiguousarray(vectors[:, :-1]) if self.embedder.backbone else vectors

    def rank_figure(
        self,
        figure: Figure,
        captions: Sequence[str | CaptionLine],
        *,
        without: Collection[str] = (),
    ) -> Ranking:
        lines, without = _lines(captions), listed(without)
        texts = [line.plain for line in lines]
        image_scores = np.zeros(len(lines), np.float32)
        if "image" not in without:
            (vector,) = self.embedder.images([self.client.images.load(figure.image)])
            image_scores = self.caption_vectors(texts) @ vector
        scores = self.matcher.scores(image_scores, self.context_of(figure, without), texts)
        return self.ranking(figure, lines, scores, len(set(texts)), without)

    def judges(self, figure: Figure, best: Sequence[str]) -> bool:
        """A backbone that knows English alone gives scores in other languages, but no verdict."""
        if self.embedder.is_multilingual:
            return True
        return is_english(figure) and looks_english(" ".join(best[:20]))

    def caption_vectors(self, texts: Sequence[str]) -> np.ndarray:
        texts = listed(texts)
        if len(texts) <= _CAPTIONS_AT_ONCE:
            return self.embedder.captions(texts)
        # The other rows of a batch will find them cached.
        batches = batched(track(texts, "Embedding captions"), _CAPTIONS_AT_ONCE)
        return alone(lambda: np.concatenate([self.embedder.captions(b) for b in batches]))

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
        return Ranking(figure.image_name, ranked, fits).showing(figure.image)


def _lines(captions: Sequence[str | CaptionLine]) -> list[CaptionLine]:
    lines = [
        text if isinstance(text, CaptionLine) else CaptionLine(caption_of(text, f"caption {n}"), n)
        for n, text in enumerate(as_list(captions), 1)
    ]
    if not lines:
        raise UsageError("there are no captions to rank; give a list of at least one")
    return lines
