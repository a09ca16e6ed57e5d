"""Scoring candidates by a weighted sum of their signals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from witcap.embed.embedder import Embedder
from witcap.images.file import ImageFile
from witcap.rank.choice import choose
from witcap.rank.settings import RerankerSettings
from witcap.rank.signals import GUESSES, IMAGE, NAMES, SIGNALS, SITUATIONS
from witcap.rank.weights import SignalWeights, embedder_of, load_by_name
from witcap.store.checkpoint import Checkpoint

# The backbone takes longer over one caption than the rest of reranking takes over all of them,
# so only this many more than were asked for are compared with the image.
_SPARE = 1
# With no file name or description, little but the image can choose. It then sees the best this
# many too.
_SEEN_WITHOUT_A_RECORD = 16
# The embedder's scores spread by about a fiftieth among captions for one image.
_IMAGE_SCALE = 50


@dataclass(frozen=True)
class Offer:
    """Candidates to choose among."""

    texts: Sequence[str]
    signals: np.ndarray  # (candidates, signals)
    situation: int
    samples: Sequence[Sequence[str]] = ()  # each generator's
    wanted: Collection[int] = ()  # the best of these gets a place
    costs: np.ndarray | None = None  # (candidates,), taken off the scores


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

    def rerank(self, offer: Offer, image: ImageFile | None, count: int) -> list[Scored]:
        """The best `count` that differ enough, in the order of choice."""
        numbers, shortlist = self.shortlist(offer, image, count)
        parts = shortlist.signals * self._weights(offer.situation)
        scored = []
        for place in self._choose(shortlist, count):
            groups: dict[str, float] = {}
            for signal, part in zip(SIGNALS, parts[place].tolist(), strict=True):
                groups[signal.group] = groups.get(signal.group, 0.0) + part
            groups = {group: round(part, 4) for group, part in groups.items()}
            scored.append(Scored(numbers[place], round(sum(groups.values()), 4), groups))
        return scored

    def shortlist(
        self, offer: Offer, image: ImageFile | None, count: int
    ) -> tuple[list[int], Offer]:
        """The candidates worth comparing with the image, and their signals with that filled in."""
        chosen = self._choose(offer, count + _SPARE)
        is_open = SITUATIONS[offer.situation] in ("article only", "no context")
        if image and is_open:
            best = np.argsort(-self.scores(offer), kind="stable")[:_SEEN_WITHOUT_A_RECORD]
            chosen = list(dict.fromkeys([*chosen, *best.tolist()]))
        texts, signals = [offer.texts[number] for number in chosen], offer.signals[chosen]
        if image and chosen:
            matches = self.embedder.captions(texts) @ self.embedder.images([image])[0]
            signals[:, IMAGE] = _IMAGE_SCALE * (matches - matches.mean())
        wanted = [place for place, number in enumerate(chosen) if number in offer.wanted]
        costs = None if offer.costs is None else offer.costs[chosen]
        return chosen, replace(offer, texts=texts, signals=signals, wanted=wanted, costs=costs)

    def scores(self, offer: Offer) -> np.ndarray:
        scores = offer.signals @ self._weights(offer.situation) / self.inflation(offer.situation)
        return scores if offer.costs is None else scores - offer.costs

    def inflation(self, situation: int) -> float:
        """Training inflates the weights, and choosing needs scores on the prior's scale."""
        return float(np.linalg.norm(self._weights(situation))) / self.model.prior.norm().item()

    def _choose(self, offer: Offer, count: int) -> list[int]:
        guesses = offer.signals @ GUESSES
        return choose(offer.texts, self.scores(offer), guesses, count, offer.samples, offer.wanted)

    def _weights(self, situation: int) -> np.ndarray:
        return self.model(situation).detach().numpy()
