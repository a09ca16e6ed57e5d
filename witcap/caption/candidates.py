"""Writing the candidates that the reranker chooses among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from witcap.caption import other_languages
from witcap.caption.evidence import FigureEvidence
from witcap.caption.neighbours import Retrieved
from witcap.figure import Context
from witcap.generate.cuts import description_cuts, last_resorts
from witcap.generate.interface import Candidate, Generator, Proposal
from witcap.generate.ties import FULLER_WORDS
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.wording import distinct, without_echoes
from witcap.images.file import ImageFile
from witcap.rank import signals
from witcap.rank.reranker import Offer
from witcap.rank.settings import RerankerSettings
from witcap.text import rules
from witcap.text.grounds import Grounds
from witcap.text.language import ENGLISH
from witcap.text.names import Support
from witcap.text.words import words

_CANDIDATES, _CANDIDATES_PER_CAPTION = 32, 3


@dataclass(frozen=True)
class Pool:
    """Every generator's candidates for one figure."""

    candidates: list[Candidate]
    proposals: list[Proposal]
    context: Context  # as far as the reranker reads it
    support: Support

    @classmethod
    def of(
        cls,
        generators: Sequence[Generator],
        context: Context,
        image: ImageFile | None,
        found: Retrieved,
        reranker: RerankerSettings,
        size: int = _CANDIDATES,
        allows: Callable[[str], bool] = lambda text: True,
        is_english: bool = True,
    ) -> "Pool":
        proposals = [g.propose(context, image, size, found.texts) for g in generators]
        # Of two with one gist, the later generator's spelling is kept. T5's is the more natural.
        candidates = distinct(c for proposal in reversed(proposals) for c in proposal.candidates)
        if len(clean := without_echoes(candidates, context)) >= size // _CANDIDATES_PER_CAPTION:
            candidates = clean
        support = Support(context, lambda word: any(g.is_common(word) for g in generators))
        context = reranker.readable(context)
        # A person's spelling is better than either generator's.
        offered = [*description_cuts(context), *candidates] if is_english else candidates
        candidates = distinct(c for c in offered if allows(c.text))
        if offered and not candidates and is_english:
            candidates = [c for c in last_resorts(context) if allows(c.text)]
        return cls(candidates, proposals, context, support)

    def offer(self, found: Retrieved) -> Offer:
        """With their signals. It wants a long candidate that adds nothing to the record."""
        texts, context = [candidate.text for candidate in self.candidates], self.context
        grounds = Grounds(context, self.support.is_common)
        table = signals.measure(
            texts, self.proposals, context, found.texts, found.precedents, self.support, grounds
        )
        fuller = [
            number
            for number, text in enumerate(texts)
            if len(words(text)) >= FULLER_WORDS and not grounds.added_words(text)
        ]
        samples = [proposal.samples for proposal in self.proposals]
        return Offer(texts, table, signals.situation(context), samples, fuller)


@dataclass(frozen=True)
class Draft:
    pool: Pool | None  # None if nothing usable was written
    count: int  # how many of them are wanted
    evidence: FigureEvidence  # in the language that they are written in
    context: Context  # what the generators were given
    notes: Sequence[str] = ()

    def without_conflicts(self) -> "Draft":
        assert self.pool
        offered = self.pool.candidates
        kept = [c for c in offered if self.evidence.allows(c.text)]
        kept = kept or [c for c in last_resorts(self.pool.context) if self.evidence.allows(c.text)]
        return replace(self, pool=replace(self.pool, candidates=kept) if kept else None)


def write(
    generators: Sequence[Generator],
    evidence: FigureEvidence,
    found: Retrieved,
    count: int,
    reranker: RerankerSettings,
    is_pooled: bool,
) -> Draft:
    """Candidates that the evidence doesn't contradict, in its language if a generator knows it."""

    def draft(writers: Sequence[Generator], evidence: FigureEvidence, context: Context) -> Draft:
        if not (writers and count):
            return Draft(None, count, evidence, context)
        size = max(_CANDIDATES, _CANDIDATES_PER_CAPTION * count)
        writers, is_english = writers if is_pooled else writers[:1], evidence.language == ENGLISH
        with rules.using(reranker.text_rules):
            pool = Pool.of(
                writers, context, evidence.image, found, reranker, size, evidence.allows, is_english
            )
        return Draft(pool if pool.candidates else None, count, evidence, context)

    if evidence.language == ENGLISH:
        return draft(generators, evidence, evidence.context)
    able = (g for g in generators if isinstance(g, ChatGenerator) and not g.is_small)
    own = draft([chat.writing(evidence.language) for chat in able], evidence, evidence.context)
    if own.pool:
        return own
    readable = other_languages.english_part(evidence.context)
    writers = generators if evidence.image or readable != Context() else []
    english = draft(writers, replace(evidence, language=ENGLISH), readable)
    return replace(english, notes=[other_languages.note(evidence.language)])
