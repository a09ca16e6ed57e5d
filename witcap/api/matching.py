"""Many images against a large pool of captions: shortlist with FAISS, then rescore.

Memory holds the pool's vectors and one shortlist for each image, never images × captions.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import tee
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from witcap.api.ranker import Ranker, Ranking
from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row
from witcap.frozen.read_ahead import readable_images
from witcap.images.file import ImageFile
from witcap.index import vectors
from witcap.progress import batched, track
from witcap.sources.caption_list import CaptionLine

# The context can lift a caption that the image alone ranks low, so each has a shortlist.
BY_IMAGE, BY_CONTEXT = 64, 32
_ROWS_AT_ONCE = 32
_CHUNK = 512


class CaptionPool:
    def __init__(self, ranker: Ranker, lines: Sequence[CaptionLine]) -> None:
        self.ranker = ranker
        self._nearest = partial(vectors.nearest, device=ranker.embedder.device)
        # A caption that stands on several lines is offered once, with its first.
        first = {line.text: line for line in reversed(lines)}
        self.lines = sorted(first.values(), key=lambda line: line.line)

    @cached_property
    def _by_image(self) -> Any:
        return self._index(self.ranker.embedder.captions, "Embedding captions")

    @cached_property
    def _by_context(self) -> Any:
        return self._index(self.ranker.matcher.caption_vectors, "Reading captions")

    def match(
        self, rows: Iterable[Row], *, top: int = 5, without: Collection[str] = ()
    ) -> Iterator[Ranking | BadRow]:
        """For each row in order, its rescored shortlist of at least `top`, or why it has none."""
        ours, theirs = tee(rows)
        uses_image = "image" not in without
        wanted = (row.image if uses_image and isinstance(row, Figure) else None for row in theirs)
        loaded = zip(ours, readable_images(wanted, self.ranker.client.images), strict=True)
        for batch in batched(loaded, _ROWS_AT_ONCE):
            files = [file for _, file in batch if isinstance(file, ImageFile)]
            embedded = self.ranker.embedder.images(files)
            hits = self._nearest(self._by_image, embedded, max(top, BY_IMAGE)) if files else []
            found = zip(embedded, hits, strict=True)
            for row, file in batch:
                if isinstance(row, BadRow):
                    yield row
                elif uses_image and not isinstance(file, ImageFile):
                    yield BadRow(row.image_name, str(file))
                else:
                    vector, nearest = next(found) if uses_image else (None, [])
                    try:
                        yield self._rescore(row, vector, [n for n, _ in nearest], top, without)
                    except WitcapError as error:
                        yield BadRow(row.image_name, str(error))

    def _rescore(
        self,
        figure: Figure,
        image: np.ndarray | None,
        shortlist: list[int],
        top: int,
        without: Collection[str],
    ) -> Ranking:
        matcher, context = self.ranker.matcher, self.ranker.context_of(figure, without)
        if matcher.reads(context):
            query = matcher.context_query(context)
            (hits,) = self._nearest(self._by_context, query, max(top, BY_CONTEXT))
            shortlist = [*shortlist, *(number for number, _ in hits)]
        shortlist = sorted(set(shortlist))
        lines = [self.lines[number] for number in shortlist]
        image_scores = np.zeros(len(lines), np.float32)
        if image is not None:
            image_scores = np.einsum("cw,w->c", self._by_image.reconstruct_batch(shortlist), image)
        scores = matcher.scores(image_scores, context, [line.plain for line in lines])
        return self.ranker.ranking(figure, lines, scores, len(self.lines), without)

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
    assigned = min_weight_full_bipartite_matching(graph)[1].tolist()
    picks = iter(assigned)

    def keep_pick(result: Ranking) -> Ranking:
        line = next(picks)
        return replace(
            result, ranking=[caption for caption in result.ranking if caption.line == line]
        )

    return [keep_pick(result) if isinstance(result, Ranking) else result for result in results]
