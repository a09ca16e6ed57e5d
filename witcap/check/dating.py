"""The rules for dates: whether the evidence gives a caption's date, or the record another."""

import re
from collections.abc import Iterator

from witcap.check.claims import Claim
from witcap.check.evidence import Evidence, Passage
from witcap.text.dates import Date, dates_in
from witcap.text.phrases import Span
from witcap.text.words import FUNCTION_WORDS, words

_DESCRIBING_SENTENCES = 3
_FAR = 12  # words into a caption, where it has most likely begun to tell of something else
# A date after `which` or a verb in the past is an event's, unless it tells of making the picture.
_EVENT = re.compile(
    r"""(?x) \b (?! (?:dat|depict|engrav|photograph|paint|pictur|view|dock|moor|park|seat)ed\b )
    (?:[a-z]{2,}[^\We]ed|[Ss]canned|[Uu]ploaded|was|were|born|built|rebuilt|won|sunk|sold|b\.|d\.
    |which|who) (?!\w) (?:(?!taken|pictured|photographed)[^;()])* $"""
)


def unknown_dates(caption: str, evidence: Evidence) -> Iterator[Span]:
    """Those that say more than any date in the evidence."""
    for date in dates_in(caption):
        known = (other for passage in evidence.passages for other in evidence.dates(passage))
        if not any(date.against(other) == "within" for other in known):
            yield date.start, date.end


def clashes(caption: str, evidence: Evidence) -> Iterator[Claim]:
    """Dates that the record gives otherwise: after the same two words, or to the picture."""
    recorded = [(passage, date) for passage in evidence.record for date in evidence.dates(passage)]
    for date in dates_in(caption):
        lead = _lead(date, caption)
        rivals = [(p, other) for p, other in recorded if lead and _lead(other, p.text) == lead]
        is_early = len(words(caption[: date.start])) <= _FAR
        if not rivals and is_early and _is_the_pictures(date, caption):
            is_known = any(date.against(other) != "differs" for _, other in recorded)
            rivals = [] if is_known else picture_dates(evidence)
        if rivals and all(date.against(other) == "differs" for _, other in rivals):
            yield rivals[0][0].settles(caption, (date.start, date.end), "conflict")


def unrecorded(caption: str, evidence: Evidence) -> Iterator[Span]:
    """Those that differ from all of the record's."""
    recorded = [date for passage in evidence.record for date in evidence.dates(passage)]
    for date in dates_in(caption):
        if {date.against(other) for other in recorded} == {"differs"}:
            yield date.start, date.end


def possible_dates(caption: str, evidence: Evidence) -> Iterator[Span]:
    """Those that a span or a rough date allows. A model can't work that out."""
    for date in dates_in(caption):
        known = [k for _, k in picture_dates(evidence) if not (k.is_sharp and date.is_sharp)]
        if any(date.against(other) != "differs" for other in known):
            yield date.start, date.end


def picture_dates(evidence: Evidence) -> list[tuple[Passage, Date]]:
    given = [(evidence.fields[0], evidence.date.date)] if evidence.date.date else []
    return given + [
        (passage, date)
        for passage in (*evidence.description[:_DESCRIBING_SENTENCES], *evidence.file_name)
        for date in dates_in(passage.text)
        if _is_the_pictures(
            date, passage.text[: date.end if passage.source == "file-name" else None]
        )
    ]


def _is_the_pictures(date: Date, text: str) -> bool:
    """`the 1912 church` and `Belu (1850–1920)` date a thing, and `built in 1912` an event."""
    following = re.match(r" ([^\W\d]+)", text[date.end :])
    dates_a_thing = following and following[1].islower() and following[1] not in FUNCTION_WORDS
    return bool(date.period) and not (dates_a_thing or _EVENT.search(text, 0, date.start))


def _lead(date: Date, text: str) -> list[str]:
    """The verb and the preposition before an event's date, such as `sunk in`."""
    found = re.search(r"(\w{3,}) (\w+) $", text[: date.start])
    return words(found[0]) if found and _EVENT.search(found[0].lower()) else []
