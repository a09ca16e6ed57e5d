"""`Ranker`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from witcap.api.display import Ranking, Results
from witcap.api.inputs import AnyContext, AnyImage, as_list, caption_of, figure_of, image_of
from witcap.api.rows import run_all
from witcap.batch import jobs
from witcap.figure import listed
from witcap.progress import batched, track
from witcap.rank.ranker import FigureRanker


class Ranker(FigureRanker):
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def rank(
        self,
        image: AnyImage,
        captions: Sequence[str],
        context: AnyContext = None,
        *,
        without: Collection[str] = (),
    ) -> Ranking:
        """Every caption, best first."""
        figure = figure_of(image, context, self.client, without)
        ranking = self.rank_figure(figure, _checked(captions), without=listed(without))
        return Ranking.of(ranking, figure)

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
    ) -> Results[Ranking]:
        """The same captions for each image of a list, a DataFrame or `Sources`."""
        job = jobs.ranking(self, _checked(captions), top, without)
        return run_all(job, Ranking, rows, contexts, columns, self.client, without, progress)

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


def _checked(captions: Sequence[str]) -> list[str]:
    return [caption_of(text, f"caption {n}") for n, text in enumerate(as_list(captions), 1)]
