"""From one figure's candidates to its suggestions: scoring, judging and choosing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from witcap.caption.candidates import Draft
from witcap.caption.evidence import FigureEvidence, Scored
from witcap.caption.neighbours import Retrieved
from witcap.caption.suggestions import Caption
from witcap.figure import Context
from witcap.generate.cuts import DESCRIPTION
from witcap.generate.interface import Candidate
from witcap.generate.ties import ARTICLE, tie
from witcap.rank.reranker import Reranker
from witcap.text import rules
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.words import PICTURE_WORDS, content_words, gist, stem

_FEWEST_WITH_A_TIE, _MOST_ROUNDS = 3, 4
# The reranker doesn't score a tie. It has the score of the caption that it extends, less this.
_TIE_COST = 1.0


@dataclass(frozen=True)
class Shortlist:
    scored: Sequence[Scored] = ()
    scale: float = 0.0  # from the cost of unverified claims to a part of the score
    takes_a_tie: bool = False  # a caption that quotes the article, in the last place


def rerank(reranker: Reranker, found: Retrieved, draft: Draft) -> Shortlist:
    """The few best that differ."""
    if not (pool := draft.pool):
        return Shortlist()
    evidence = draft.evidence
    takes_a_tie = evidence.language == ENGLISH and draft.count >= _FEWEST_WITH_A_TIE
    costs = np.array([evidence.risk(candidate.text) for candidate in pool.candidates])
    with rules.using(reranker.settings.text_rules):
        offer = replace(pool.offer(found), costs=costs)
        if takes_a_tie and _tie(offer.texts[int(reranker.scores(offer).argmax())], draft):
            offer = replace(offer, wanted=())  # one fuller caption is enough
        ranked = reranker.rerank(offer, evidence.image, draft.count)
    scored = [(pool.candidates[one.number], one.parts) for one in ranked]
    return Shortlist(scored, reranker.inflation(offer.situation), takes_a_tie)


def likeliest(draft: Draft) -> Shortlist:
    """In place of reranking: the generator's own order."""
    first = draft.pool.candidates[: draft.count] if draft.pool else []
    return Shortlist([(one, {"likelihood": round(one.per_token, 4)}) for one in first])


def judge(
    draft: Draft, shortlisted: Callable[[Draft], Shortlist]
) -> tuple[Shortlist, list[Caption]]:
    """A candidate that the model finds in conflict leaves its place to the next."""
    for _ in range(_MOST_ROUNDS):
        shortlist = shortlisted(draft)
        judged = draft.evidence.judged(shortlist.scored, shortlist.scale)
        sound = [caption for caption in judged if caption.verdict != "conflict"]
        if len(sound) == len(judged):
            break
        draft = draft.without_conflicts()
    return shortlist, sound


def choose(
    judged: list[Caption],
    shortlist: Shortlist,
    draft: Draft,
    quoted: Sequence[str],
    evidence: FigureEvidence,
) -> list[Caption]:
    """What is `quoted` in the article's own language, a point apart, then the rest by score."""
    if shortlist.takes_a_tie and judged and (tied := _tied(judged, draft, shortlist.scale)):
        judged = [*judged[: draft.count - 1], tied]
    best = max((caption.score for caption in judged), default=0.0)
    first = evidence.judged([
        (Candidate(text, DESCRIPTION, 0.0), {"description": round(best + len(quoted) - place, 4)})
        for place, text in enumerate(quoted)
    ])  # fmt: skip
    others = [caption for caption in judged if gist(caption.text) not in map(gist, quoted)]
    others.sort(key=lambda caption: -caption.score)
    return [caption for caption in first if caption.verdict != "conflict"] + others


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
    return caption.verdict == "supported" and caption.generator != ARTICLE and any(added)


def _tie(caption: str, draft: Draft) -> str:
    tied = tie(caption, draft.context)
    return tied if tied and draft.evidence.allows(tied) else ""


def _tied(captions: Sequence[Caption], draft: Draft, scale: float) -> Caption | None:
    """Supported ones are tried first, as a tie would lend the article's weight to a guess."""
    kept = captions[:-1] if len(captions) > 1 else captions
    for caption in [*(c for c in kept if c.verdict == "supported"), captions[0]]:
        tied = _tie(caption.text, draft)
        if tied and gist(tied) not in [gist(other.text) for other in captions]:
            parts = caption.signals | {"length": round(caption.signals["length"] - _TIE_COST, 4)}
            scored = [(Candidate(tied, ARTICLE, 0.0), parts)]
            (result,) = draft.evidence.judged(scored, scale)
            if result.score >= caption.score:  # the article has vouched for what it extends
                (result,) = draft.evidence.judged(scored)
            if result.verdict != "conflict":
                return result
    return None
