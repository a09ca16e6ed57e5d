"""An image's `[[File:…]]` link with new text, for an editor to paste over the old one."""

from dataclasses import dataclass

from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.review.editing import Editable
from witcap.wiki.client.cached import Client
from witcap.wiki.dialect import Dialect
from witcap.wiki.edit.changes import NO_FRAME, edited
from witcap.wiki.edit.targets import Change, Figures
from witcap.wiki.edit.wikitext import image_link
from witcap.wiki.read.brackets import LINK


@dataclass(frozen=True)
class Link:
    file_name: str
    written: str = ""  # as the figure's article has it
    dialect: Dialect | None = None
    caption: str = ""
    alt: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, figure: Figure, client: Client) -> "Link":
        name = figure.context.file_name
        if not figure.page_url:
            return cls(name)
        try:
            article = Editable.read(figure.page_url, client)
            figures = Figures(article.text, article.dialect)
            place = figures.target(Change(name, use=figure.use), figures).place
        except WitcapError as error:
            return cls(name, notes=(f"The wikitext won't have the figure's own text. {error}",))
        # An infobox may have a link for its image, and the caption beside it.
        at = place.caption.start if place.caption else -1
        own = (g for g in figures.page.groups if (g.kind, g.start) == (LINK, place.start))
        written = "".join(article.text[g.start : g.end] for g in own if g.start < at < g.end)
        shown = figures.shown(place.caption), figures.shown(place.alt)
        return cls(name, written, article.dialect, *shown, (NO_FRAME,) * place.hides_caption)

    def saying(self, caption: str = "", alt: str = "") -> str:
        """What isn't given stays, and so do the options."""
        if self.dialect and self.written:
            change = Change(self.file_name, caption, alt)
            if not (result := edited(self.written, [change], self.dialect)).errors:
                return result.text
        return image_link(self.file_name, caption or self.caption, alt or self.alt)
