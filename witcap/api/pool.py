"""The candidates that the reranker chooses among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from witcap.figure import Context
from witcap.generate.interface import Candidate, Generator
from witcap.generate.wording import distinct, without_echoes
from witcap.images.file import ImageFile
from witcap.index.search import Neighbour
from witcap.rank import signals
from witcap.text.names import Support

CANDIDATES = 32
CANDIDATES_PER_CAPTION = 3


@dataclass(frozen=True)
class Pool:
    """Every generator's candidates for one figure, with their signals."""

    candidates: list[Candidate]
    _measure: Callable[[], np.ndarray]
    support: Support

    @classmethod
    def of(
        cls,
        generators: Sequence[Generator],
        context: Context,
        image: ImageFile | None,
        neighbours: Sequence[Neighbour],
        size: int = CANDIDATES,
    ) -> "Pool":
        nearby = [neighbour.text for neighbour in neighbours]
        proposals = [generator.propose(context, image, size, nearby) for generator in generators]
        # Of two with one gist, the later generator's spelling is kept. T5's is the more natural.
        candidates = distinct(c for proposal in reversed(proposals) for c in proposal.candidates)
        if len(clean := without_echoes(candidates, context)) >= size // CANDIDATES_PER_CAPTION:
            candidates = clean
        support = Support(context, lambda word: any(g.is_common(word) for g in generators))
        texts = [candidate.text for candidate in candidates]
        measure = partial(signals.measure, texts, proposals, context, nearby, support)
        return cls(candidates, measure, support)

    @cached_property
    def signals(self) -> np.ndarray:
        """Each generator reads every candidate for these, so they wait until they are needed."""
        return self._measure()

    @property
    def texts(self) -> list[str]:
        return [candidate.text for candidate in self.candidates]
