"""Judging a caption's date, as the picture's or as that of something that happened."""

import re

from witcap.check.claims import Status
from witcap.check.dates import Date
from witcap.check.evidence import Evidence, Passage
from witcap.check.phrases import Sentence
from witcap.check.relations import LIKENESSES
from witcap.check.terms import Term
from witcap.text.language import ENGLISH

Judged = tuple[Status, Passage | None]

# Of a sentence's words, the share that a passage must have to tell of the same event.
_SAME_EVENT = 0.6
_NAMED_OCCASION = re.compile(r"\b(?:[Aa]t|of|for) the $")
_PICTURES = LIKENESSES | frozenset(
    """autochrome caricature cartoon daguerreotype etching lithograph postcard poster print sketch
    watercolor watercolour woodcut""".split()  # noqa: SIM905
)


def judge(date: Date, sentence: Sentence, evidence: Evidence) -> Judged:
    if passage := _with_another_year(date, sentence, evidence):
        return "conflict", passage
    verb = sentence.event_of(date)
    # `was led out at the 2014 Derby` dates the Derby, and the record may date that.
    is_a_setting = sentence.text[: date.start].endswith(("at the ", "during the "))
    if verb and not (is_a_setting and _dates_a_thing(date, sentence)):
        return _of_event(date, verb, sentence, evidence)
    compared = [(date.against(known), passage) for passage, known in evidence.picture_dates]
    in_place = [
        (date.against(known), passage)
        for passage in evidence.record
        for known in passage.dates
        if _beside(date, sentence) & _beside(known, passage)
        and (date.against(known) == "differs" or not passage.event_of(known))
        and (_dates_a_thing(date, sentence) or not passage.event_of(known))
    ]
    for relation, passage in (*compared, *in_place):
        if relation == "within":
            return "supported", passage
    # The record may know of the date in a way that these rules miss.
    others = (known for passage in evidence.record for known in passage.dates)
    is_known = any(date.against(k) == "within" for k in others) or _may_agree(date, evidence)
    relevant = compared if _surely_dates_the_picture(date, sentence, evidence) else in_place
    differing = [passage for relation, passage in relevant if relation == "differs"]
    if _dates_a_likeness(date, sentence):  # an 1846 print may well depict `the 1773 riot`
        differing = [p for p in differing if not _dates_a_subject(p)]
    if differing and not is_known:
        return "conflict", differing[0]
    return "unverified", None


def _may_agree(date: Date, evidence: Evidence) -> bool:
    """`1999` leaves `March 1999` open, unless the record has another month of that year too."""
    known = [k for _, k in evidence.picture_dates if bool(k.years) == bool(date.years)]
    exact = [k for k in known if k.month and date.month and k.years == date.years]
    return any(date.against(k) == "overlaps" for k in exact or known)


def _with_another_year(date: Date, sentence: Sentence, evidence: Evidence) -> Passage | None:
    """The record has the same day of the same month, or the same `Panic of`, in another year."""
    known = [(passage, other) for passage in evidence.record for other in passage.dates]
    if not date.years or any(o.years and date.against(o) != "differs" for _, o in known):
        return None
    owner = _owner(date, sentence)
    for passage, other in known:
        is_same_day = date.day and (date.month, date.day) == (other.month, other.day)
        if other.years and (is_same_day or (owner and owner == _owner(other, passage))):
            return passage
    return None


def _owner(date: Date, sentence: Sentence) -> str:
    *_, noun, link = "", "", *(term.root for term in sentence.terms if term.end <= date.start)
    return noun if link == "of" else ""


def _of_event(date: Date, verb: Term, sentence: Sentence, evidence: Evidence) -> Judged:
    """Only a passage that tells of the same event can settle it."""
    roots = {root for root in sentence.roots if not root[0].isdigit()}
    passages = (*evidence.record, *evidence.sentences_with(verb.text))
    compared = [
        (date.against(known), passage)
        for passage in passages
        if verb.root in {term.root for term in passage.terms}
        and len(roots & passage.roots) >= _SAME_EVENT * len(roots)
        for known in passage.dates
        if ((event := passage.event_of(known)) and event.root == verb.root)
        or passage.source != "article"
    ]
    for relation, passage in compared:
        if relation == "within":
            return "supported", passage
    is_known = any(date.against(known) != "differs" for p in passages for known in p.dates)
    # The article may tell the same of something else: Mosaic was released too.
    subject = {t.root for t in sentence.terms if t.end <= verb.start and sentence.is_name(t)}
    is_titled = subject <= evidence.title.roots
    differing = [p for _, p in compared if p.source != "article" or is_titled or subject & p.roots]
    if differing and not is_known:
        return "conflict", differing[0]
    recorded = (p for p, known in evidence.picture_dates if date.against(known) == "within")
    telling = next((p for p in recorded if verb.root in p.roots), None)
    return ("supported", telling) if telling else ("unverified", None)


def _surely_dates_the_picture(date: Date, sentence: Sentence, evidence: Evidence) -> bool:
    """`the 1912 church` and `Belu (1850–1920)` date a thing. Only English verbs are read."""
    before, after = sentence.text[: date.start], sentence.text[date.end :]
    if evidence.language != ENGLISH:
        return before.endswith((", ", "(")) and after in ("", ".", ")") and len(date.years) == 1
    others = (other for other in sentence.dates if other != date and len(other.years) == 1)
    if any(o.against(known) == "within" for o in others for _, known in evidence.picture_dates):
        return False  # `1868 painting of a meeting in 1865`
    if date.bound or (1 < len(date.years) != 10 and before.endswith("(")):
        return False
    is_an_occasion = before.endswith(("during the ", "during a ", "during his ", "during her "))
    # `at the 1960 Olympics` says when, and `at the 1912 church` where.
    is_an_occasion |= bool(_NAMED_OCCASION.search(before)) and after[1:2].isupper()
    return is_an_occasion or not _dates_a_thing(date, sentence)


def _dates_a_thing(date: Date, sentence: Sentence) -> bool:
    following = next((term for term in sentence.terms if term.start == date.end + 1), None)
    if sentence.verbs and sentence.text[: date.start].endswith("("):
        return True
    if not following or following.gap != " " or following.is_connector:
        return False
    return not (_dates_a_likeness(date, sentence) or date.month)


def _dates_a_likeness(date: Date, sentence: Sentence) -> bool:
    """As in `a 1699 Spanish drawing`."""
    dated = (p.terms for p in sentence.phrases if any(t.start == date.end + 1 for t in p.terms))
    return any(term.key in _PICTURES for term in next(dated, ()) if term.start > date.end)


def _dates_a_subject(passage: Passage) -> bool:
    is_prose = passage.source == "description"
    return is_prose and all(_dates_a_thing(date, passage) for date in passage.dates)


def _beside(date: Date, sentence: Sentence) -> set[str]:
    """The words next to it: `2014 Belmont Stakes` and `Belmont Stakes 2014` share one."""
    before = [term for term in sentence.terms if term.end <= date.start][-2:]
    after = [term for term in sentence.terms if term.start >= date.end][:2]
    return {term.root for term in (*before, *after) if not term.is_connector}
