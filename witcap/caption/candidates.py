"""Writing the candidates that the reranker chooses among."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from witcap.caption import other_languages
from witcap.caption.evidence import FigureEvidence
from witcap.caption.neighbours import Retrieved
from witcap.figure import Context
from witcap.generate.cuts import description_cuts
from witcap.generate.interface import Brief, Candidate, Generator, Proposal
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.wording import distinct, without_echoes
from witcap.rank import signals
from witcap.rank.reranker import Offer
from witcap.rank.settings import RerankerSettings
from witcap.text import rules
from witcap.text.grounds import Grounds
from witcap.text.language import ENGLISH
from witcap.text.names import Support
from witcap.text.words import gist

_CANDIDATES, _CANDIDATES_PER_CAPTION = 15, 3


@dataclass(frozen=True)
class Pool:
    """Every generator's candidates for one figure."""

    candidates: list[Candidate]
    proposals: Sequence[Proposal]
    context: Context  # as far as the reranker reads it
    support: Support

    def offer(self, found: Retrieved) -> Offer:
        texts, context = [candidate.text for candidate in self.candidates], self.context
        grounds = Grounds(context, self.support.is_common)
        table = signals.measure(
            texts, self.proposals, context, found.texts, found.precedents, self.support, grounds
        )
        return Offer(texts, table, signals.situation(context))

    def fluency(self, texts: Sequence[str]) -> dict[str, float]:
        """A pretrained decoder's log-likelihoods, if there is one, partly evened out for length."""
        judges = (p.judge for p in self.proposals if p.is_pretrained and p.judge)
        return {
            text: likelihood.total / math.sqrt(len(text.split()) + 1)
            for judge in islice(judges, 1)
            for text, likelihood in zip(texts, judge(texts), strict=True)
        }


@dataclass(frozen=True)
class Draft:
    evidence: FigureEvidence  # in the language that its candidates are in
    found: Retrieved
    count: int  # how many of them are wanted
    pool: Pool | None = None


def write(
    generators: Sequence[Generator], drafts: Sequence[Draft], count: int, reranker: RerankerSettings
) -> list[Draft]:
    """Candidates that no rule finds in conflict, in the article's language if a model knows it."""
    written = [_in_own_language(generators, draft, reranker) for draft in drafts]
    briefs = {n: brief for n, draft in enumerate(written) if (brief := _english_brief(draft))}
    english = pools(generators, [*briefs.values()], reranker, count)
    for number, pool in zip(briefs, english, strict=True):
        written[number] = _with_pool(_in_english(written[number]), pool)
    return written


def pools(
    generators: Sequence[Generator],
    briefs: Sequence[Brief],
    reranker: RerankerSettings,
    count: int,
    is_english: bool = True,
) -> list[Pool]:
    """Enough to choose `count` captions from, for each figure."""
    size = max(_CANDIDATES, _CANDIDATES_PER_CAPTION * count)

    def pool(brief: Brief, *proposals: Proposal) -> Pool:
        # Of two with one gist, the later generator's spelling is kept. T5's is the more natural.
        written = [c for proposal in reversed(proposals) for c in proposal.candidates]
        if len(clean := without_echoes(written, brief.context)) >= size // _CANDIDATES_PER_CAPTION:
            written = clean
        context = reranker.readable(brief.context)
        # A person's spelling is better than either generator's.
        offered = distinct([*description_cuts(context), *written] if is_english else written)
        # One that was written for several kinds is of the kind that makes it likeliest.
        likeliest_last = sorted(written, key=lambda candidate: candidate.per_token)
        kinds = {gist(c.text): c.kind for c in likeliest_last if c.kind != "usual"}
        candidates = [replace(c, kind=kinds.get(gist(c.text), c.kind)) for c in offered]
        support = Support(brief.context, lambda word: any(g.is_common(word) for g in generators))
        return Pool(candidates, proposals, context, support)

    with rules.using(reranker.text_rules):
        return list(map(pool, briefs, *(g.propose(briefs, size) for g in generators)))


def _in_own_language(
    generators: Sequence[Generator], draft: Draft, reranker: RerankerSettings
) -> Draft:
    evidence = draft.evidence
    able = [g for g in generators if isinstance(g, ChatGenerator) and not g.is_small]
    if evidence.language == ENGLISH or not (able and draft.count):
        return draft
    brief = draft.found.brief(evidence.context, evidence.image)
    writers = [chat.writing(evidence.language) for chat in able]
    written = _with_pool(draft, *pools(writers, [brief], reranker, draft.count, is_english=False))
    return written if written.pool and written.pool.candidates else draft


def _english_brief(draft: Draft) -> Brief | None:
    """Unless it needs no more candidates, or has nothing that an English generator can read."""
    evidence, is_english = draft.evidence, draft.evidence.language == ENGLISH
    if evidence.catalogued and not is_english:  # it would be published under the wrong language
        return None
    context = evidence.context if is_english else other_languages.english_part(evidence.context)
    if draft.pool or not draft.count or not (is_english or evidence.image or context != Context()):
        return None
    return draft.found.brief(context, evidence.image)


def _in_english(draft: Draft) -> Draft:
    if draft.evidence.language == ENGLISH:
        return draft
    return replace(draft, evidence=replace(draft.evidence, language=ENGLISH))


def _with_pool(draft: Draft, pool: Pool) -> Draft:
    allowed = [candidate for candidate in pool.candidates if draft.evidence.allows(candidate.text)]
    return replace(draft, pool=replace(pool, candidates=allowed)) if pool.candidates else draft
