"""The candidates that the reranker chooses among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from witcap.api.retrieval import Retrieved
from witcap.figure import Context
from witcap.generate.cuts import description_cuts, last_resorts
from witcap.generate.interface import Candidate, Generator
from witcap.generate.ties import FULLER_WORDS
from witcap.generate.wording import distinct, without_echoes
from witcap.images.file import ImageFile
from witcap.rank import signals
from witcap.rank.reranker import Offer
from witcap.text import rules
from witcap.text.grounds import Grounds
from witcap.text.names import Support
from witcap.text.words import words

CANDIDATES = 32
CANDIDATES_PER_CAPTION = 3


@dataclass(frozen=True)
class Pool:
    """Every generator's candidates for one figure, with their signals."""

    candidates: list[Candidate]
    _measure: Callable[[], Offer]
    support: Support

    @classmethod
    def of(
        cls,
        generators: Sequence[Generator],
        context: Context,
        image: ImageFile | None,
        found: Retrieved,
        size: int = CANDIDATES,
        allows: Callable[[str], bool] = lambda text: True,
        is_english: bool = True,
    ) -> "Pool":
        nearby = [neighbour.text for neighbour in found.neighbours]
        proposals = [generator.propose(context, image, size, nearby) for generator in generators]
        # Of two with one gist, the later generator's spelling is kept. T5's is the more natural.
        candidates = distinct(c for proposal in reversed(proposals) for c in proposal.candidates)
        if len(clean := without_echoes(candidates, context)) >= size // CANDIDATES_PER_CAPTION:
            candidates = clean
        support = Support(context, lambda word: any(g.is_common(word) for g in generators))
        if rules.in_force() < rules.WITH_RECORD:  # the reranker's, which has no weights for one
            context = context.without(["description"])
        # A person's spelling is better than either generator's.
        offered = [*description_cuts(context), *candidates] if is_english else candidates
        candidates = distinct(c for c in offered if allows(c.text))
        if offered and not candidates and is_english:
            candidates = [c for c in last_resorts(context) if allows(c.text)]
        texts = [candidate.text for candidate in candidates]

        @cache
        def measure() -> Offer:
            grounds = Grounds(context, support.is_common)
            table = signals.measure(
                texts, proposals, context, nearby, found.precedents, support, grounds
            )
            fuller = [
                number
                for number, text in enumerate(texts)
                if len(words(text)) >= FULLER_WORDS and not grounds.added_words(text)
            ]
            samples = [proposal.samples for proposal in proposals]
            return Offer(texts, table, signals.situation(context), samples, fuller)

        return cls(candidates, measure, support)

    @property
    def offer(self) -> Offer:
        """It wants a long candidate that adds nothing to the record, and so invents nothing.

        Each generator reads every candidate for this, so it waits until it is needed.
        """
        return self._measure()
