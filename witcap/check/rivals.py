"""Whether the record names someone or something else where the caption has a name that it lacks."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import dropwhile, pairwise, takewhile

from witcap.check.evidence import Evidence, Passage
from witcap.check.names import Name, holds, is_in_article
from witcap.check.phrases import PARTICLES, Phrase, Sentence
from witcap.check.terms import ARTICLES, Term, terms_of
from witcap.text.lexicon import usage

_RARE = 1e-6  # of running English
_ALIKE = 0.85
_LONG_SLOT = 3
# A picture is in many places at once, so another place is seldom a contradiction.
_PLACING = frozenset({"in", "at", "near", "on", "from"})


def rival(
    name: Name, phrase: Phrase, caption: Sequence[Sentence], evidence: Evidence
) -> Passage | None:
    said = {root for sentence in caption for root in sentence.roots}
    if passage := _with_namesake(name, said, evidence):
        return passage
    if not (strange := _strange_part(name, evidence)):
        return None
    sentence = next(s for s in caption if any(phrase is own for own in s.phrases))
    is_subject = sentence is caption[0] and _is_subject(name, phrase, sentence)
    for passage, other, is_titled in _left_out(said, evidence):
        before, after = _shared_slot(strange, sentence, other, passage)
        if _is_one_slot(before, after, is_titled):
            return passage
        # `Newark Cathedral.jpg` may well show the Cathedral Basilica.
        is_hinted = passage.source == "file-name" and any(t.root in passage.roots for t in name)
        may_be_both = (is_hinted and not after) or _is_setting(other, passage)
        if is_subject and is_titled and not may_be_both:
            return passage
    for passage, other in _titles(evidence):
        # The caption has a word of the title elsewhere, so the slot must be a long one.
        before, after = _shared_slot(strange, sentence, other, passage)
        if sum(not term.is_connector for term in (*before, *after)) >= _LONG_SLOT:
            return passage
    return None


def _with_namesake(name: Name, said: set[str], evidence: Evidence) -> Passage | None:
    """`Michael Collins`, where the record has Eileen Collins."""
    if len(name) < 2 or any(len(t.key) < 3 or evidence.is_ordinary(t) for t in name[-2:]):
        return None
    given, family = name[-2:]
    for passage in evidence.describing:
        for before, term in pairwise(passage.terms):
            is_given = term.key == family.key and term.gap == " " and before.is_capitalised
            is_other = before.root not in said and before.key[0] != given.key[0]
            if is_given and is_other and not evidence.is_ordinary(before):
                wholes = ([before, given, family], [given, before, family])
                if not any(is_in_article(whole, evidence) for whole in wholes):
                    return passage
    return None


def _strange_part(name: Name, evidence: Evidence) -> Name:
    """What the record lacks of `Brigadier Ana Belu`, if that is enough to be another name."""
    recorded = evidence.record_roots
    rest = dropwhile(lambda term: term.root in recorded, name)
    part = list(takewhile(lambda term: term.root not in recorded, rest))
    is_a_word = usage(name[0].key) > (0 if name[0].opens else _RARE)
    is_slight = len(part) < 2 and (len(name) > 1 or is_a_word)
    keys = {term.key for passage in evidence.record for term in passage.terms}
    is_respelled = any(len(t.key) > 4 and get_close_matches(t.key, keys, 1, _ALIKE) for t in part)
    is_initials = len(part) == 1 and _abbreviates(part[0], evidence)
    return [] if is_slight or is_respelled or is_initials else part


def _abbreviates(term: Term, evidence: Evidence) -> bool:
    """As `MDP` does a Markov decision process. One letter may stand for anything."""
    initials = (
        "".join(word.key[0] for word in passage.terms if not word.is_connector)
        for passage in evidence.describing
    )
    return term.text.isupper() and (len(term.key) == 1 or any(term.key in run for run in initials))


def _left_out(said: set[str], evidence: Evidence) -> Iterator[tuple[Passage, Name, bool]]:
    """The record's names that the caption has no telling word of, and if each is the title."""
    titles = dict(_titles(evidence))
    tidied = next((p for p in evidence.describing if p.source == "file-name"), None)
    # In a name's raw forms, words that the caption has may be run together.
    for passage in (p for p in evidence.describing if p.source != "file-name" or p is tidied):
        names = [(titles[passage], True)] if passage in titles else []
        names += [(name, False) for name in passage.names_in(*passage.phrases)]
        for name, is_titled in names:
            if len(name) == 1 and len(name[0].key) <= 2:  # `OR` may be Oregon
                continue
            # `Werribee` tells one river from another, and `River` doesn't.
            rare = [term for term in name if len(term.key) > 2 and not evidence.is_ordinary(term)]
            if not any(t.root in said and t.key not in PARTICLES for t in rare or name):
                yield passage, name, is_titled


def _titles(evidence: Evidence) -> Iterator[tuple[Passage, Name]]:
    """Where the record has the article's title."""
    title = terms_of(evidence.title.text.partition(",")[0])
    for passage in evidence.describing:
        if title and holds(passage.terms, title):
            start = max(n for n in range(len(passage.terms)) if holds(passage.terms[n:], title))
            yield passage, passage.terms[start : start + len(title)]


def _is_subject(name: Name, phrase: Phrase, sentence: Sentence) -> bool:
    """The caption's first name, unless it gives a maker, an origin or a setting of one word."""
    if len(name) == 1 and name[0].text.isupper():  # `CD reissue`
        return False
    is_a_whole = phrase.connector == "of" and phrase in sentence.phrases[1:2]
    # A rare word that opens `Effigy of Ana Belu` looks like a name.
    is_after_a_word = is_a_whole and len(sentence.phrases[0].terms) == 1
    is_after_a_word &= name[-1] == phrase.terms[-1]  # but not `George of Kalo square`
    first = next(n for own in sentence.phrases[is_after_a_word:] for n in sentence.names_in(own))
    is_shown = not phrase.connector or (len(name) > 1 and phrase.connector not in ("by", "from"))
    return first[0] == name[0] and (is_a_whole or (is_shown and not phrase.is_set_off))


def _is_setting(name: Name, passage: Passage) -> bool:
    phrase = next((p for p in passage.phrases if name[0] in p.terms), None)
    return bool(phrase and phrase.connector in (_PLACING - {"on"}) | {"by"})


def _shared_slot(
    name: Name, sentence: Sentence, other: Name, passage: Passage
) -> tuple[list[Term], list[Term]]:
    """The words that the two stand between, nearest first: `cliffs along the … in`."""
    before, after = map(_agreeing, _around(name, sentence), _around(other, passage))
    return before, after


def _is_one_slot(before: Sequence[Term], after: Sequence[Term], is_titled: bool) -> bool:
    """A caption that drops the title for another name needs less in common with the record."""
    if len(before) + len(after) < 2:
        return False
    is_loose = before[0].key in _PLACING if before else not after[0].is_connector
    needed = 2 if is_loose and not is_titled else 1
    return sum(not term.is_connector for term in (*before, *after)) >= needed


def _around(name: Name, sentence: Sentence) -> tuple[list[Term], list[Term]]:
    terms = [term for term in sentence.terms if term.key not in ARTICLES]
    before = [term for term in reversed(terms) if term.end <= name[0].start]
    return before, [term for term in terms if term.start >= name[-1].end]


def _agreeing(ours: Iterable[Term], theirs: Iterable[Term]) -> list[Term]:
    pairs = takewhile(lambda pair: pair[0].root == pair[1].root, zip(ours, theirs, strict=False))
    return [term for term, _ in pairs]
