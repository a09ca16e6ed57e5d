"""Each image of a page's wikitext, and where its caption and alt text are written."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from urllib.parse import unquote

from witcap.wiki.addresses import EXTENSION
from witcap.wiki.dialect import Dialect, folded, namespace_of
from witcap.wiki.read import parameters
from witcap.wiki.read.brackets import LINE, LINK, TEMPLATE, Group, Page, Part, Span

_FILE_NAME = re.compile(rf"[^\[\]{{}}<>|\n/]+{EXTENSION}")
_SOUND = re.compile(r"\.(?:ogg|oga|opus|mp3|wav|flac|midi?)$", re.I)
_ICON_SIZE = re.compile(r"x?[1-4]?\d(?:x\d+)?\s*px")


@dataclass(frozen=True)
class Slot(Span):
    """One that isn't written yet is empty, and its text needs `before` and `after` around it."""

    before: str = ""
    after: str = ""
    is_unnamed: bool = False  # a template's parameter, in which an `=` would make a name
    guess: str = ""  # the name of a new parameter, which the template may not know


@dataclass(frozen=True)
class Place:
    file_name: str
    start: int
    caption: Slot | None  # None if the template's name for it isn't known
    alt: Slot | None
    is_figure: bool = True  # not an icon, a sound or a signature
    footer: Slot | None = None  # a caption that it shares with the template's other images
    beside: tuple[Slot, ...] = ()  # every parameter of its template
    hides_caption: bool = False  # a link with no frame has it only as a tooltip
    is_inline: bool = False  # in running text, and not in a table or a template


def find_places(page: Page, dialect: Dialect) -> list[Place]:
    links = {
        group.start: place
        for group in page.groups
        if group.kind != TEMPLATE and (place := _in_link(page, group, dialect))
    }
    found, reach = dict(links), 0
    for group in page.groups:
        if group.start < reach and (place := found.get(group.start)) and place.is_inline:
            found[group.start] = replace(place, is_inline=False)
        if group.kind == TEMPLATE:
            reach = max(reach, group.end)
            found |= {place.start: place for place in _in_template(page, group, dialect, links)}
    return [found[start] for start in sorted(found)]


def _in_link(page: Page, link: Group, dialect: Dialect) -> Place | None:
    title, *parts = link.parts
    written = page.words(title)
    name = _file_name(written, dialect)
    is_file = namespace_of(written) in dialect.files or link.kind == LINE
    if not is_file or not re.fullmatch(r"[^\[\]{}<>\0-\x1f]+", name):
        return None
    end = page.trimmed(link.parts[-1]).end
    caption, alt, is_icon = Slot(end, end, "|"), Slot(end, end, "|alt="), False
    alts = []
    for part in parts:
        words, span = page.words(part), page.trimmed(part)
        if prefix := next(filter(words.startswith, dialect.alt_prefixes), ""):
            alts.append(Slot(span.start + len(prefix), span.end))
        elif dialect.is_option(words):
            is_icon |= link.kind == LINK and bool(_ICON_SIZE.fullmatch(words))
        else:  # the last such part is the caption
            caption, alt = Slot(span.start, span.end), Slot(part.start, part.start, "alt=", "|")
    is_figure = not is_icon and not _SOUND.search(name)
    options = {page.words(part).partition("=")[0] for part in parts}
    # A template such as Dutch Wikipedia's {{largethumb}} may bring the frame.
    may_be_framed = any(page.words(part).startswith("{{") for part in parts[:-1])
    is_bare = link.kind == LINK and not (options & dialect.frames or may_be_framed)
    is_in_table = is_bare and page.is_in_a_table(link.start)
    is_inline = is_bare and not is_in_table and not options & dialect.floats
    place = Place(name, link.start, caption, alts[-1] if alts else alt, is_figure)
    return replace(place, hides_caption=is_bare, is_inline=is_inline)


def _in_template(
    page: Page, template: Group, dialect: Dialect, links: dict[int, Place]
) -> Iterator[Place]:
    title, numbers = _key(page.words(template.parts[0])), map(str, count(1))
    parts = {
        next(numbers) if p.equals is None else _key(page.words(Span(p.start, p.equals))): p
        for p in template.parts[1:]
    }
    slots = {name: _value(page, part) for name, part in parts.items()}
    beside = tuple(slots.values())

    def slot_of(kind: str, image: str) -> Slot | None:
        present = [slots[name] for name in parameters.names(kind, image, title) if name in slots]
        if present:
            return max(present, key=lambda slot: slot.end > slot.start)
        name = parameters.usual_name(kind, image, title, dialect.language)
        return _new_parameter(page, parts[image], name) if name else None

    for name, value in slots.items():
        if link := links.get(value.start):
            # An infobox shows its own caption under a whole link. A thumbnail brings its own.
            caption = slot_of("caption", name)
            if caption and _outranks(caption, link):
                yield replace(link, caption=caption, beside=beside, hides_caption=False)
        elif _FILE_NAME.fullmatch(file := page.words(value).partition("{{!}}")[0].strip()):
            caption = slot_of("caption", name)
            is_figure = bool(caption) or parameters.takes_a_caption(name, title)
            yield Place(
                _file_name(file, dialect),
                value.start,
                caption,
                slot_of("alt", name),
                is_figure and not _SOUND.search(file),
                slots.get("footer"),
                beside,
            )


def _outranks(parameter: Slot, link: Place) -> bool:
    if parameter.end > parameter.start:
        return True
    is_captioned = link.caption and link.caption.end > link.caption.start
    return not is_captioned and link.hides_caption


def _value(page: Page, part: Part) -> Slot:
    span = page.trimmed(part.value)
    # `| caption =` gains the space that it would have had after its `=`.
    is_bare = span.start == span.end and page.text.endswith(" =", 0, span.start)
    return Slot(span.start, span.end, " " * is_bare, is_unnamed=part.equals is None)


def _new_parameter(page: Page, image: Part, name: str) -> Slot:
    """After the image's, and laid out like it."""
    written = page.written(image)
    indent = written[: len(written) - len(written.lstrip(" "))]
    equals = " = " if image.equals and page.text[image.equals - 1] == " " else "="
    ending = written[len(written.rstrip()) :]
    return Slot(image.end, image.end, f"|{indent}{name}{equals}", ending, guess=name)


def _file_name(written: str, dialect: Dialect) -> str:
    name = unquote(html.unescape(written)).replace("\u200e", "")
    name = name.partition(":")[2] if namespace_of(name) in dialect.files else name
    return "_".join(name.replace("_", " ").split())


def _key(name: str) -> str:
    return "_".join(folded(name).split())
