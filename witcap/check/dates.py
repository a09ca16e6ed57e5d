"""The dates in a text, and how two of them compare."""

import re
from dataclasses import dataclass
from typing import Literal

from witcap.check.terms import terms_of

_MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
_MONTH = "(?:{})".format("|".join(f"(?i:{m[:3]}(?:{m[3:]}|t)?)\\b\\.?" for m in _MONTHS))
_YEAR, _DAY = r"(?:1\d{3}|20\d\d)", r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?(?!\d)"
_UNIT = r"\s?(?:mm|cm|k?m|ft|feet|metres|meters|miles|kg|lbs?|px|cc|hp|BCE?|[x×]\d*|Z)\b|\s?×"
_DATE = re.compile(
    rf"""(?x) (?<![\d$£€\#]) (?<!\d[.,]) (?<!\#\ ) (?<![Nn]o\.\ )
    (?<![A-Z]{{2}}[ -](?=1[0-3])) (?<![A-Z]-) (?<!\d[x×]) (?<!\d\ [x×]\ ) (?:
      (?P<iso>{_YEAR})[-.:/ ]?(?P<mm>0[1-9]|1[0-2])[-.:/ ]?(?P<dd>0[1-9]|[12]\d|3[01])
    | (?P<since>{_YEAR})[- ][01]\d\ to\ (?P<until>{_YEAR})[- ][01]\d
    | (?P<first>{_YEAR}) (?:\ ?[-–—/]\ ?|\ (?:to|and|until)\ (?=\d{{4}}))
      (?P<last>{_YEAR}|\d\d|(?<=–)\d)
    | (?P<decade>{_YEAR})['’]?s\b
    | \b(?P<century>\d\d?(?:st|nd|rd|th)|[A-Za-z]+(?:th|-first))[ -][Cc]entury\b (?!\ B\.?C)
    | (?:\b(?P<day>{_DAY})\ (?:of\ )?)? \b(?P<month>{_MONTH}) (?:\ (?P<later_day>{_DAY}))?
      (?:(?:,|\ of)?\ (?P<its_year>{_YEAR}))?
    | (?P<year>{_YEAR}) (?!{_UNIT})
    ) (?!\d) (?![.,]\d{{1,3}}\b)"""
)
_ROUGH = re.compile(r"(?i)(?:\b(?:circa|ca?|about|around|approx\w*)\b\.? ?|~)$")
_BOUND = re.compile(r"(?i)\b(before|after|since|until|prior to|pre|post)[ -](?:the |her |his )?$")
_ROUGH_YEARS = 5

Relation = Literal["within", "overlaps", "differs"]


@dataclass(frozen=True)
class Date:
    start: int
    end: int
    years: range  # empty for `June 25`
    month: int = 0
    day: int = 0
    is_rough: bool = False
    bound: str = ""  # such as `before`

    def against(self, known: "Date") -> Relation:
        """`within` if `known` says all that this does."""
        if self.bound != known.bound:
            return "overlaps"
        if self.years and known.years:
            slack = _ROUGH_YEARS * (self.is_rough or known.is_rough)
            gap = max(self.years[0] - known.years[-1], known.years[0] - self.years[-1])
            if gap > 0:
                return "differs" if gap > slack else "overlaps"
        if self.month and known.month and self.month != known.month:
            return "differs"
        # A date in one time zone is another in the next.
        if self.day and known.day and abs(self.day - known.day) > 1:
            return "differs"
        has_years = not self.years or (bool(known.years) and {*known.years} <= {*self.years})
        has_rest = self.month in (0, known.month) and self.day in (0, known.day)
        return "within" if has_years and has_rest else "overlaps"


def dates_in(text: str) -> list[Date]:
    dates = []
    for found in _DATE.finditer(text):
        years, month, day = _parts(found)
        before = text[max(found.start() - 20, 0) : found.start()]
        # Alone, a month may be a name or a verb.
        if not (years or day or (month and before.endswith("in "))):
            continue
        rough, bound = _ROUGH.search(before), _BOUND.search(before)
        start = found.start() - (len(rough[0]) if rough else 0)
        end = found.end() - found[0].endswith(".")
        dates.append(Date(start, end, years, month, day, bool(rough), bound[1] if bound else ""))
    return dates


def _parts(found: re.Match[str]) -> tuple[range, int, int]:
    if found["iso"]:
        return _years(found["iso"]), int(found["mm"]), int(found["dd"])
    if found["since"]:
        return range(int(found["since"]), max(int(found["since"]), int(found["until"])) + 1), 0, 0
    if first := found["first"]:
        last = int(first[: 4 - len(found["last"])] + found["last"])
        if last <= int(first):  # `2013-06` is a month
            return _years(first), last % 100 * (last % 100 <= 12), 0
        return range(int(first), last + 1), 0, 0
    if found["decade"]:
        return _years(found["decade"], 100 if found["decade"].endswith("00") else 10), 0, 0
    if found["century"]:
        number = terms_of(found["century"])[0].key.removesuffix("th")
        return _years(100 * int(number) - 100, 101) if number.isdigit() else range(0), 0, 0
    if found["month"]:
        month = [name[:3] for name in _MONTHS].index(found["month"][:3].lower()) + 1
        day = int(re.sub(r"\D", "", found["day"] or found["later_day"] or "0"))
        return _years(found["its_year"]) if found["its_year"] else range(0), month, day
    return _years(found["year"]), 0, 0


def _years(first: str | int, count: int = 1) -> range:
    return range(int(first), int(first) + count)
