"""Recall, median rank and nDCG, with several captions for an image as the literature has them.

An image's rank is that of its best-placed caption, and every caption is a query of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from witcap.errors import WitcapError

_DEPTH = 5
_DISCOUNTS = 1 / np.log2(np.arange(2, _DEPTH + 2))


@dataclass(frozen=True)
class RetrievalScores:
    r1: float
    r5: float
    r10: float
    median_rank: float
    ndcg5: float


@dataclass(frozen=True)
class Ranks:
    best: np.ndarray  # for each query, from 1
    ndcg: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, answers: list[set[int]]) -> "Ranks":
        """A tie counts against the right answer, so that constant scores can't look good."""
        if not np.isfinite(scores).all():  # nothing compares above NaN, so it would rank first
            raise WitcapError("some scores are NaN or infinite; check the model, or train it again")
        best, ndcg = [], []
        for row, right in zip(scores, answers, strict=True):
            own, wrong = -np.sort(-row[list(right)]), np.delete(row, list(right))
            places = np.arange(len(own)) + (wrong >= own[:, None]).sum(axis=1)  # from 0
            best.append(places[0] + 1)
            ndcg.append(_DISCOUNTS[places[places < _DEPTH]].sum() / _DISCOUNTS[: len(own)].sum())
        return cls(np.array(best), np.array(ndcg))

    def scores(self) -> RetrievalScores:
        r1, r5, r10 = (round(100 * float(np.mean(self.best <= k)), 1) for k in (1, 5, 10))
        return RetrievalScores(
            r1, r5, r10, float(np.median(self.best)), round(float(self.ndcg.mean()), 3)
        )


@dataclass(frozen=True)
class Pairs:
    """Distinct images and distinct captions, and which belong together."""

    images: list[str]
    captions: list[str]
    captions_of: list[set[int]]
    images_of: list[set[int]]

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Pairs":
        images: dict[str, int] = {}
        captions: dict[str, int] = {}
        numbered = [
            (images.setdefault(image, len(images)), captions.setdefault(caption, len(captions)))
            for image, caption in pairs
        ]
        result = cls(
            list(images), list(captions), [set() for _ in images], [set() for _ in captions]
        )
        for image, caption in numbered:
            result.captions_of[image].add(caption)
            result.images_of[caption].add(image)
        return result

    def table(self) -> np.ndarray:
        """(images, captions), true where they belong together."""
        table = np.zeros((len(self.images), len(self.captions)), bool)
        for image, own in enumerate(self.captions_of):
            table[image, list(own)] = True
        return table

    def ranks(self, scores: np.ndarray) -> tuple[Ranks, Ranks]:
        """From (images, captions) scores: image to caption, then caption to image."""
        return Ranks.of(scores, self.captions_of), Ranks.of(scores.T, self.images_of)
