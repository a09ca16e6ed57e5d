"""Where wikitext's links, templates and gallery lines stand, and the pipes that part them.

An edit needs offsets into the text as it was written, which mwparserfromhell doesn't give.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from witcap.wiki.read import plain

LINK, TEMPLATE, LINE = "[[", "{{", ""
_TABLE = "{|"
_COMMENT, _OPAQUE = "\x01", "\x02"
_BLANK = f" \t\r\n{_COMMENT}"

_INERT = f"{plain.LITERAL_TAGS}|{plain.NOT_PROSE_TAGS}|includeonly"
_HIDDEN = re.compile(
    rf"{plain.element(_INERT).pattern}|<(?:{_INERT})\b[^<>]*/>|<!--.*?(?:-->|\Z)|-\{{[^{{}}]*\}}-",
    re.S | re.I,
)
_TOKEN = re.compile(r"\[\[(?!\[)|\{\{|\]\]|\}\}|^\{\||[|=]", re.M)
_LINE = re.compile(".+")
_HEADING = re.compile(rf"^(={{1,6}})(.+)\1[ \t\r{_COMMENT}]*$", re.M)


@dataclass(frozen=True)
class Span:
    start: int
    end: int


@dataclass
class Part:
    start: int
    end: int = 0
    equals: int | None = None  # where a template's parameter has its `=`

    @property
    def value(self) -> Span:
        return Span(self.start if self.equals is None else self.equals + 1, self.end)


@dataclass
class Group:
    kind: str
    start: int
    end: int = 0
    parts: list[Part] = field(default_factory=list)  # the first is its title


class Page:
    def __init__(self, text: str) -> None:
        self.text = text
        # As long as the text, with what holds no markup blotted out.
        self._mask = _HIDDEN.sub(lambda found: _blot(found[0]), text)

    @cached_property
    def groups(self) -> list[Group]:
        """In the order in which they open."""
        outside = plain.GALLERY.sub(lambda found: _blot(found[0]), self._mask)
        found = list(_groups(outside, Span(0, len(outside)), []))
        for gallery in plain.GALLERY.finditer(self._mask):
            lines = [
                line for line in _LINE.finditer(self._mask, *gallery.span(2)) if line[0].strip()
            ]
            for line in lines if gallery[1].lower() == "gallery" else lines[:1]:
                own = Group(LINE, line.start(), line.end(), [Part(line.start())])
                found += _groups(self._mask, Span(*line.span()), [own])
                own.parts[-1].end = line.end()
                found.append(own)
        return sorted(found, key=lambda group: (group.start, -group.end))

    def headings(self) -> Iterator[tuple[Span, str]]:
        """Each line, and its title. One inside a template opens no section."""
        groups, reach = iter(self.groups), 0
        group = next(groups, None)
        for heading in _HEADING.finditer(self._mask):
            while group and group.start < heading.start():
                reach, group = max(reach, group.end), next(groups, None)
            if reach <= heading.start():
                yield Span(*heading.span()), self.text[slice(*heading.span(2))]

    def is_in_a_table(self, place: int) -> bool:
        opened, closed = self._table_marks
        return bisect(opened, place) > bisect(closed, place)

    @cached_property
    def _table_marks(self) -> list[list[int]]:
        marks = (r"(?m)^[ :]*\{\|", r"(?m)^ *\|\}(?!\})")
        return [[found.start() for found in re.finditer(mark, self._mask)] for mark in marks]

    def trimmed(self, span: Span | Part) -> Span:
        """Less the space and the comments at its ends. If that is all, where text would go."""
        own = self._mask[span.start : span.end]
        if not own.strip(_BLANK):
            start = span.start + own.startswith(" ")
            return Span(start, start)
        return Span(span.end - len(own.lstrip(_BLANK)), span.start + len(own.rstrip(_BLANK)))

    def written(self, span: Span | Part) -> str:
        return self.text[span.start : span.end]

    def words(self, span: Span | Part) -> str:
        """Without comments or space around, for comparing with a name or an option."""
        return self._mask[span.start : span.end].replace(_COMMENT, "").strip()


def _blot(text: str) -> str:
    return (_COMMENT if text.startswith("<!--") else _OPAQUE) * len(text)


def _groups(mask: str, span: Span, opened: list[Group]) -> Iterator[Group]:
    """Those that close. As in MediaWiki, only the innermost open one can."""
    place = span.start
    while token := _TOKEN.search(mask, place, span.end):
        mark, (start, place) = token[0], token.span()
        inner = opened[-1] if opened else Group("none", 0, 0, [Part(0)])
        if mark in (LINK, TEMPLATE) or (mark, inner.kind) == (_TABLE, LINK):
            opened.append(Group(mark, start, parts=[Part(place)]))
            plain.check_depth(len(opened))
        elif inner.kind == _TABLE:
            if mask.startswith("\n|}", start - 1):
                opened.pop()
        elif mark.endswith("|"):
            inner.parts[-1].end = place - 1
            inner.parts.append(Part(place))
        elif mark == "=":
            if inner.kind == TEMPLATE and inner.parts[-1].equals is None:
                inner.parts[-1].equals = start
        elif (inner.kind, mark) in ((LINK, "]]"), (TEMPLATE, "}}")):
            if mask.startswith("]]]", start) and _ends_a_web_link(mask[inner.start + 2 : start]):
                start, place = start + 1, place + 1
            inner.parts[-1].end, inner.end = start, place
            yield opened.pop()


def _ends_a_web_link(inside: str) -> bool:
    return inside.count("[") > inside.count("]")
