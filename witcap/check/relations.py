"""Whether the record has a phrase's words together, and joined to the rest as the caption has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from witcap.check import names
from witcap.check.contrasts import kind_of, neighbours
from witcap.check.evidence import Evidence, Passage
from witcap.check.phrases import Phrase, Sentence
from witcap.check.terms import ARTICLES, NEGATIONS, Term

# These claim nothing.
EMPTY_WORDS = frozenset(
    """depicted depicting depiction depicts example examples featuring image images overview photo
    photos picture pictured pictures seen showing shown shows typical view viewed views
    location""".split()  # noqa: SIM905
)
# A picture of one of these is still a picture of its subject.
LIKENESSES = EMPTY_WORDS | frozenset(
    """close up detail diagram drawing engraving exterior illustration interior map painting
    panorama portrait shot snapshot model part""".split()  # noqa: SIM905
)
_TRIBUTES = frozenset(
    """birthplace bust grave gravestone memorial monument mural plaque signature star statue
    tomb""".split()  # noqa: SIM905
)
_PLACES = frozenset({"in", "at", "on", "during", "inside", "within"})
_COMPANY = frozenset({"and", "with"})


@dataclass(frozen=True)
class Found:
    passage: Passage
    number: int  # of the phrase there

    @property
    def phrase(self) -> Phrase:
        return self.passage.phrases[self.number]


def telling(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.key not in EMPTY_WORDS]


def with_words(words: Sequence[Term], sentence: Sentence, evidence: Evidence) -> Iterator[Found]:
    """The record's phrases that have them all. `toad tunnel` is in `tunnel for toads`."""
    for passage in evidence.record:
        for number, phrase in enumerate(passage.phrases):
            following = passage.phrases[number + 1 : number + 2]
            more = (term for p in following if p.connector in ("of", "for") for term in p.terms)
            terms = [*phrase.terms, *more]
            starts_here = any(term.root == word.root for term in phrase.terms for word in words)
            if starts_here and all(_has(word, sentence, terms, passage) for word in words):
                yield Found(passage, number)


def with_name(name: names.Name, evidence: Evidence) -> Iterator[Found]:
    """The phrases in which it starts."""
    for passage in evidence.record:
        for number, phrase in enumerate(passage.phrases):
            rest = [term for term in passage.terms if term.start >= phrase.terms[0].start]
            later = [term for term in rest if term.start >= phrase.end]
            if names.holds(phrase.terms, name) or (
                names.holds(rest, name) and not names.holds(later, name)
            ):
                yield Found(passage, number)


def is_joined_alike(number: int, sentence: Sentence, found: Found, evidence: Evidence) -> bool:
    """Whether the record gives `found` the part that the sentence gives its phrase `number`."""
    phrase, theirs = sentence.phrases[number], found.phrase.connector
    ours = phrase.connector
    before = sentence.phrases[number - 1] if number else None
    if ours == theirs and (ours or not number) and not _is_only_mentioned(found, sentence):
        return _keeps_order(phrase, sentence, found)
    if before and _follows_alike(before, phrase, found.passage):
        return True
    if not NEGATIONS.isdisjoint(f"{ours} {theirs}".split()):
        return False
    is_shown = not ours or (ours == "of" and before is not None and _is_likeness(before))
    if is_shown:
        is_there = theirs in {"", "of", *_PLACES, *_COMPANY} or theirs.split()[-1] in ("is", "was")
        return is_there and not _is_only_mentioned(found, sentence)
    if ours in _PLACES:
        is_placed = theirs in _PLACES or (not theirs and found.phrase.is_set_off)
        is_placed |= before is not None and before.terms[-1].key == "location"
        return is_placed or (theirs in ("", "of") and _is_a_place(phrase, evidence))
    if ours in _COMPANY:
        return theirs in _COMPANY or (ours == "and" and found.phrase.is_set_off and not theirs)
    if ours in ("of", "for") and before:  # `cover of Abbey Road` is `Abbey Road cover`
        in_both = [t for t in found.phrase.terms if t.root in {own.root for own in before.terms}]
        is_plain = not sentence.names_in(before) or not any(t.is_capitalised for t in in_both)
        is_apart = ours == "of" and found.phrase.is_set_off
        return not theirs and ((is_plain and bool(in_both)) or is_apart)
    return False


def _follows_alike(before: Phrase, phrase: Phrase, passage: Passage) -> bool:
    """Whether the very words around the join are there, however their capitals divide them."""
    join = [term.root for term in (before.terms[-1], *phrase.link, phrase.terms[0])]
    roots = [term.root for term in passage.terms if term.key not in ARTICLES]
    return bool(phrase.link) and any(roots[n : n + len(join)] == join for n in range(len(roots)))


def _has(word: Term, sentence: Sentence, terms: Sequence[Term], passage: Passage) -> bool:
    """A number or a colour must be that of the same thing."""
    return any(
        term.root == word.root
        and (not kind_of(word) or _are_placed_alike(word, sentence, term, passage))
        for term in terms
    )


def _are_placed_alike(word: Term, sentence: Sentence, term: Term, passage: Passage) -> bool:
    ours = {root for _, root in neighbours(word, sentence)}
    theirs = {root for _, root in neighbours(term, passage)}
    is_alone = sum(kind_of(other) == kind_of(term) for other in passage.terms) == 1
    return bool(ours & theirs) or (is_alone and not word.is_number)


def _is_likeness(phrase: Phrase) -> bool:
    return phrase.terms[-1].key in LIKENESSES


def _is_only_mentioned(found: Found, sentence: Sentence) -> bool:
    """Ana Belu isn't in a picture of `the grave of Ana Belu`, `Belu's house` or `Belu statue`."""
    phrase, said = found.phrase, sentence.roots
    if phrase.connector == "of" and found.number:
        before = found.passage.phrases[found.number - 1]
        is_apart = not _is_likeness(before) and said.isdisjoint(t.root for t in before.terms)
        return is_apart and sentence.phrases[0].terms[-1].root in {t.root for t in phrase.terms}
    for name, thing in pairwise(phrase.terms):
        is_named = name.is_capitalised and name.root in {t.root for t in sentence.phrases[0].terms}
        if is_named and thing.key in _TRIBUTES and thing.root not in said:
            return True
    is_owned = any(term.owns and term.root in said for term in phrase.terms[:-1])
    is_left_out = phrase.terms[-1].root not in said and not any(t.owns for t in sentence.terms)
    return is_owned and is_left_out


def _keeps_order(phrase: Phrase, sentence: Sentence, found: Found) -> bool:
    """`Smith tackles Jones` isn't `Jones tackles Smith`."""
    roots = [term.root for term in found.phrase.terms]
    own = sentence.names_in(phrase)
    places = [roots.index(name[-1].root) for name in own if name[-1].root in roots]
    return places == sorted(places)


def _is_a_place(phrase: Phrase, evidence: Evidence) -> bool:
    """A file's name has no prepositions, but the article may show which one suits a word."""
    roots = {term.root for term in phrase.terms}
    return any(
        other.connector in _PLACES
        and other.terms[0].root in roots
        and other.terms[-1].root in roots
        for passage in evidence.sentences_with(phrase.terms[-1].text)
        for other in passage.phrases
    )
