"""Words that rule each other out: two numbers, two colours, left and right."""

from collections.abc import Sequence

from witcap.check.evidence import Passage
from witcap.check.phrases import Sentence
from witcap.check.terms import ARTICLES, Term

_SETS = """
    red orange yellow green blue purple pink brown black white gray
    left right
    north south east west northeast northwest southeast southwest
    northern southern eastern western
    front rear side
    upper lower
    top bottom
    above below
    interior exterior
    inside outside
    obverse reverse
    before after
    with without
    male female
    man woman
    day night
    sunrise sunset
    spring summer autumn winter
    largest smallest
    oldest youngest newest
    highest lowest
    father mother son daughter brother sister wife husband
    painting photo drawing engraving statue
"""
_KINDS = {word: line for line in _SETS.strip().splitlines() for word in line.split()}
_KINDS["last"] = "ordinal"


def kind_of(term: Term) -> str:
    """Nothing for a word that rules no other out."""
    if term.is_number:
        return "ordinal" if term.key.endswith("th") else "number"
    return _KINDS.get(term.key, "")


def neighbours(term: Term, sentence: Sentence, reach: int = 2) -> set[tuple[int, str]]:
    """The nearest word on each side that says something, with its side."""
    terms = [other for other in sentence.terms if other.key not in ARTICLES or other is term]
    place = terms.index(term)
    sides = (
        (-1, terms[max(place - reach, 0) : place][::-1]),
        (1, terms[place + 1 : place + 1 + reach]),
    )
    return {
        (side, found.root)
        for side, near in sides
        if (found := next((other for other in near if not other.is_connector), None))
    }


def contradiction(
    term: Term, sentence: Sentence, said: set[str], record: Sequence[Passage]
) -> Passage | None:
    """The passage that has another word of `term`'s kind in its place, where none has `term`."""
    if not (kind := kind_of(term)):
        return None
    own = _place(term, sentence)
    in_place = [
        (passage, other)
        for passage in record
        for other in passage.terms
        if kind_of(other) == kind
        and not passage.is_in_a_date(other)
        and own & _place(other, passage)
    ]
    is_a_legend = any(sum(kind_of(t) == kind for t in p.terms) > 2 for p, _ in in_place)
    if any(other.key == term.key for _, other in in_place) or (is_a_legend and not term.is_number):
        return None
    # In `red and blue cars` each colour is true.
    for passage, other in in_place:
        if (other.root not in said or term.root in passage.roots) and not _counts(other, passage):
            return passage
    return None


def _place(term: Term, sentence: Sentence) -> set[tuple[int, str]]:
    """A number belongs to the word beside it, and not to one past a comma or to another number."""
    if not term.is_number:
        return neighbours(term, sentence)
    following = next((other for other in sentence.terms if other.start >= term.end), term)
    is_apart = {-1: "," in term.gap, 1: "," in following.gap}
    near = neighbours(term, sentence, 1)
    return {(side, root) for side, root in near if not (is_apart[side] or root[0].isdigit())}


def _counts(term: Term, passage: Passage) -> bool:
    """As the 2 of `Kalo church 2.jpg` and `02 Kalo church.jpg` does."""
    is_first = term is passage.terms[0] and term.text.startswith("0")
    is_last = term is passage.terms[-1] and term.gap != "-"
    return passage.source == "file-name" and term.is_number and (is_first or is_last)
