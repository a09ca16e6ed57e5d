"""Where each of Parsoid's layouts keeps an image's caption."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import lxml.html

from witcap.text.words import one_line

Element = Any

# Narrower images are flags and icons.
_MIN_WIDTH = 50


@dataclass(frozen=True)
class Placed:
    caption: str
    is_standard: bool  # otherwise the caption is a guess


class Layouts:
    """For one page. What several images share is worked out once."""

    def __init__(self) -> None:
        self._of_cell, self._footer = cache(_captions_in_cell), cache(_footer)

    def caption_of(self, media: Element) -> Placed | None:
        """None for what isn't a figure: an icon, a sound, or an image in running text."""
        around = {name: e for e in reversed([*media.iterancestors()]) for name in names_of(e)}
        if around.keys() & {"figcaption", "gallerytext"} or media.find(".//audio") is not None:
            return None
        if media.tag == "figure":
            return Placed(text_of(*media.findall("figcaption")), True)
        if _is_icon(media):
            return None
        if "gallerybox" in around:
            return Placed(text_of(*around["gallerybox"].find_class("gallerytext")), True)
        if "tsingle" in around:
            own = text_of(*around["tsingle"].find_class("thumbcaption"))
            return Placed(own or self._footer(around["tsingle"].getparent().getparent()), False)
        if "infobox-caption" in around:
            return None
        if around.keys() & {"infobox", "infobox-image"}:
            cell = around.get("infobox-image", around.get("td"))
            if cell is not None and (placed := self._of_cell(cell).get(media)):
                return placed
            if "biota" in around and "tr" in around:
                return Placed(_in_next_row(around["tr"]) or _inline_caption(media), True)
            return Placed(_inline_caption(media), "infobox-image" in around)
        return Placed(_inline_caption(media), False) if "wikitable" in around else None


def is_media(element: Element) -> bool:
    kinds = element.get("typeof", "")
    return "mw:File" in kinds or "mw:Image" in kinds


def names_of(element: Element) -> list[str]:
    """Its tag and its classes."""
    return [element.tag, *element.get("class", "").split()]


def text_of(*elements: Element) -> str:
    return one_line(" ".join(element.text_content() for element in elements))


def _is_icon(media: Element) -> bool:
    return media.xpath("number(.//img/@width) < $least", least=_MIN_WIDTH)


def _captions_in_cell(cell: Element) -> dict[Element, Placed]:
    """A caption is that of the image before it. After several, it may be any one's."""
    placed: dict[Element, Placed] = {}
    waiting = []
    for element in cell.iter("*"):
        if is_media(element) and not _is_icon(element):
            waiting.append(element)
        elif any(name.endswith("-caption") for name in names_of(element)):
            caption = text_of(element)
            placed |= {media: Placed(caption, len(waiting) == 1) for media in waiting if caption}
            waiting = []
    return placed


def _footer(box: Element | None) -> str:
    found = [] if box is None else [e for e in box.iterfind("*/*") if "thumbcaption" in names_of(e)]
    return text_of(*found[-1:])


def _in_next_row(row: Element) -> str:
    """A taxobox's caption has no class, and is a row of its own."""
    return text_of(*row.xpath("following-sibling::tr[1][count(*) = 1][not(.//img)]/td"))


def _inline_caption(media: Element) -> str:
    try:
        markup = json.loads(media.get("data-mw", "{}"))["caption"]
        return text_of(lxml.html.fragment_fromstring(markup, create_parent=True))
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
