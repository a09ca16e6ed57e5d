"""Many images against a large pool of captions: shortlist with FAISS, then rescore.

Memory holds the pool's vectors and one shortlist for each image, never images × captions.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from witcap.figure import BadRow, Figure
from witcap.index import vectors
from witcap.progress import batched, track
from witcap.rank.ranker import FigureRanker
from witcap.rank.ranking import Ranking
from witcap.sources.caption_list import CaptionLine

# The context can lift a caption that the image alone ranks low, so each has a shortlist.
BY_IMAGE, BY_CONTEXT = 64, 32
_CHUNK = 512


class CaptionPool:
    def __init__(self, ranker: FigureRanker, lines: Sequence[CaptionLine]) -> None:
        self.ranker = ranker
        # A caption that stands on several lines is offered once, with its first.
        first = {line.text: line for line in reversed(lines)}
        self.lines = sorted(first.values(), key=lambda line: line.line)
        # Each is built at its first search.
        self._by_image = cache(partial(self._index, ranker.embedder.captions, "Embedding captions"))
        self._by_context = cache(
            partial(self._index, ranker.matcher.caption_vectors, "Reading captions")
        )

    def match(self, figures: Sequence[Figure], top: int, without: Collection[str]) -> list[Ranking]:
        """Each one's rescored shortlist, of at least `top`."""
        if "image" in without:
            return [self._rescored(figure, None, [], top, without) for figure in figures]
        images = self.ranker.figure_vectors(figures)
        found = zip(
            figures, images, self._nearest(self._by_image, max(top, BY_IMAGE), images), strict=True
        )
        return [self._rescored(figure, image, hits, top, without) for figure, image, hits in found]

    def _rescored(
        self,
        figure: Figure,
        image: np.ndarray | None,
        hits: list[int],
        top: int,
        without: Collection[str],
    ) -> Ranking:
        matcher, context = self.ranker.matcher, self.ranker.context_of(figure, without)
        found = set(hits)
        if matcher.reads(context):
            query = matcher.context_query(context)
            found.update(self._nearest(self._by_context, max(top, BY_CONTEXT), query)[0])
        shortlist = sorted(found)
        lines = [self.lines[number] for number in shortlist]
        image_scores = np.zeros(len(lines), np.float32)
        if image is not None:
            captions = self._by_image().reconstruct_batch(shortlist)
            image_scores = np.einsum("cw,w->c", captions, image)
        scores = matcher.scores(image_scores, context, [line.plain for line in lines])
        return self.ranker.ranking(figure, lines, scores, len(self.lines), without)

    def _nearest(self, index: Callable[[], Any], count: int, queries: Any) -> list[list[int]]:
        found = vectors.nearest(index(), np.stack(queries), count, self.ranker.embedder.device)
        return [[number for number, _ in hits] for hits in found]

    def _index(self, embed: Any, description: str) -> Any:
        index = None
        for lines in batched(track(self.lines, description), _CHUNK):
            chunk = embed([line.plain for line in lines])
            index = index or vectors.exact(chunk.shape[1])
            index.add(chunk)
        return vectors.to_gpu(index, self.ranker.embedder.device)


def one_to_one(results: Sequence[Ranking | BadRow]) -> list[Ranking | BadRow]:
    """Keep for each image only the caption that the best overall assignment gives it.

    An image is left with an empty ranking when others have taken all of its shortlist.
    """
    rankings = [result for result in results if isinstance(result, Ranking)]
    if not rankings:
        return list(results)
    entries = [(row, c.line, c.score) for row, r in enumerate(rankings) for c in r.ranking]
    rows, lines, scores = map(np.array, zip(*entries, strict=True))
    # Each image also has a column of its own, dearer than any caption, so a matching always exists.
    own = np.arange(len(rankings))
    costs = 1 + scores.max() - scores
    graph = csr_array(
        (
            np.concatenate([costs, np.full(len(own), costs.max() + 1)]),
            (np.concatenate([rows, own]), np.concatenate([lines, lines.max() + 1 + own])),
        )
    )
    picks = iter(min_weight_full_bipartite_matching(graph)[1].tolist())

    def keep_pick(result: Ranking) -> Ranking:
        line = next(picks)
        return replace(result, ranking=[ranked for ranked in result.ranking if ranked.line == line])

    return [keep_pick(result) if isinstance(result, Ranking) else result for result in results]
