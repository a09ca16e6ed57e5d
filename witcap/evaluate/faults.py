"""Planting one fault in a real caption, where the file's record states the right value."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from witcap.figure import Context, Figure
from witcap.text.clauses import without_asides
from witcap.text.dates import dates_in
from witcap.text.description import plain_text
from witcap.text.file_names import file_stem
from witcap.text.words import words

REAL = "none"
FULL_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b")
_COUNT = re.compile(r"(?<![\w.,-])(?:[2-9]|[1-9]\d\d?)(?![\w.,-])")
_COLOURS = ("red", "yellow", "green", "blue", "brown", "black", "white")
_NEAR_YEARS = 2


def with_faults(figures: Iterable[Figure]) -> Iterator[Figure]:
    """Each figure, then its copies. The same rows always get the same faults."""
    chance = random.Random(0)
    for figure in figures:
        yield replace(figure, fault=REAL)
        planted = set()
        for kind, right, wrong in _changes(figure.caption, figure.context):
            if wrong and kind not in planted:
                planted.add(kind)
                caption = re.sub(rf"\b{re.escape(right)}\b", chance.choice(wrong), figure.caption)
                if caption != figure.caption:
                    yield replace(figure, caption=caption, fault=kind)


def record_words(context: Context) -> list[str]:
    fields = (context.file_description, context.file_date, context.file_creator)
    return words(" ".join((file_stem(context.file_name), *map(plain_text, fields))))


def years(text: str) -> list[str]:
    return [date.period for date in dates_in(text) if date.is_sharp]


def subject(context: Context) -> str:
    return without_asides(context.page_title).partition(",")[0]


def _changes(caption: str, context: Context) -> Iterator[tuple[str, str, list[str]]]:
    """Wrong years and names come from the article, so that looking them up there doesn't help."""
    recorded, said = {*record_words(context)}, {*words(caption)}

    def new(values: Iterable[str]) -> list[str]:
        return [value for value in values if (recorded | said).isdisjoint(words(value))]

    for year in (year for year in years(caption) if year in recorded):
        others = new(years(context.text))
        yield "year", year, [other for other in others if abs(int(other) - int(year)) > _NEAR_YEARS]
    name = subject(context)
    if " " in name and name in caption and {*words(name)} <= recorded:
        openings = re.sub(r"(?m)(?:^|(?<=[.!?] ))\w+", "", context.text)
        yield "name", name, new(FULL_NAME.findall(openings))
    for count in (count for count in _COUNT.findall(caption) if count in recorded):
        yield "number", count, new(str(int(count) + step) for step in (3, 4, 7))
    for colour in (colour for colour in _COLOURS if colour in recorded & {*caption.split()}):
        yield "colour", colour, new(_COLOURS)
