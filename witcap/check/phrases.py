"""A sentence as its dates and its phrases: the runs of words between connectors and punctuation."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from witcap.check.dates import Date, dates_in
from witcap.check.terms import ARTICLES, Term, terms_of

# Inside a name, these are in lower case.
PARTICLES = frozenset("of the de del della der den di da du la le van von al el bin y d".split())  # noqa: SIM905
_BREAK = re.compile(r"[,;:()\[\]|—]|\s[-–/]|[-–/]\s")
FINITE_VERBS = frozenset("is are was were has have had can could would will did does do".split())  # noqa: SIM905
_IRREGULAR = frozenset(
    """became began beat bore born bought broke brought built came chose drew fell flew fought found
    gave grew held hit kept knew led lost made met paid ran rebuilt rode rose said sang sank saw
    sent shot sold spent stood struck sunk taught threw told took went won wore wrote
    written""".split()  # noqa: SIM905
)
# A date after one of these is still the picture's.
_OF_PICTURES = frozenset(
    """dated depicted drawn engraved illustrated imaged painted photographed pictured viewed
    captured sketched displayed anchored docked moored parked seated dressed surrounded
    cropped appeared looked""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Phrase:
    link: tuple[Term, ...]  # the connectors before it, less articles
    is_set_off: bool  # by punctuation
    terms: tuple[Term, ...]

    @property
    def connector(self) -> str:
        return " ".join(term.key for term in self.link)

    @property
    def start(self) -> int:
        return (self.link or self.terms)[0].start

    @property
    def end(self) -> int:
        return self.terms[-1].end


class Sentence:
    def __init__(self, text: str, is_common: Callable[[str], bool]) -> None:
        self.text = text
        self._is_common = is_common

    @cached_property
    def terms(self) -> list[Term]:
        return terms_of(self.text)

    @cached_property
    def roots(self) -> set[str]:
        return {term.root for term in self.terms if not term.is_connector}

    @cached_property
    def dates(self) -> list[Date]:
        return dates_in(self.text)

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Dates are left out of them."""
        phrases: list[Phrase] = []
        link: list[Term] = []
        is_set_off, is_open = False, False
        for number, term in enumerate(self.terms):
            if _BREAK.search(term.gap):
                link, is_set_off, is_open = [], True, False
            if self.is_in_a_date(term):
                if self._is_followed_by_connector(number):
                    link, is_open = [], False
            elif term.is_connector and not (is_open and self._is_inside_a_name(number)):
                if term.key not in ARTICLES:
                    link, is_set_off, is_open = [*link, term], is_set_off and not is_open, False
            elif is_open:
                last = phrases.pop()
                phrases.append(Phrase(last.link, last.is_set_off, (*last.terms, term)))
            else:
                phrases.append(Phrase(tuple(link), is_set_off and bool(phrases), (term,)))
                link, is_set_off, is_open = [], False, True
        return phrases

    def names_in(self, *phrases: Phrase) -> list[Sequence[Term]]:
        return [name for phrase in phrases for name in self._names(phrase)]

    def is_in_a_date(self, term: Term) -> bool:
        return any(date.start <= term.start < date.end for date in self.dates)

    def is_name(self, term: Term) -> bool:
        if not term.opens:
            return term.is_capitalised
        is_common = self._is_common(term.text) or self._is_common(term.key)
        return not (term.is_number or term.is_connector or is_common)

    @cached_property
    def verbs(self) -> list[Term]:
        """Those that tell of what happened or is so, and not of what the picture shows."""
        return [
            term
            for before, term in pairwise(self.terms)
            if not term.is_capitalised
            and (term.key in FINITE_VERBS or (_is_past(term) and not _awaits_a_noun(before, term)))
        ]

    def event_of(self, date: Date) -> Term | None:
        """The verb that `date` dates. With none it is the picture's, as in `Kalo, c. 1900`."""
        before, after = self.text[: date.start], self.text[date.end :]
        verbs = [verb for verb in self.verbs if verb.end <= date.start]
        if before.count("(") > before.count(")"):
            verbs = [verb for verb in verbs if verb.start > before.rindex("(")]
        elif before.endswith(", ") and after in ("", "."):
            return None
        elif not verbs and re.fullmatch(r"(?:In|On|By|From|Until|Since|Between) ", before):
            verbs = self.verbs[:1]
        since = (t for t in self.terms if verbs and verbs[-1].end <= t.start < date.start)
        return verbs[-1] if verbs and not any(t.key in _OF_PICTURES for t in since) else None

    def _names(self, phrase: Phrase) -> list[list[Term]]:
        """A name takes in its particles, and what is joined to it: `DC-3`, `Cyber-shot`."""
        names: list[list[Term]] = [[]]
        was_name = False
        for place, term in enumerate(phrase.terms):
            goes_on = any(other.is_capitalised for other in phrase.terms[place + 1 : place + 3])
            is_joined = term.gap == "" or (term.gap == "-" and (term.is_number or goes_on))
            was_name = self.is_name(term) or (
                was_name and (is_joined or (term.key in PARTICLES and goes_on))
            )
            if was_name:
                names[-1].append(term)
            if term.owns or not was_name:
                names.append([])
        return list(filter(None, names))

    def _is_inside_a_name(self, number: int) -> bool:
        before, term, *after = self.terms[number - 1 : number + 3]
        following = next((other for other in after if other.key not in PARTICLES), term)
        is_dated = self.is_in_a_date(following)
        is_after_one = self.is_name(before) or before.key == "of"
        if before.opens and term.key == "of":  # `Hallmark of Evald Nielsen`
            return False
        return term.key in PARTICLES and is_after_one and following.is_capitalised and not is_dated

    def _is_followed_by_connector(self, number: int) -> bool:
        """`at the 2014 Belmont Stakes` keeps its link, and `in 2014 at Belmont` gets a new one."""
        return any(term.is_connector for term in self.terms[number + 1 : number + 2])


def _is_past(term: Term) -> bool:
    is_regular = len(term.key) > 3 and term.key.endswith("ed") and not term.key.endswith("eed")
    return term.key in _IRREGULAR or (is_regular and term.key not in _OF_PICTURES)


def _awaits_a_noun(before: Term, term: Term) -> bool:
    """As `a restored` and `four-wheeled` do."""
    is_after_a_preposition = before.key in ("of", "in", "with", "on", "at", "its", "his", "her")
    return before.key in ARTICLES or is_after_a_preposition or term.gap == "-"
