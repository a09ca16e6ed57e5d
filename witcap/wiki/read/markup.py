"""An article's wikitext: every image, with its caption and its section."""

import hashlib
import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from urllib.parse import quote

from witcap.figure import Context, Figure, ImageRef
from witcap.wiki.addresses import article_url, file_title
from witcap.wiki.dialect import Dialect
from witcap.wiki.read import plain
from witcap.wiki.read.brackets import Page, Span
from witcap.wiki.read.places import Place, find_places
from witcap.wiki.read.prose import Prose


class Reader:
    """For the pages of one wiki."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.captions = plain.Renderer(dialect)
        self._prose = plain.Renderer(dialect)

    def figures(self, title: str, wikitext: str) -> Iterator[tuple[Figure, Place]]:
        """Those with no caption too."""
        page, language = Page(wikitext), self.dialect.language
        headings = [(Span(0, 0), ""), *page.headings()]
        starts = [*(line.start for line, _ in headings), len(wikitext)]

        @cache
        def section(number: int) -> tuple[str, Prose]:
            line, heading = headings[number]
            body = wikitext[line.end : starts[number + 1]]
            return self._prose.shown(heading), Prose(self._prose.shown(body))

        for place in find_places(page, self.dialect):
            heading, prose = section(bisect(starts, place.start) - 1)
            caption, name = self.caption(wikitext, place.caption), place.file_name
            around = section(0)[1].without(caption), prose.without(caption)
            context, url = Context(title, heading, *around, name), article_url(title, language)
            alt = self._prose.shown(page.written(place.alt)) if place.alt else ""
            yield Figure(_commons_image(name), caption, context, url, language, alt_text=alt), place

    def caption(self, wikitext: str, span: Span | None) -> str:
        text = self.captions.shown(wikitext[span.start : span.end]) if span else ""
        return text if re.search(r"\w", text) else ""


def _commons_image(name: str) -> ImageRef:
    """A dump doesn't say which wiki holds a file. Most are on Commons."""
    name = file_title(name)
    digest = hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
    url = f"https://upload.wikimedia.org/wikipedia/commons/{digest[0]}/{digest[:2]}/{quote(name)}"
    return ImageRef(url, url)
