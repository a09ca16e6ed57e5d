"""The text that a value shows in its number format."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from xlfmt import format_value

from witcap.figure import text_of
from witcap.store.workbooks.sheet import Cell

# The day before serial number 1. Excel takes 1900 for a leap year, so from March on they agree.
EXCEL, LIBREOFFICE, MAC = datetime(1899, 12, 31), datetime(1899, 12, 30), datetime(1904, 1, 1)
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_NOT_ENGLISH = re.compile(r"\[\$-(?![0-9a-f]*09\]|en\b)", re.I)
_MONTH = r"[^\W\d]{3,}"
_IN_NUMBERS = re.compile(r"(?<![\d:])\d+([-/.] ?| )\d+\1\d+(?![\d:])")
_SHORT_YEAR = re.compile(rf"(?<![\d:])(\d\d?\W+{_MONTH}|{_MONTH}\W+\d\d?)\W+\d\d(?![\d:])")
_MONTH_AND_YEAR = re.compile(rf"(?:({_MONTH})[-/ ']|(\d\d?)[-/.])(\d\d|\d{{4}})")
_MIDNIGHT = re.compile(r"(?<=-\d\d)[ T](0?0:00(:00)?|12:00(:00)?\sAM)$")


@lru_cache(maxsize=10_000, typed=True)  # dates and numbers recur down a column
def shown(value: Any, code: str, epoch: datetime) -> str:
    if isinstance(value, str):
        text = format_value(value, code).strip() if "@" in code else value
        return value if text == value.strip() else text
    if isinstance(value, bool):
        return Cell(str(value).upper(), value=value)
    if code.lower() in ("general", "@", ""):  # every digit, though Excel may show 1.2E+11
        return Cell(text_of(value), value=value)
    letters = re.sub(_LITERAL, "", code).lower()
    try:
        if isinstance(value, datetime) or re.search("y|d|mmm", letters):
            return _date(_from_serial(value, epoch), code, letters)
        return Cell(format_value(value, code).strip(), value=value)
    except (ArithmeticError, ValueError):
        return Cell("########", is_error=True)


def _from_serial(serial: float | datetime, epoch: datetime) -> datetime:
    if isinstance(serial, datetime):
        return serial
    if epoch == EXCEL and 0 <= serial < 1:
        raise ValueError("Excel shows this as 0 January 1900")
    start = LIBREOFFICE if epoch == EXCEL and not 0 < serial < 60 else epoch
    return start + timedelta(seconds=round(serial * 86400))


def _date(when: datetime, code: str, letters: str) -> Cell:
    has_day = re.search("(?<!d)dd?(?!d)", letters)
    if "y" in letters and "mmm" in letters and _NOT_ENGLISH.search(code):
        code = "yyyy-mm-dd" if has_day else "yyyy-mm"  # xlfmt has only English months

    def prepared(token: re.Match[str]) -> str:
        if year := token["year"]:
            return f'"{when:%y}"' if has_day and len(year) < 3 else f'"{when.year:04}"'
        return r"\." if token[0] == "." else token[0]

    # xlfmt drops dots, and has no years before 1900. The calendar repeats every 400 years.
    code = re.sub(rf"{_LITERAL}|(?P<year>[yY]+)|\.(?!0)", prepared, code)
    return date_cell(format_value(when.replace(year=2000 + when.year % 400), code).strip(), when)


def date_cell(text: str, when: datetime) -> Cell:
    """As shown, unless that leaves the century or the order of day and month in doubt."""
    found = _IN_NUMBERS.search(text) or _SHORT_YEAR.search(text)
    numbers = {int(number) % 100 for number in re.findall(r"\d+", found[0] if found else "")}
    if found and {when.day, when.year % 100} <= numbers:
        text = _MIDNIGHT.sub("", text.replace(found[0], when.date().isoformat()))
    if found := _MONTH_AND_YEAR.fullmatch(text):
        name, month, year = found.groups()
        if int(year) in {when.year, when.year % 100} - {when.day}:  # `May 12` may be a day
            in_numbers = (
                f"{when.year:04}-{when.month:02}" if int(month or 0) == when.month else text
            )
            text = f"{name} {when.year}" if name else in_numbers
    return Cell(text, value=when)
