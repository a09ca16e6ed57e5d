"""Choosing a figure's suggestions from its shortlist: the best, and then others that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from witcap.caption.candidates import Draft
from witcap.caption.evidence import FigureEvidence
from witcap.caption.shortlist import Entry
from witcap.caption.suggestions import Caption
from witcap.figure import Context
from witcap.generate.cuts import DESCRIPTION, last_resorts
from witcap.generate.interface import Candidate
from witcap.generate.kinds import KINDS
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.words import PICTURE_WORDS, content_words, gist, stem, stems

# A higher cost would put scraps of the file's name ahead of harmless guesses.
_UNVERIFIED_COST = 1.0
# For the places after the first, and chosen on the graded captions in `data/critic/val.jsonl`.
_NEW_KIND_WORTH, _NEW_WORD_WORTH, _LIKENESS_COST, _CHECKS_WEIGHT = 4.0, 16.0, 40.0, 8.0
_TITLES_WORTH = 100.0
_WITHOUT_A_CRITIC = 4.0  # the reranker's scores lie so much closer together than the critic's


def choose(draft: Draft, shortlist: Sequence[Entry], varies: bool = True) -> list[Caption]:
    """The checker is slow, and only ever lowers a score, so it reads just those that would win."""
    evidence, read = draft.evidence, set[str]()
    title = stems(evidence.context.page_title) if evidence.catalogued else set()
    while True:
        chosen = list(islice(_varied(shortlist, title) if varies else shortlist, draft.count))
        captions = evidence.judged([(entry.candidate, entry.parts) for entry in chosen])
        if not (verdicts := {c.text: c.verdict for c in captions if c.text not in read}):
            break
        read.update(verdicts)
        shortlist = [
            replace(entry, parts=entry.parts | {"check": -_UNVERIFIED_COST})
            if varies and verdicts.get(entry.text) == "unverified"
            else entry
            for entry in shortlist
            if verdicts.get(entry.text) != "conflict"
        ]
    if draft.pool and not chosen and evidence.language == ENGLISH:
        return _sound(evidence.judged([(c, {}) for c in last_resorts(draft.pool.context)]))
    captions = [replace(c, weak=_is_weak(entry)) for c, entry in zip(captions, chosen, strict=True)]
    return captions[:1] + sorted(captions[1:], key=_place) if varies else captions


def _varied(shortlist: Sequence[Entry], title: set[str]) -> Iterator[Entry]:
    """The best score, then whichever adds most. No weak one is taken while a sound one is left.

    The first has all the words of a catalogue's `title`, if one does.
    """
    left, said, kinds = list(shortlist), list[set[str]](), set[str]()

    def worth(entry: Entry) -> float:
        if not kinds:
            return entry.score + _TITLES_WORTH * (title <= stems(entry.text))
        # The reranker favours the usual caption, so the critic's word alone counts for the others.
        own = _WITHOUT_A_CRITIC * entry.score
        if entry.publishable is not None:
            own = entry.parts["critic"] + _CHECKS_WEIGHT * entry.parts["check"]
        own += _NEW_KIND_WORTH * (entry.candidate.kind not in {*kinds, "usual"})
        says = stems(entry.text)
        likeness = max(len(says & other) / max(len(says | other), 1) for other in said)
        return own + _NEW_WORD_WORTH * bool(says.difference(*said)) - _LIKENESS_COST * likeness

    while left:
        yield (best := max(left, key=lambda entry: (not _is_weak(entry), worth(entry))))
        left.remove(best)
        said.append(stems(best.text))
        kinds.add(best.candidate.kind)


def _is_weak(entry: Entry) -> bool:
    return entry.publishable is not None and entry.publishable < 0.5


def _place(caption: Caption) -> tuple[bool, bool, int]:
    """The weak come last, after the unverified. Otherwise `short`, `full`, `tied` and `usual`."""
    kind = (*KINDS[1:], "usual").index(caption.kind)
    return caption.weak, caption.verdict != "supported", kind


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
    is_titled = evidence.catalogued and evidence.catalogued.title
    if (
        evidence.language != ENGLISH
        or is_titled
        or any(_adds_something(c, context) for c in captions)
    ):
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
