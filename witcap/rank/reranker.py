"""Scoring candidates by a weighted sum of their signals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from witcap.embed.embedder import Embedder
from witcap.images.file import ImageFile
from witcap.rank.choice import choose
from witcap.rank.first_choice import choose_by_length
from witcap.rank.settings import RerankerSettings
from witcap.rank.signals import IMAGE, NAMES, SIGNALS, situations
from witcap.rank.weights import SignalWeights, embedder_of, load_by_name
from witcap.store.checkpoint import Checkpoint
from witcap.text import rules

# The backbone takes longer over one caption than the rest of reranking takes over all of them,
# so only this many more than were asked for are compared with the image.
SPARE_CANDIDATES = 3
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
        self.situations = situations(settings.text_rules)
        self.model = SignalWeights([signal.prior for signal in SIGNALS], len(self.situations))

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "Reranker":
        settings = checkpoint.parsed(RerankerSettings.parse)
        reranker = cls(Embedder.load(embedder_of(checkpoint), device), settings)
        load_by_name(checkpoint, reranker.model, NAMES, reranker.situations)
        return reranker

    def rerank(
        self,
        texts: Sequence[str],
        signals: np.ndarray,
        situation: int,
        image: ImageFile | None,
        count: int,
        wanted: Collection[int] = (),
    ) -> list[Scored]:
        """The best `count` that differ enough, with one of `wanted`, in the order of choice."""
        shortlist, signals = self.shortlist(texts, signals, situation, image, count, wanted)
        kept = [place for place, number in enumerate(shortlist) if number in wanted]
        parts = signals * self._weights(situation)
        scores = parts.sum(axis=1) / self._sharpness(situation)
        scored = []
        for place in self._choose([texts[number] for number in shortlist], scores, count, kept):
            groups: dict[str, float] = {}
            for signal, part in zip(SIGNALS, parts[place].tolist(), strict=True):
                groups[signal.group] = groups.get(signal.group, 0.0) + part
            groups = {group: round(part, 4) for group, part in groups.items()}
            scored.append(Scored(shortlist[place], round(sum(groups.values()), 4), groups))
        return scored

    def shortlist(
        self,
        texts: Sequence[str],
        signals: np.ndarray,
        situation: int,
        image: ImageFile | None,
        count: int,
        wanted: Collection[int] = (),
    ) -> tuple[list[int], np.ndarray]:
        """The candidates worth comparing with the image, and their signals with that filled in."""
        scores = signals @ self._weights(situation) / self._sharpness(situation)
        chosen = self._choose(texts, scores, count + SPARE_CANDIDATES, wanted)
        signals = signals[chosen]
        if image and chosen:
            vectors = self.embedder.captions([texts[number] for number in chosen])
            matches = vectors @ self.embedder.images([image])[0]
            signals[:, IMAGE] = _IMAGE_SCALE * (matches - matches.mean())
        return chosen, signals

    def _choose(
        self, texts: Sequence[str], scores: np.ndarray, count: int, wanted: Collection[int]
    ) -> list[int]:
        if self.settings.text_rules < rules.WITH_RECORD:
            return choose_by_length(texts, scores, count)
        return choose(texts, scores, count, wanted)

    def _weights(self, situation: int) -> np.ndarray:
        return self.model(situation).detach().numpy()

    def _sharpness(self, situation: int) -> float:
        """Training inflates the weights, and `choose` needs scores on the prior's scale."""
        return float(np.linalg.norm(self._weights(situation)) / self.model.prior.norm().item())
