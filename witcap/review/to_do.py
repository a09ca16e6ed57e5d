"""Where a figure stands in an editor's to-do list, and what to do about it."""

from collections.abc import Iterable
from dataclasses import replace

from witcap.caption.strays import can_tell_names
from witcap.check.claims import pieces, short_quote
from witcap.check.evidence import Evidence
from witcap.check.names import names_in
from witcap.review.reviews import NEEDING_WORK, THE_REST, FigureReview
from witcap.text.lexicon import usage
from witcap.text.phrases import overlaps
from witcap.text.words import words

_FACTS_LISTED = 3


def placed(review: FigureReview, evidence: Evidence, lacks_record: bool) -> FigureReview:
    """`lacks_record` if the file's couldn't be fetched, which leaves a caption unchecked."""
    if lacks_record and review.verdict == "fits":
        review = replace(review, verdict="unchecked")
    facts = _unverified_facts(review, evidence)
    said = "The file's description couldn't be fetched. " * lacks_record + _to_check(review, facts)
    record = dict.fromkeys(passage.quote for passage in (*evidence.description, *evidence.fields))
    return replace(
        review,
        description=" · ".join(record),
        urgency=_urgency(review, facts),
        label=_label(review),
        to_check=said.strip(),
    )


def _unverified_facts(review: FigureReview, evidence: Evidence) -> list[str]:
    """Its dates and numbers, and the names that the file's record lacks."""
    caption, has_names = review.caption, can_tell_names(review.caption, evidence.language)
    doubted = [(claim.start, claim.end) for claim in review.claims if claim.status != "supported"]
    spans = (s for s in names_in(caption, evidence) if any(overlaps(s, own) for own in doubted))
    # A caption's first word has a capital anyway.
    facts = (
        caption[start:end] for start, end in spans if start or not usage(caption[:end].lower())
    )
    return [
        fact
        for fact in facts
        if _is_a_number(fact) or (has_names and not evidence.recorded.issuperset(words(fact)))
    ]


def _urgency(review: FigureReview, facts: list[str]) -> float:
    """The whole number is its group, and the fraction its place there."""
    if review.verdict in NEEDING_WORK:
        return NEEDING_WORK.index(review.verdict) + round((review.fit or 0) / 2, 4)
    if facts:
        return len(NEEDING_WORK) + (not any(map(_is_a_number, facts))) / 2
    return THE_REST + (not review.lacks_alt) / 2 + (review.verdict == "fits") / 4


def _label(review: FigureReview) -> str:
    if review.verdict == "fits" and review.claims_verdict != "supported":
        return "fits, but unverified"
    shows_fit = review.verdict in ("fits", "doubtful") and not review.swapped_with
    return f"{review.verdict} {review.fit:.0%}" if shows_fit else review.verdict


def _to_check(review: FigureReview, facts: list[str]) -> str:
    for claim in review.claims:
        if claim.status == "conflict":
            return f"Compare “{claim.text}” with the {claim.source}: “{short_quote(claim)}”."
    if review.verdict == "missing":
        return "Write a caption."
    if review.swapped_with:
        return f"It may have been swapped with that of {review.swapped_with}."
    if review.verdict == "doubtful":
        return "See whether the caption is another image's."
    marks = pieces(review.caption, review.claims)
    phrases = [text for text, status in marks if status == "unverified"]
    if doubted := facts if 0 < len(facts) <= _FACTS_LISTED else phrases:
        return f"Nothing confirms {_quoted(doubted)}."
    return "Compare it with the picture." if review.fit is None else ""


def _is_a_number(fact: str) -> bool:
    return any(map(str.isdigit, fact))


def _quoted(texts: Iterable[str]) -> str:
    return ", ".join(f"“{text}”" for text in dict.fromkeys(texts))
