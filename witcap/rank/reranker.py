"""Scoring candidates, and choosing among them captions that are real alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from witcap.embed.embedder import Embedder
from witcap.images.file import ImageFile
from witcap.rank.agreement import agreement
from witcap.rank.settings import RerankerSettings
from witcap.rank.signals import IMAGE, NAMES, SIGNALS, SITUATIONS
from witcap.rank.weights import SignalWeights, embedder_of, load_by_name
from witcap.store.checkpoint import Checkpoint
from witcap.text.words import words

# The backbone takes longer over one caption than the rest of reranking takes over all of them,
# so only this many more than were asked for are compared with the image.
SPARE_CANDIDATES = 3
# What a caption loses for repeating one that is already chosen.
REDUNDANCY = 4.0
# A short and a fuller caption get a place if their scores are within this of the best.
_REACH = 6.0
_FULLER_BY, _SHORTER_BY = 3, 2
# The embedder's scores spread by about a fiftieth among captions for one image.
_IMAGE_SCALE = 50


@dataclass(frozen=True)
class Scored:
    number: int  # the candidate's place in the pool
    score: float
    parts: dict[str, float]


class Reranker:
    def __init__(self, embedder: Embedder, settings: RerankerSettings) -> None:
        self.settings = settings
        self.embedder = embedder
        self.model = SignalWeights([signal.prior for signal in SIGNALS], len(SITUATIONS))

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "Reranker":
        settings = checkpoint.parsed(RerankerSettings.parse)
        reranker = cls(Embedder.load(embedder_of(checkpoint), device), settings)
        load_by_name(checkpoint, reranker.model, NAMES, SITUATIONS)
        return reranker

    def rerank(
        self,
        texts: Sequence[str],
        signals: np.ndarray,
        situation: int,
        image: ImageFile | None,
        count: int,
    ) -> list[Scored]:
        """The best `count` that differ enough, best first."""
        shortlist, signals = self.shortlist(texts, signals, situation, image, count)
        parts = signals * self._weights(situation)
        scores = parts.sum(axis=1) / self._sharpness(situation)
        scored = []
        for place in choose([texts[number] for number in shortlist], scores, count):
            groups: dict[str, float] = {}
            for signal, part in zip(SIGNALS, parts[place].tolist(), strict=True):
                groups[signal.group] = groups.get(signal.group, 0.0) + part
            groups = {group: round(part, 4) for group, part in groups.items()}
            scored.append(Scored(shortlist[place], round(sum(groups.values()), 4), groups))
        return sorted(scored, key=lambda caption: -caption.score)

    def shortlist(
        self,
        texts: Sequence[str],
        signals: np.ndarray,
        situation: int,
        image: ImageFile | None,
        count: int,
    ) -> tuple[list[int], np.ndarray]:
        """The candidates worth comparing with the image, and their signals with that filled in."""
        scores = signals @ self._weights(situation) / self._sharpness(situation)
        chosen = choose(texts, scores, count + SPARE_CANDIDATES)
        signals = signals[chosen]
        if image and chosen:
            vectors = self.embedder.captions([texts[number] for number in chosen])
            matches = vectors @ self.embedder.images([image])[0]
            signals[:, IMAGE] = _IMAGE_SCALE * (matches - matches.mean())
        return chosen, signals

    def _weights(self, situation: int) -> np.ndarray:
        return self.model(situation).detach().numpy()

    def _sharpness(self, situation: int) -> float:
        """Training inflates the weights, and `choose` needs scores on the prior's scale."""
        return float(np.linalg.norm(self._weights(situation)) / self.model.prior.norm().item())


def choose(texts: Sequence[str], scores: np.ndarray, count: int) -> list[int]:
    """The best, then a fuller and a shorter one, then whichever adds most to those chosen."""
    if not len(texts):
        return []
    likeness = agreement(texts, texts)
    lengths = np.array([len(words(text)) for text in texts])
    chosen = [int(scores.argmax())]
    in_reach = scores >= scores.max() - _REACH
    wishes = [
        lengths >= lengths[chosen[0]] + _FULLER_BY,
        lengths <= lengths[chosen[0]] - _SHORTER_BY,
    ]
    while len(chosen) < min(count, len(texts)):
        worth = scores - REDUNDANCY * likeness[:, chosen].max(axis=1)
        worth[chosen] = -np.inf
        wished = wishes.pop(0) & in_reach if wishes and count > 2 else np.ones(len(texts), bool)
        if wished.any():
            chosen.append(int(np.where(wished, worth, -np.inf).argmax()))
    return chosen
