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
from witcap.text.words import PICTURE_WORDS, content_words, gist, stem, stems, words

# So many of the reranker's best contend for the first place, and of each other kind for its place.
_CONTENDERS, _OF_A_KIND = 3, 2
_MOST_ROUNDS = 3
_SHORTER_BY = 3  # words, which make a short caption worth having though it adds none


@dataclass(frozen=True)
class Shortlist:
    scored: Sequence[Scored] = ()  # in the order in which the checker should read them
    scale: float = 0.0  # from the cost of unverified claims to a part of the score


def rerank(reranker: Reranker, draft: Draft) -> Shortlist:
    """The best few, then the likeliest of each kind, then others that add a word, then the rest."""
    if not (pool := draft.pool) or not pool.candidates:
        return Shortlist()
    with rules.using(reranker.settings.text_rules):
        offer = pool.offer(draft.found)
        ranked = reranker.rerank(offer, draft.evidence.image)
    scored = {pool.candidates[one.number]: one.parts for one in ranked}
    order = [*scored][:_CONTENDERS]
    by_likelihood = sorted(scored, key=lambda candidate: -candidate.per_token)
    for kind in KINDS[1:]:
        order += [c for c in by_likelihood if c.kind == kind][:_OF_A_KIND]
    for candidate in scored:
        order += [candidate] * _adds_a_word(candidate, order)
    listed = [(candidate, scored[candidate]) for candidate in dict.fromkeys([*order, *scored])]
    return Shortlist(listed, reranker.inflation(offer.situation))


def likeliest(draft: Draft) -> Shortlist:
    """In place of reranking: the generator's own order."""
    candidates = draft.pool.candidates if draft.pool else []
    return Shortlist([(one, {"likelihood": round(one.per_token, 4)}) for one in candidates])


def judge(draft: Draft, shortlist: Shortlist) -> list[Caption]:
    """Twice as many as are wanted, and more if too few are free of conflicts."""
    sound: list[Caption] = []
    for part in islice(batched(shortlist.scored, 2 * draft.count + 1), _MOST_ROUNDS):
        sound += _sound(draft.evidence.judged(part, shortlist.scale))
        if len(sound) >= draft.count:
            break
    if draft.pool and not sound and draft.evidence.language == ENGLISH:
        return _sound(draft.evidence.judged([(c, {}) for c in last_resorts(draft.pool.context)]))
    return sound


def choose(judged: Sequence[Caption], count: int) -> list[Caption]:
    """The best, then one of each other kind. The unverified and the repeats come last."""
    chosen = sorted(judged[:_CONTENDERS], key=lambda caption: -caption.score)[:1]
    rest = [caption for caption in judged if caption not in chosen]

    def worth(caption: Caption) -> tuple[bool, bool, int]:
        is_new_kind = caption.kind != "usual" and all(c.kind != caption.kind for c in chosen)
        is_shorter = len(words(caption.text)) + _SHORTER_BY <= len(words(chosen[0].text))
        is_wanted_short = is_new_kind and caption.kind == "short" and is_shorter
        differs = is_wanted_short or _adds_a_word(caption, chosen)
        place = KINDS.index(caption.kind) if caption.kind and is_new_kind else len(KINDS)
        return caption.verdict == "supported", differs, -place

    while rest and len(chosen) < count:
        chosen.append(max(rest, key=worth))
        rest.remove(chosen[-1])
    return chosen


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


def _adds_a_word(one: Candidate | Caption, others: Sequence[Candidate | Caption]) -> bool:
    return bool(stems(one.text).difference(*(stems(other.text) for other in others)))


def _sound(captions: Sequence[Caption]) -> list[Caption]:
    return [caption for caption in captions if caption.verdict != "conflict"]
