"""From one figure's candidates to its suggestions: scoring, judging and choosing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from witcap.caption.candidates import Draft
from witcap.caption.evidence import FigureEvidence, Scored
from witcap.caption.suggestions import Caption
from witcap.figure import Context
from witcap.generate.cuts import DESCRIPTION, last_resorts
from witcap.generate.interface import Candidate
from witcap.generate.kinds import KINDS
from witcap.progress import batched
from witcap.rank.reranker import Reranker
from witcap.text import rules
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.words import PICTURE_WORDS, content_words, gist, stem, stems

# In the reranker's points, and fitted to blind judgements of suggestions for validation rows.
# A caption of a named kind gains if its likelihood per token is above that kind's par.
_PAR, _LIKELIHOOD_WORTH = {"short": -0.55, "full": -0.55, "tied": -0.4}, 40
_NEW_KIND_WORTH, _NEW_WORD_WORTH = 8.0, 6.0
# With no named kinds to turn to, a high cost would favour scraps of the file's name.
_UNVERIFIED_COST, _UNVERIFIED_COST_WITHOUT_KINDS = 12.0, 1.0
_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Shortlist:
    scored: Sequence[Scored] = ()  # in the order in which the checker should read them
    unverified_cost: float = 0.0


def rerank(reranker: Reranker, draft: Draft) -> Shortlist:
    if not (pool := draft.pool) or not pool.candidates:
        return Shortlist()
    with rules.using(reranker.settings.text_rules):
        ranked = reranker.rerank(pool.offer(draft.found), draft.evidence.image)
    scored = []
    for one in ranked:
        candidate = pool.candidates[one.number]
        lead = candidate.per_token - _PAR.get(candidate.kind, candidate.per_token)
        scored.append((candidate, one.parts | {"kind": round(_LIKELIHOOD_WORTH * lead, 4)}))
    has_kinds = any(candidate.kind in _PAR for candidate in pool.candidates)
    cost = _UNVERIFIED_COST if has_kinds else _UNVERIFIED_COST_WITHOUT_KINDS
    return Shortlist(sorted(scored, key=lambda one: -sum(one[1].values())), cost)


def likeliest(draft: Draft) -> Shortlist:
    """In place of reranking: the generator's own order."""
    candidates = draft.pool.candidates if draft.pool else []
    return Shortlist([(one, {"likelihood": round(one.per_token, 4)}) for one in candidates])


def judge(draft: Draft, shortlist: Shortlist) -> list[Caption]:
    """Twice as many as are wanted, and more if too few are free of conflicts."""
    sound: list[Caption] = []
    for part in islice(batched(shortlist.scored, 2 * draft.count + 1), _MOST_ROUNDS):
        sound += _sound(draft.evidence.judged(part, shortlist.unverified_cost))
        if len(sound) >= draft.count:
            break
    if draft.pool and not sound and draft.evidence.language == ENGLISH:
        return _sound(draft.evidence.judged([(c, {}) for c in last_resorts(draft.pool.context)]))
    return sound


def choose(judged: Sequence[Caption], count: int) -> list[Caption]:
    """The best, then others that differ: `short`, `full` and `tied` first, the unverified last."""
    chosen = sorted(judged, key=lambda caption: -caption.score)[:1]
    places: dict[str, int] = {}

    def is_new_kind(caption: Caption) -> bool:
        return caption.kind != "usual" and all(other.kind != caption.kind for other in chosen)

    def worth(caption: Caption) -> float:
        adds_a_word = bool(stems(caption.text).difference(*(stems(c.text) for c in chosen)))
        return (
            caption.score + _NEW_KIND_WORTH * is_new_kind(caption) + _NEW_WORD_WORTH * adds_a_word
        )

    while len(chosen) < min(count, len(judged)):
        best = max((caption for caption in judged if caption not in chosen), key=worth)
        places[best.text] = (
            KINDS.index(best.kind) if best.kind and is_new_kind(best) else len(KINDS)
        )
        chosen.append(best)
    return chosen[:1] + sorted(chosen[1:], key=lambda c: (c.verdict != "supported", places[c.text]))


def after_quotes(
    quoted: Sequence[str], captions: Sequence[Caption], evidence: FigureEvidence
) -> list[Caption]:
    """What is `quoted` in the article's own language comes first, a point apart."""
    best = max((caption.score for caption in captions), default=0.0)
    first = evidence.judged([
        (Candidate(text, DESCRIPTION, 0.0), {"description": round(best + len(quoted) - place, 4)})
        for place, text in enumerate(quoted)
    ])  # fmt: skip
    return _sound(first) + [c for c in captions if gist(c.text) not in map(gist, quoted)]


def notes_on_thin_evidence(captions: Sequence[Caption], evidence: FigureEvidence) -> list[str]:
    """For when nothing about the picture itself is supported but its file's name."""
    context = evidence.context
    if evidence.language != ENGLISH or any(_adds_something(c, context) for c in captions):
        return []
    what = "the file's name and the title" if file_wording(context) else "the title"
    wanted = "The file's description and date" + ", and the article's text," * (not context.text)
    if context.is_described:
        wanted = "An English description that says who or what is shown, where and when,"
    return [f"Nothing more than {what} could be supported. {wanted} would allow more."]


def _adds_something(caption: Caption, context: Context) -> bool:
    """Whether it is supported, and says more of the picture than the file's name and the title."""
    given = {*map(stem, content_words(f"{file_wording(context)} {context.page_title}"))}
    added = (
        w for w in content_words(caption.text) if w not in PICTURE_WORDS and stem(w) not in given
    )
    return caption.verdict == "supported" and caption.kind != "tied" and any(added)


def _sound(captions: Sequence[Caption]) -> list[Caption]:
    return [caption for caption in captions if caption.verdict != "conflict"]
