"""Which piece of a caption's wikitext shows which of its words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import mwparserfromhell
from mwparserfromhell.nodes import Comment, HTMLEntity, Node, Tag, Template, Text

from witcap.wiki.dialect import Dialect
from witcap.wiki.read import plain, templates

# Chinese, Japanese and Thai put no space between words, so each of their letters counts as one.
WORDS = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u9fff]+|\s+|.", re.S)
# Italics and bold, and words that the wiki shows in the reader's own script.
_IN_TEXT = re.compile(r"('{5}|'{2,3}|-\{[^{}]*\}-)")
_WRAPPERS = {"b", "big", "center", "div", "em", "i", "small", "span", "strong", "u"}

# A note is a footnote or a comment. A mark is one of a pair, such as italics' two apostrophes.
Kind = Literal["text", "markup", "note", "mark"]


@dataclass(frozen=True)
class Piece:
    written: str
    kind: Kind
    shown: str | None = ""  # None for a template, of which only the wiki knows it
    start: int = 0  # in the caption as it is shown
    end: int = 0


def pieces_of(wikitext: str, dialect: Dialect) -> list[Piece]:
    nodes = mwparserfromhell.parse(wikitext, skip_style_tags=True).nodes
    return list(_pieces(nodes, plain.Renderer(dialect)))


def aligned(wikitext: str, shown: str, dialect: Dialect) -> list[Piece] | None:
    """Each piece with its place in `shown`. None if the wikitext can't be what shows that."""
    places = [n for n, letter in enumerate(shown) if not letter.isspace()]
    pieces, letters = pieces_of(wikitext, dialect), _squeezed(shown)
    if (widths := _template_widths(pieces, letters)) is None:
        return None
    if not widths and any(piece.shown is None for piece in pieces):
        pieces = _with_templates_joined(pieces)
        widths = _template_widths(pieces, letters) or []
    placed, count, end = [], 0, 0
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        width = widths.pop(0) if piece.shown is None else len(_squeezed(piece.shown))
        if width:
            start, end = places[count], places[count + width - 1] + 1
        else:
            # A template such as {{nbsp}} shows the space that nothing else does.
            is_spacer = piece.shown is None and following and following.written[:1].strip()
            start, end = end, end + bool((piece.shown or is_spacer) and shown[end:][:1].isspace())
        placed.append(replace(piece, start=start, end=end))
        count += width
    return placed


def _pieces(nodes: Iterable[Node], renderer: plain.Renderer) -> Iterator[Piece]:
    for node in nodes:
        written = str(node)
        tag = str(node.tag).lower() if isinstance(node, Tag) else ""
        if isinstance(node, Text):
            for number, part in enumerate(_IN_TEXT.split(written)):
                if number % 2:
                    yield Piece(part, "mark") if part[0] == "'" else Piece(part, "markup", None)
                else:
                    yield from (Piece(word, "text", word) for word in WORDS.findall(part))
        elif isinstance(node, HTMLEntity):
            yield Piece(written, "text", renderer.shown(written) or " ")
        elif isinstance(node, Comment) or tag == "ref" or _is_footnote(node):
            yield Piece(written, "note")
        elif isinstance(node, Tag) and tag in _WRAPPERS and node.contents:
            closing = written[written.rindex("</") :]
            yield Piece(written[: -len(closing) - len(str(node.contents))], "mark")
            yield from _pieces(node.contents.nodes, renderer)
            yield Piece(closing, "mark")
        elif "{{" in written and tag != "nowiki":
            yield Piece(written, "markup", None)
        else:
            yield Piece(written, "markup", renderer.shown(written) or " " * (tag == "br"))


def _is_footnote(node: Node) -> bool:
    return isinstance(node, Template) and str(node.name).strip().lower() in templates.NOTES


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _template_widths(pieces: list[Piece], letters: str) -> list[int] | None:
    """How many letters each template shows. Empty if that could be read in two ways."""
    runs = [""]  # the known letters around the templates
    for piece in pieces:
        runs += [""] if piece.shown is None else [runs.pop() + _squeezed(piece.shown)]
    if len(runs) == 1:
        return [] if runs == [letters] else None
    forward = _gaps(runs, letters)
    backward = _gaps([run[::-1] for run in reversed(runs)], letters[::-1])
    if forward is None or backward is None:
        return None
    return forward if forward == backward[::-1] else []


def _gaps(runs: list[str], letters: str) -> list[int] | None:
    """Between the runs, if each stands as early as it can."""
    first, *middle, last = runs
    place, end, gaps = len(first), len(letters) - len(last), []
    if not (letters.startswith(first) and letters.endswith(last) and place <= end):
        return None
    for run in middle:
        if (found := letters.find(run, place, end)) < 0:
            return None
        gaps.append(found - place)
        place = found + len(run)
    return [*gaps, end - place]


def _with_templates_joined(pieces: list[Piece]) -> list[Piece]:
    """All from the first to the last as one piece. Notes among them move to its end."""
    first, *_, last = (number for number, piece in enumerate(pieces) if piece.shown is None)
    among = pieces[first : last + 1]
    joined = Piece("".join(p.written for p in among if p.kind != "note"), "markup", None)
    return [*pieces[:first], joined, *(p for p in among if p.kind == "note"), *pieces[last + 1 :]]
