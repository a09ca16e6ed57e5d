"""A caption's phrases. Each states one fact, and gets one status."""

import re

from witcap.text.dates import dates_in
from witcap.text.words import word_pattern

Span = tuple[int, int]

_BREAK = re.compile(
    r"""(?x) [;()\[\]—，、。；：（）\n] | [,:](?=\s) | \s[-–/]\s | (?<=[\w”"')]{3})[.!?](?=\s|$)
    | \s(?=(?:in|at|on|with|without|during|from|by|near|after|before|while|showing|who|which)\s)"""
)


def phrases(caption: str, start: int = 0) -> list[Span]:
    """Punctuation ends one, and so does an English preposition. `in Austin, Texas` stays whole."""
    dates = [(date.start, date.end) for date in dates_in(caption)]
    spans: list[Span] = []
    for found in _BREAK.finditer(caption, start):
        before, after = caption[start : found.start()].split(), caption[found.end() :].lstrip()
        goes_on = found[0] == "," and after[:1].isupper() and before and before[-1][0].isupper()
        is_too_slight = found[0] == " " and len(before) == 1 and before[0].islower()
        if not (goes_on or is_too_slight or overlaps(found.span(), *dates)):
            spans.append((start, found.start()))
            start = found.end()
    spans.append((start, len(caption)))
    return [_trimmed(caption, *span) for span in spans if word_pattern().search(caption, *span)]


def overlaps(span: Span, *others: Span) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _trimmed(caption: str, start: int, end: int) -> Span:
    text = caption[start:end]
    return end - len(text.lstrip()), start + len(text.rstrip().rstrip(" ,"))
