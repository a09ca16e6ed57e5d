"""Putting chosen captions and alt text into a page's wikitext, and changing nothing else."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from witcap.errors import WitcapError
from witcap.text.words import one_line, words
from witcap.wiki import plain, wikitext
from witcap.wiki.addresses import file_title
from witcap.wiki.brackets import Page
from witcap.wiki.dialect import Dialect
from witcap.wiki.pieces import aligned
from witcap.wiki.places import Place, Slot, find_places
from witcap.wiki.rewording import reworded

MAX_CHARACTERS = 2000
_MOST = 0.6  # of two captions' words


@dataclass(frozen=True)
class Change:
    """For one figure. What is chosen is plain text, and if it is empty the old text stays."""

    file_name: str
    chosen_caption: str = ""
    chosen_alt: str = ""
    use: int | None = None  # which of the file's uses on the page, from 1
    caption: str | None = None  # as the editor saw it
    alt: str | None = None
    reviewed: str | None = field(default=None, repr=False)  # the page's wikitext at that time


@dataclass(frozen=True)
class Edited:
    text: str
    made: list[Change]
    notes: list[str]
    errors: list[str]  # one for each change that wasn't made


@dataclass(frozen=True)
class _Target:
    place: Place
    caption: Slot | None
    is_footer: bool = False


def edited(text: str, changes: Sequence[Change], dialect: Dialect) -> Edited:
    now, notes, errors = _Figures(text, dialect), [], []
    texts = {change.reviewed for change in changes}
    earlier = {old: _Figures(old, dialect) for old in texts if old is not None}
    targets = []
    for change in changes:
        try:
            _check_chosen(change)
            then = None if change.reviewed is None else earlier[change.reviewed]
            targets.append((change, now.target(change, then)))
        except WitcapError as error:
            if now.has(change):
                notes.append(f"{change.file_name}: The page has this text already.")
            else:
                errors.append(f"{change.file_name}: {error}")
    spans: dict[tuple[Slot, str], str] = {}
    made = []
    for change, target in targets:
        said: list[str] = []
        try:
            own = dict(now.replacements(change, _or_footer(target, targets, now), said))
            if any(spans.get(key, new) != new for key, new in own.items()):
                raise WitcapError("another row gives this figure other text; keep one of them")
        except WitcapError as error:
            errors.append(f"{change.file_name}: {error}")
            continue
        spans |= own
        made += [change] * bool(own)
        notes += (f"{change.file_name}: {note}" for note in said)
    return Edited(_spliced(text, spans), made, notes, errors)


def diff(old: str, new: str, title: str) -> str:
    before, after = (text.removesuffix("\n").split("\n") for text in (old, new))
    changes = difflib.unified_diff(before, after, title, title, n=1, lineterm="")
    return "".join(f"{line}\n" for line in changes)


class _Figures:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.page, self._dialect = Page(text), dialect
        self.places = [
            place
            for place in find_places(self.page, dialect)
            if place.is_figure or place.file_name.lower().endswith(".ogg")  # it may be a video
        ]

    def target(self, change: Change, then: "_Figures | None") -> _Target:
        """`then` is the page that the editor reviewed, if that is known."""
        if then and then.page.text == self.page.text:
            return self._find(change, is_as_reviewed=True)
        if then is None:
            found = self._find(change, is_as_reviewed=False)
            alt = self._plain(found.place.alt)
            if not change.chosen_alt or change.alt is None or alt in ("", one_line(change.alt)):
                return found
        else:
            old = then._find(change, is_as_reviewed=True)
            twins, same = then._like(change, old, then), self._like(change, old, then)
            if len(same) == len(twins):
                return same[[twin.place for twin in twins].index(old.place)]
        raise WitcapError("someone has changed this figure since it was reviewed; review it again")

    def has(self, change: Change) -> bool:
        """Whether the change has been saved already."""
        return any(
            one_line(change.chosen_caption) in ("", self._plain(place.caption))
            and one_line(change.chosen_alt) in ("", self._plain(place.alt))
            for place in self._uses(change)
        )

    def replacements(
        self, change: Change, target: _Target, said: list[str]
    ) -> Iterator[tuple[tuple[Slot, str], str]]:
        """Each slot that changes and what it holds, with its new text. Notes go to `said`."""
        for kind, slot, chosen in (
            ("alt text", target.place.alt, one_line(change.chosen_alt)),
            ("caption", target.caption, one_line(change.chosen_caption)),
        ):
            if not chosen or (kind == "caption" and chosen == one_line(change.caption or "")):
                continue
            if slot is None:
                raise WitcapError(
                    f"its template has no parameter that witcap knows for the {kind}; "
                    "edit this one by hand"
                )
            if kind == "caption":
                new = self._caption(change, target, slot, chosen, said)
            else:
                new = wikitext.value(chosen)
            if slot.guess:
                said.append(f"|{slot.guess}= is new here. Preview it: the template may ignore it.")
            if new != self._written(slot):
                yield (slot, kind), slot.before + new + slot.after

    def _caption(
        self, change: Change, target: _Target, slot: Slot, chosen: str, said: list[str]
    ) -> str:
        seen = self._plain(slot) if change.caption is None else one_line(change.caption)
        new = reworded(self._written(slot), seen, chosen, self._dialect, slot.is_unnamed)
        if new.lost:
            said.append(f"This markup went with the old words: {' '.join(new.lost)}")
        if new.footnotes:
            said.append("Its footnotes stay. Check that they still bear the caption out.")
        if target.is_footer and slot != target.place.footer:
            said.append("It gets a caption of its own, and the footer that it shares stays.")
        return new.wikitext

    def _find(self, change: Change, is_as_reviewed: bool) -> _Target:
        if not (uses := self._uses(change)):
            raise WitcapError(
                "the page's wikitext has no such figure; it has gone, or a template brings it in"
            )
        found = [target for place in uses if (target := self._showing(place, change.caption))]
        if not found and is_as_reviewed:  # the wiki may show markup otherwise than witcap expects
            found = [
                _Target(p, p.caption) for p in uses if self._resembles(p, change.caption or "")
            ]
        if len(found) > 1 and change.use and change.use <= len(uses):
            found = [target for target in found if target.place == uses[change.use - 1]] or found
        if len(found) > 1:
            raise WitcapError(f"the page shows it {len(found)} times; say which under `use`")
        if not found and is_as_reviewed:
            raise WitcapError("its caption isn't written on this page; a template brings it in")
        if not found:
            raise WitcapError("its caption has changed since it was reviewed; review it again")
        return found[0]

    def _showing(self, place: Place, caption: str | None) -> _Target | None:
        """A parameter with an unknown name is still found by the words that it holds."""
        if caption is None or self._shows(place.caption, caption):
            return _Target(place, place.caption)
        if not caption or self._written(place.caption):
            return None
        if self._shows(place.footer, caption):
            return _Target(place, place.caption, is_footer=True)
        others = [
            slot
            for slot in place.beside
            if slot != place.alt and not self._written(slot).startswith("{{")
            if self._shows(slot, caption)
        ]
        return _Target(place, others[0]) if len(others) == 1 else None

    def _like(self, change: Change, old: _Target, then: "_Figures") -> list[_Target]:
        """The file's uses that are written as `old` was, as far as the change goes."""

        def texts(figures: _Figures, target: _Target) -> tuple[str, str]:
            alt = figures._written(target.place.alt) if change.chosen_alt else ""
            return figures._written(target.caption), alt

        found = (
            self._showing(p, change.caption) or _Target(p, p.caption) for p in self._uses(change)
        )
        return [target for target in found if texts(self, target) == texts(then, old)]

    def _uses(self, change: Change) -> list[Place]:
        name = file_title(change.file_name)
        return [place for place in self.places if file_title(place.file_name) == name]

    def _resembles(self, place: Place, caption: str) -> bool:
        own, seen = set(words(self._plain(place.caption))), set(words(caption))
        return len(own & seen) > _MOST * len(own | seen)

    def _shows(self, slot: Slot | None, text: str) -> bool:
        return aligned(self._written(slot), one_line(text), self._dialect) is not None

    def _plain(self, slot: Slot | None) -> str:
        return plain.Renderer(self._dialect).shown(self._written(slot))

    def _written(self, slot: Slot | None) -> str:
        return self.page.written(slot) if slot else ""


def _check_chosen(change: Change) -> None:
    for text in (change.chosen_caption, change.chosen_alt):
        if len(text) > MAX_CHARACTERS:
            raise WitcapError(f"the chosen text is over {MAX_CHARACTERS:,} characters; shorten it")
        if any(letter < " " or letter == "\x7f" for letter in one_line(text)):
            raise WitcapError("the chosen text holds a control character; type it again")


def _or_footer(target: _Target, targets: list[tuple[Change, _Target]], now: _Figures) -> _Target:
    """A shared footer changes when every image under it is given the same caption."""
    footer = target.place.footer
    chosen = [
        one_line(c.chosen_caption) for c, t in targets if t.is_footer and t.place.footer == footer
    ]
    under = [p for p in now.places if p.footer == footer and not now._written(p.caption)]
    is_agreed = target.is_footer and len(chosen) == len(under) and len(set(chosen)) == 1
    return _Target(target.place, footer, True) if is_agreed else target


def _spliced(text: str, spans: dict[tuple[Slot, str], str]) -> str:
    """Where both are new, the alt text goes first, as a link's caption should come last."""
    parts: list[str] = []
    place = 0
    for slot, kind in sorted(spans, key=lambda key: (key[0].start, key[0].end, key[1])):
        parts += (text[place : slot.start], spans[slot, kind])
        place = slot.end
    return "".join([*parts, text[place:]])
