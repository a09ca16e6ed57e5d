"""Scoring a figure's candidates: the reranker weighs all, and the critic reads the promising."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from witcap.caption.candidates import Draft
from witcap.caption.evidence import FigureEvidence
from witcap.generate.interface import Candidate
from witcap.rank.critic import Critic
from witcap.rank.reranker import Reranker
from witcap.text import rules

# The critic reads the reranker's best, and the most fluent of each kind. These are for five wanted.
_BEST_READ, _FLUENT_READ = 4, {"usual": 4, "short": 3, "full": 3, "tied": 3}
# A logistic regression of the grades in `data/critic/val.jsonl` on the critic's odds, fluency, and
# how far the match with the picture falls short of the best one.
_BIAS, _CRITICS_WEIGHT, _FLUENCYS_WEIGHT = 2.34, 0.54, 0.54
_SIGHTS_BIAS, _SIGHTS_WEIGHT = 0.22, 14.0
# In the reranker's points, and chosen on the same grades.
_PUBLISHABLE_WORTH, _USEFUL_WORTH = 50.0, 10.0


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    parts: dict[str, float]
    publishable: float | None = None  # the chance, if the critic has read it

    @property
    def text(self) -> str:
        return self.candidate.text

    @property
    def score(self) -> float:
        return sum(self.parts.values())


def reranked(reranker: Reranker, draft: Draft) -> list[Entry]:
    """Best first. The checker has yet to fill in its part."""
    if not (pool := draft.pool) or not pool.candidates:
        return []
    with rules.using(reranker.settings.text_rules):
        ranked = reranker.rerank(pool.offer(draft.found), draft.evidence.image)
    return [Entry(pool.candidates[one.number], one.parts | {"check": 0.0}) for one in ranked]


def likeliest(draft: Draft) -> list[Entry]:
    """In place of reranking: the generator's own order."""
    candidates = draft.pool.candidates if draft.pool else []
    return [Entry(one, {"likelihood": round(one.per_token, 4)}) for one in candidates]


def criticised(critic: Critic, draft: Draft, ranked: Sequence[Entry]) -> list[Entry]:
    fluency = draft.pool.fluency([entry.text for entry in ranked]) if draft.pool else {}
    read = _promising(ranked, fluency, max(draft.count, 5) / 5)
    texts, entries = [entry.text for entry in read], []
    opinions, seen = critic.read(texts, draft.evidence.words), _seen(texts, draft.evidence)
    for entry, opinion in zip(read, opinions, strict=True):
        odds = opinion.publishable
        if fluency:
            odds = _BIAS + _CRITICS_WEIGHT * odds + _FLUENCYS_WEIGHT * fluency[entry.text]
        odds += seen.get(entry.text, 0.0)
        chance = math.exp(log_chance := -np.logaddexp(0, -odds))
        points = _PUBLISHABLE_WORTH * log_chance + _USEFUL_WORTH * chance * opinion.useful
        parts = entry.parts | {"critic": round(float(points), 4)}
        entries.append(Entry(entry.candidate, parts, chance))
    return entries


def _seen(texts: Sequence[str], evidence: FigureEvidence) -> dict[str, float]:
    """What the picture adds to each one's log-odds. The critic itself reads only words."""
    if not (texts and evidence.image and (embedder := evidence.embedder).has_known_scale):
        return {}
    matches = embedder.matches(texts, evidence.image)
    odds = _SIGHTS_BIAS + _SIGHTS_WEIGHT * (matches - matches.max())
    return dict(zip(texts, odds.tolist(), strict=True))


def _promising(ranked: Sequence[Entry], fluency: dict[str, float], scale: float) -> list[Entry]:
    """Where a kind has too few, the reranker's next best make up the number."""
    taken = {entry.text for entry in ranked[: round(scale * _BEST_READ)]}
    fluent = sorted(ranked, key=lambda entry: -fluency.get(entry.text, 0))
    for kind, count in _FLUENT_READ.items():
        taken.update([e.text for e in fluent if e.candidate.kind == kind][: round(scale * count)])
    room = round(scale * (_BEST_READ + sum(_FLUENT_READ.values())))
    return sorted(ranked, key=lambda entry: entry.text not in taken)[:room]
