"""Finding in a page's wikitext the figure that an editor reviewed."""

from dataclasses import dataclass, field

from witcap.errors import WitcapError
from witcap.text.words import one_line, words
from witcap.wiki.addresses import file_title
from witcap.wiki.dialect import Dialect
from witcap.wiki.edit.pieces import aligned
from witcap.wiki.read import plain
from witcap.wiki.read.brackets import Page
from witcap.wiki.read.places import Place, Slot, find_places

_MOST = 0.6  # of two captions' words


@dataclass(frozen=True)
class Change:
    """For one figure. Where what is chosen is empty, the old text stays."""

    file_name: str
    chosen_caption: str = ""
    chosen_alt: str = ""
    use: int | None = None  # which of the file's uses on the page, from 1
    caption: str | None = None  # as the editor saw it
    alt: str | None = None
    reviewed: str | None = field(default=None, repr=False)  # the page's wikitext at that time
    is_wikitext: bool = False  # of the chosen caption; otherwise it is plain text


@dataclass(frozen=True)
class Target:
    place: Place
    caption: Slot | None
    is_footer: bool = False  # what the editor saw as its caption is the footer


class Figures:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text, self.dialect, self.page = text, dialect, Page(text)
        self.places = [
            place
            for place in find_places(self.page, dialect)
            if place.is_figure or place.file_name.lower().endswith(".ogg")  # it may be a video
        ]

    def target(self, change: Change, then: "Figures | None") -> Target:
        """`then` is the page that the editor reviewed, if that is known."""
        if then is self:
            return self._find(change, is_as_reviewed=True)
        if then is None:
            found = self._find(change, is_as_reviewed=False)
            alt = self.shown(found.place.alt)
            if not change.chosen_alt or change.alt is None or alt in ("", one_line(change.alt)):
                return found
        else:
            old = then._find(change, is_as_reviewed=True)
            texts = then._texts(change, old)
            twins, same = then._written_as(texts, change), self._written_as(texts, change)
            if len(same) == len(twins):
                return same[[twin.place for twin in twins].index(old.place)]
        raise WitcapError("someone has changed this figure since it was reviewed; review it again")

    def has(self, change: Change) -> bool:
        """Whether the change has been saved already."""
        told = self.written if change.is_wikitext else self.shown
        return any(
            one_line(change.chosen_caption) in ("", told(place.caption))
            and one_line(change.chosen_alt) in ("", self.shown(place.alt))
            for place in self._uses(change)
        )

    def written(self, slot: Slot | None) -> str:
        return self.text[slot.start : slot.end] if slot else ""

    def shown(self, slot: Slot | None) -> str:
        """As far as that can be told without the wiki's templates."""
        return plain.Renderer(self.dialect).shown(self.written(slot))

    def _find(self, change: Change, is_as_reviewed: bool) -> Target:
        if not (uses := self._uses(change)):
            raise WitcapError(
                "the page's wikitext has no such figure; it has gone, or a template brings it in"
            )
        found = [target for place in uses if (target := self._showing(place, change.caption))]
        if not found and is_as_reviewed:  # the wiki may show markup otherwise than witcap expects
            found = [Target(p, p.caption) for p in uses if self._resembles(p, change.caption or "")]
        if len(found) > 1 and change.use and change.use <= len(uses):
            found = [target for target in found if target.place == uses[change.use - 1]] or found
        if len(found) > 1:
            raise WitcapError(f"the page shows it {len(found)} times; say which under `use`")
        if not found and is_as_reviewed:
            raise WitcapError("its caption isn't written on this page; a template brings it in")
        if not found:
            raise WitcapError("its caption has changed since it was reviewed; review it again")
        return found[0]

    def _showing(self, place: Place, caption: str | None) -> Target | None:
        """A parameter with an unknown name is still found by the words that it holds."""
        if caption is None or self._may_show(place.caption, caption):
            return Target(place, place.caption)
        if not caption or self.written(place.caption):
            return None
        if self._may_show(place.footer, caption):
            return Target(place, place.caption, is_footer=True)
        others = [
            slot
            for slot in place.beside
            if slot != place.alt and not self.written(slot).startswith("{{")
            if self._may_show(slot, caption)
        ]
        return Target(place, others[0]) if len(others) == 1 else None

    def _texts(self, change: Change, target: Target) -> tuple[str, str]:
        """What `change` rests on."""
        caption = self.written(target.place.footer if target.is_footer else target.caption)
        return caption, self.written(target.place.alt) if change.chosen_alt else ""

    def _written_as(self, texts: tuple[str, str], change: Change) -> list[Target]:
        uses = self._uses(change)
        found = (self._showing(use, change.caption) or Target(use, use.caption) for use in uses)
        return [target for target in found if self._texts(change, target) == texts]

    def _uses(self, change: Change) -> list[Place]:
        name = file_title(change.file_name)
        uses = [place for place in self.places if file_title(place.file_name) == name]
        return [place for place in uses if not place.is_inline] or uses

    def _resembles(self, place: Place, caption: str) -> bool:
        own, seen = set(words(self.shown(place.caption))), set(words(caption))
        return len(own & seen) > _MOST * len(own | seen)

    def _may_show(self, slot: Slot | None, text: str) -> bool:
        return aligned(self.written(slot), one_line(text), self.dialect) is not None
