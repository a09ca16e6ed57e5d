"""Dates: finding them in a text, reading a record's date field, and comparing two."""

import calendar
import datetime
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

Day = tuple[int, int, int]
Relation = Literal["within", "overlaps", "differs"]

_EARLIEST, _LATEST = (1, 1, 1), (9999, 12, 31)
_ROUGH_DAYS = 5 * 366
_MONTH_LANGUAGES = "en ca cs da de es fi fr id it nb nl pl pt ro ru sv tr uk".split()  # noqa: SIM905
_CENTURIES = """tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth
    eighteenth nineteenth twentieth twenty-first""".split()  # noqa: SIM905

_YEAR, _DAY, _MM = r"(?:1\d{3}|20\d\d)", r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_ENGLISH_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_NOT_BEFORE = r"""(?<![\d$£€\#]) (?<!\d[.,]) (?<!\#\ ) (?<![Nn]o\.\ ) (?<![A-Z]-)
    (?<![A-Z]{2}[ -](?=1[0-3])) (?<!\d[x×]) (?<!\d\ [x×]\ )"""
_UNIT = r"\s?(?:mm|cm|k?m|ft|feet|metres|meters|miles|kg|lbs?|px|cc|hp|BCE?|[x×]\d*|Z)\b|\s?×"
_DATE = re.compile(
    rf"""(?x) {_NOT_BEFORE} (?:
      (?P<iso>{_YEAR})[-.:/ ]?(?P<mm>0[1-9]|1[0-2])[-.:/ ]?(?P<dd>0[1-9]|[12]\d|3[01])
    | (?P<named>{_YEAR})[- ](?P<name>{_ENGLISH_MONTH})\.?[- ](?P<named_dd>{_DAY})\b
    | (?P<cjk>{_YEAR})[年년]\ ?(?P<cjk_mm>{_MM})[月월](?:\ ?(?P<cjk_dd>{_DAY})[日일])?
    | (?P<one>{_DAY})(?P<mark>[-/]|\.\ ?)(?P<two>{_DAY})(?P=mark)(?P<last>{_YEAR})
    | (?P<month>{_MM})[/.](?P<its_year>{_YEAR})
    | (?P<decade>{_YEAR})(?:['’]?s\b|er\b|年代) | (?<=années\ )(?P<les>{_YEAR})
    | (?P<short>{_YEAR})(?:\ ?[–—]\ ?|[-/])(?P<until>\d\d|(?<=–)\d)(?!\ [^\W\d]{{3,}}\.?\ {_YEAR})
    | \b(?P<century>\d\d(?:st|th)|(?i:{"|".join(_CENTURIES)}))[ -][Cc]entury\b (?!\ B\.?C)
    | (?P<year>{_YEAR}) (?!{_UNIT})
    ) (?!\d) (?![.,]\d{{1,3}}\b)"""
)
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th|er|[.°º])?"
_MONTH_BEFORE = re.compile(
    rf"""(?x) (?:\b(?P<day>{_ORDINAL})[ -](?:of\ |de\ )?)? \b(?P<month>[^\W\d_]{{3,}})\.?
    (?:\ (?P<later_day>{_ORDINAL}))? (?:,|\ of|\ del?)? [ -]$"""
)
_ROUGH = re.compile(
    r"(?i)(?:\b(?:circa|ca?|about|around|approx\w*|probably|um|vers|hacia|omstreeks)\b\.? ?|~)$"
)
_BEFORE, _AFTER = "before|by|until|prior to|pre|vor|avant|voor", "after|since|post|nach|après|na"
_BOUND = re.compile(rf"(?i)\b(?:(?P<before>{_BEFORE})|{_AFTER})[ -](?:the |her |his )?$")
_OPEN_END = re.compile(r" or (?:(?P<before>earlier|before)|later|after)\b")
_JOIN = re.compile(r"\s?(?:[-–—/]|to|and|or|until|bis|und|tot|et)\s?")

_EDTF = re.compile(r"[-\dX~?%/.,\[\]{}]+")
_TIME = re.compile(r"(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d| ?[AP]M)?")
_HARMLESS = re.compile(
    r"""(?ix) \b(?: taken|on|in|the|between|from|early|mid|late|spring|summer|autumn|fall|winter
    |according\ to\ exif\ data|(?:mon|tues|wednes|thurs|fri|satur|sun)day )\b | [\W_] | [年년]"""
)
_UNDATED = re.compile(
    r"(?i)\W*(?:(?:date )?unknown(?: date)?|undated|no date|[nsoz]\.? ?[dj]|n/a)?\W*"
)
# Where a camera whose clock was never set starts counting.
_UNSET_CLOCK = re.compile(r"(?:19[78]0|2000)[-:]01[-:]0[1-7]|20\d\d[-:]01[-:]01|1969[-:]12[-:]31")
_TEMPLATE_WORDS = {"<": "before", ">": "after", "?": "c.", "~": "c.", "ca": "c.", "circa": "c."}


@dataclass(frozen=True)
class Date:
    """The days that some words may mean. `start` and `end` are where the words stand."""

    first: Day
    last: Day
    start: int = 0
    end: int = 0
    is_rough: bool = False
    is_ambiguous: bool = False  # it lies between the two days that `04/05/1931` may be

    @property
    def is_sharp(self) -> bool:
        """Whether it names one year, or a part of one, without doubt."""
        return self.first[0] == self.last[0] and not self.is_rough

    @property
    def is_open(self) -> bool:
        return self.first == _EARLIEST or self.last == _LATEST

    @property
    def period(self) -> str:
        """`1914`, `c. 1914` or `1910s`. Any other span gives nothing, as no one year is right."""
        first, last = self.first[0], self.last[0]
        is_a_decade = (first % 10, last - first) == (0, 9)
        named = str(first) if first == last else f"{first}s" * is_a_decade
        return "c. " * bool(named and self.is_rough) + named

    def __str__(self) -> str:
        """In English words, which a model reads better than digits."""
        (year, month, day), last = self.first, self.last
        if self.is_open:
            return f"before {last[0]}" if self.first == _EARLIEST else f"after {year}"
        if self.first[:2] == last[:2]:
            named = f"{day} " * (day == last[2]) + f"{_english_months()[month]} {year}"
            return "c. " * self.is_rough + named
        return self.period or "c. " * self.is_rough + f"{year}–{last[0]}"

    def against(self, known: "Date") -> Relation:
        """`within` if `known` says all that this does."""
        gap = max(_days(known.last, self.first), _days(self.last, known.first))
        # A date in one time zone is another in the next.
        slack = int(self.first == self.last and known.first == known.last)
        if gap > (_ROUGH_DAYS if self.is_rough or known.is_rough else slack):
            return "differs"
        holds = self.first <= known.first and known.last <= self.last
        is_surer = self.is_sharp and known.is_rough
        # `1850–1920` may be a life, which a year inside it doesn't confirm.
        is_wider = self.period or (self.is_open and known.period)
        is_another_span = not is_wider and str(self) != str(known)
        is_a_century = self.first[0] % 100 == 0 and self.last[0] - self.first[0] in (99, 100)
        says_more = is_surer or (is_another_span and not is_a_century)
        return "within" if holds and not says_more else "overlaps"


@dataclass(frozen=True)
class DateField:
    """What a record gives as its picture's date."""

    text: str = ""  # for a model to read
    date: Date | None = None
    note: str = ""


@lru_cache(1 << 12)
def dates_in(text: str) -> tuple[Date, ...]:
    """Those with a year, in any language. Months are known by name in 19."""
    dates: list[Date] = []
    for date in _single_dates(text):
        if dates and _JOIN.fullmatch(text[dates[-1].end : date.start]):
            between = text[dates[-1].end : date.start].strip()
            is_a_list = between in ("and", "und", "et") and not re.search(
                r"(?i)\b(?:between|zwischen|entre) $", text[: dates[-1].start][-9:]
            )
            if not is_a_list and dates[-1].first < date.first:
                opening = dates.pop()
                is_rough = opening.is_rough or date.is_rough
                date = Date(opening.first, date.last, opening.start, date.end, is_rough)
        dates.append(date)
    return tuple(dates)


@lru_cache(1 << 12)
def read_field(written: str) -> DateField:
    """EDTF, digits in any order, words, or Commons' templates."""
    text = _TIME.sub("", without_templates(written)).strip()
    about = f"The file's date, “{written[:60]}”,"
    if _UNDATED.fullmatch(text):
        return DateField()
    if re.search(r"(?i)upload|\bscan|digiti[sz]", text):
        return DateField(note=f"{about} is that of a copy, so it isn't used.")
    if _UNSET_CLOCK.match(text):
        return DateField(note=f"{about} is likely from a clock that wasn't set, so it isn't used.")
    # Databases pad a bare year with the first of January.
    text = re.sub(r"^(\d{4})-01-01$|-(?:00|\?\?)(?=-|$)", r"\1", text)
    date = _from_words(text) or _from_edtf(text)
    if not date:
        return DateField(text, note=f"{about} isn't understood. Write it as 1931-04-17.")
    note = f"{about} can be read in two ways. Write it as 1931-04-17." * date.is_ambiguous
    return DateField(str(date), date, note)


def without_templates(written: str) -> str:
    """Commons' date templates as words. Any other template stays as it is written."""
    if "{{" not in written or len(written) > 500:
        return written
    import mwparserfromhell

    code = mwparserfromhell.parse(written)
    for found in reversed(code.filter_templates()):
        given = {str(p.name).strip(): str(p.value).strip() for p in found.params}
        name = str(found.name).strip().lower().replace("_", " ")
        if (text := template_text(name, lambda n: given.get(str(n), ""))) is not None:  # noqa: B023
            code.replace(found, text)
    return str(code)


def template_text(name: str, value: Callable[[int], str]) -> str | None:
    """None for a template that is no date's. `value` gives a parameter by its place, from 1."""
    given = [text for place in range(1, 4) if (text := value(place))]
    if name in ("other date", "otherdate") and given:
        name = given.pop(0).lower()
    elif name in ("date", "isodate", "isoyear"):
        return "-".join(part.zfill(2) for part in given) if value(1).isdigit() else value(1)
    elif name in ("taken on", "taken in", "according to exif data", "exif date"):
        return value(1)
    elif name in ("upload date", "original upload date"):
        return f"uploaded {value(1)}"
    elif name not in ("circa", "between", "before", "after", "decade", "century", "unknown"):
        return None
    match name, given:
        case "unknown", _:
            return "unknown"
        case "decade" | "s", [_, *_]:
            return "–".join(f"{year}s" for year in given)
        case "century", [_, *_]:
            return "–".join(f"{number}th century" for number in given)
        case "between", [first, last]:
            return f"between {first} and {last}"
        case "-" | "–" | "from-until" | "and" | "or", [first, last]:
            return f"{first} {name if name == 'or' else 'to'} {last}"
    return f"{_TEMPLATE_WORDS.get(name, name)} {'–'.join(given)}".strip()


def _single_dates(text: str) -> Iterator[Date]:
    done = 0
    for found in _DATE.finditer(text):
        with suppress(ValueError):  # the 31st of February
            date = replace(_date_of(found), start=found.start(), end=found.end())
            if found["year"]:
                date = _with_month(date, text, done)
            yield _qualified(date, text, done)
            done = found.end()


def _date_of(found: re.Match[str]) -> Date:
    def number(*names: str) -> int:
        return int(next(filter(None, found.group(*names, *names)), 0))

    if year := number("last"):
        one, two = number("one"), number("two")
        # With dots, the day always comes first.
        if "." in found["mark"] or one > 12 or one == two:
            return _calendar_date(year, two, one)
        if two > 12:
            return _calendar_date(year, one, two)
        readings = sorted(_calendar_date(year, *pair).first for pair in ((one, two), (two, one)))
        return Date(readings[0], readings[1], is_ambiguous=True)
    if year := number("short"):
        last = int(found["short"][: -len(found["until"])] + found["until"])
        if "-" in found[0] and 1 <= number("until") <= 12:
            if last == year + 1:  # `1911-12` is a month or two years
                return replace(_years(year, last), is_ambiguous=True)
            return _calendar_date(year, number("until"))
        return _years(year, last if last > year else year)
    if year := number("decade", "les"):
        return _years(year, year + (99 if year % 100 == 0 and year < 2000 else 9))
    if century := (found["century"] or "").lower():
        count = 10 + _CENTURIES.index(century) if century in _CENTURIES else int(century[:2])
        return _years(100 * count - 100, 100 * count)
    if year := number("named"):
        month = _months(is_sure=True).get(found["name"].lower(), 0)
        return _calendar_date(year, month, number("named_dd"))
    year = number("iso", "cjk", "its_year", "year")
    return _calendar_date(year, number("mm", "cjk_mm", "month"), number("dd", "cjk_dd"))


def _with_month(year: Date, text: str, done: int) -> Date:
    found = _MONTH_BEFORE.search(text, max(done, year.start - 40), year.start)
    if not found:
        return year
    name, day = found["month"].lower(), found["day"] or found["later_day"] or "0"
    # Alone, another language's short form may be any word: `set 1931`.
    month = _months(is_sure=day != "0").get(name)
    if not month or (name in ("may", "march") and found["month"].islower() and day == "0"):
        return year
    with suppress(ValueError):
        date = _calendar_date(year.first[0], month, int(re.sub(r"\D", "", day)))
        return replace(date, start=found.start(), end=year.end)
    return year


def _qualified(date: Date, text: str, done: int) -> Date:
    since = max(done, date.start - 20)
    if rough := _ROUGH.search(text, since, date.start):
        date = replace(date, start=rough.start(), is_rough=True)
    if text.startswith(("?", "~", " (?)"), date.end):
        date = replace(date, is_rough=True)
    bound = _BOUND.search(text, since, date.start) or _OPEN_END.match(text, date.end)
    if not bound or (done and not text[done : bound.start()].strip()):  # `1920 until 1935`
        return date
    days = (_EARLIEST, date.last) if bound["before"] else (date.first, _LATEST)
    return Date(*days, min(date.start, bound.start()), max(date.end, bound.end()), date.is_rough)


def _from_words(text: str) -> Date | None:
    """Only if every word is accounted for, as an unknown one may mean `before`."""
    dates = dates_in(text)
    if len(dates) != 1 or (_EDTF.fullmatch(text) and re.search(r"\.\.|^/|/$|%", text)):
        return None
    return None if _HARMLESS.sub("", text[: dates[0].start] + text[dates[0].end :]) else dates[0]


def _from_edtf(text: str) -> Date | None:
    text = re.sub(r"(?<=\d)[xu]+", lambda unknown: "X" * len(unknown[0]), text)
    text = re.sub(r"^\[?(\d{3})[-?]\??\]?$", r"\1X", text)  # a library's `193-`
    if not (_EDTF.fullmatch(text) and re.search(r"\d\d[\dX]{2}", text)) or len(text) > 60:
        return None
    from edtf import EDTFParseException, parse_edtf

    with suppress(EDTFParseException):
        parsed = parse_edtf(re.sub(r"^(?=/)|(?<=/)$", "..", text))
        ends = (parsed.lower_strict(), _EARLIEST), (parsed.upper_strict(), _LATEST)
        first, last = (end if isinstance(day, float) else day[:3] for day, end in ends)
        if _EARLIEST <= first <= last <= _LATEST:
            return Date(first, last, is_rough=any(mark in text for mark in "~?%"))
    return None


def _calendar_date(year: int, month: int = 0, day: int = 0) -> Date:
    if not month:
        return _years(year, year)
    datetime.date(year, month, day or 1)  # raises for a day that no calendar has
    return Date((year, month, day or 1), (year, month, day or calendar.monthrange(year, month)[1]))


def _years(first: int, last: int) -> Date:
    if first < 1:
        raise ValueError(first)
    return Date((first, 1, 1), (last, 12, 31))


def _days(since: Day, until: Day) -> int:
    """EDTF allows the 29th of February in any year, so days are counted from the month's first."""
    one, other = (datetime.date(y, m, 1).toordinal() + d for y, m, d in (since, until))
    return other - one


@cache
def _months(is_sure: bool) -> dict[str, int]:
    """By name. Where a month is sure to stand, each language's short forms count too."""
    from babel.dates import get_month_names

    widths: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
    return {"sept": 9} | {
        name.lower().removeprefix("de ").removeprefix("d’").rstrip("."): number
        for language in reversed(_MONTH_LANGUAGES)
        for width in widths[: 1 + (is_sure or language == "en")]
        for form in ("format", "stand-alone")
        for number, name in get_month_names(width, form, language).items()
    }


def _english_months() -> dict[int, str]:
    from babel.dates import get_month_names

    return dict(get_month_names(locale="en"))
