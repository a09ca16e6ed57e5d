"""Scoring candidates by a weighted sum of their signals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from witcap.embed.embedder import Embedder
from witcap.images.file import ImageFile
from witcap.rank.settings import RerankerSettings
from witcap.rank.signals import IMAGE, NAMES, SIGNALS, SITUATIONS
from witcap.rank.weights import SignalWeights, embedder_of, load_by_name
from witcap.store.checkpoint import Checkpoint

# The backbone takes longer over one caption than the rest of reranking takes over all of them, so
# only the best few are compared with the image. With no record, little else can choose.
_SEEN, _SEEN_WITHOUT_A_RECORD = 4, 16
# The embedder's scores spread by about a fiftieth among captions for one image.
_IMAGE_SCALE = 50


@dataclass(frozen=True)
class Offer:
    """Candidates to choose among."""

    texts: Sequence[str]
    signals: np.ndarray  # (candidates, signals)
    situation: int


@dataclass(frozen=True)
class Scored:
    number: int  # the candidate's place in the pool
    score: float
    parts: dict[str, float]


class Reranker:
    def __init__(self, embedder: Embedder, settings: RerankerSettings) -> None:
        self.settings = settings
        self.embedder = embedder
        self.situations = SITUATIONS if settings.reads_record else SITUATIONS[:-1]
        self.model = SignalWeights([signal.prior for signal in SIGNALS], len(self.situations))

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "Reranker":
        settings = checkpoint.parsed(RerankerSettings.parse)
        reranker = cls(Embedder.load(embedder_of(checkpoint), device), settings)
        load_by_name(checkpoint, reranker.model, NAMES, reranker.situations)
        return reranker

    def rerank(self, offer: Offer, image: ImageFile | None) -> list[Scored]:
        """All of them, best first."""
        _, signals = self.compared(offer, image)
        scored = []
        for number, parts in enumerate((signals * self._weights(offer.situation)).tolist()):
            groups: dict[str, float] = {}
            for signal, part in zip(SIGNALS, parts, strict=True):
                groups[signal.group] = groups.get(signal.group, 0.0) + part
            groups = {group: round(part, 4) for group, part in groups.items()}
            scored.append(Scored(number, round(sum(groups.values()), 4), groups))
        return sorted(scored, key=lambda one: -one.score)

    def compared(self, offer: Offer, image: ImageFile | None) -> tuple[list[int], np.ndarray]:
        """The candidates worth comparing with the image, and all signals with that filled in."""
        is_open = SITUATIONS[offer.situation] in ("article only", "no context")
        order = np.argsort(-offer.signals @ self._weights(offer.situation), kind="stable").tolist()
        seen, signals = order[: _SEEN_WITHOUT_A_RECORD if is_open else _SEEN], offer.signals.copy()
        if image and seen:
            vectors = self.embedder.captions([offer.texts[number] for number in seen])
            matches = vectors @ self.embedder.images([image])[0]
            signals[seen, IMAGE] = _IMAGE_SCALE * (matches - matches.mean())
        return seen, signals

    def _weights(self, situation: int) -> np.ndarray:
        return self.model(situation).detach().numpy()
