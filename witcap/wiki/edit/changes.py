"""Putting chosen captions and alt text into a page's wikitext, and changing nothing else."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from witcap.errors import WitcapError
from witcap.text.words import one_line
from witcap.wiki.dialect import Dialect
from witcap.wiki.edit import wikitext
from witcap.wiki.edit.pieces import pieces_of
from witcap.wiki.edit.rewording import replaced, reworded
from witcap.wiki.edit.targets import Change, Figures, Target
from witcap.wiki.read.places import Slot

MAX_CHARACTERS = 2000
NO_FRAME = "Readers won't see this caption until you add |thumb to the image."
_ALT, _CAPTION = "alt text", "caption"
_LIKE_MARKUP = re.compile(r"\[\[|\{\{|''|</?[a-z]+\b[^<>]*>")
_UNPAIRED = re.compile(r"\[\[|\]\]|\{\{|\}\}|\||<!--|</?[a-z]")


@dataclass(frozen=True)
class Edited:
    text: str
    made: list[Change]
    notes: list[str]
    errors: list[str]  # one for each change that wasn't made


@dataclass(frozen=True, order=True)
class _Splice:
    start: int
    end: int
    kind: str  # where both are new, the alt text sorts first, as a link's caption should be last
    text: str

    def clashes_with(self, other: "_Splice") -> bool:
        is_rival = (self.start, self.kind) == (other.start, other.kind)
        return self != other and (is_rival or (self.start < other.end and other.start < self.end))


def edited(text: str, changes: Sequence[Change], dialect: Dialect) -> Edited:
    now, notes, errors = Figures(text, dialect), [], []
    texts = {change.reviewed for change in changes} - {text}
    earlier = {text: now} | {old: Figures(old, dialect) for old in texts if old is not None}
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
    splices: set[_Splice] = set()
    made = []
    for change, target in targets:
        said: list[str] = []
        try:
            own = set(_splices(now, change, _or_footer(target, targets, now), said))
            if any(splice.clashes_with(other) for splice in own for other in splices):
                raise WitcapError("another row changes the same text; keep one of them")
        except WitcapError as error:
            errors.append(f"{change.file_name}: {error}")
            continue
        splices |= own
        made += [change] * bool(own)
        notes += (f"{change.file_name}: {note}" for note in said)
    return Edited(_spliced(text, splices), made, notes, errors)


def diff(old: str, new: str, title: str) -> str:
    before, after = (text.removesuffix("\n").split("\n") for text in (old, new))
    changes = difflib.unified_diff(before, after, title, title, n=1, lineterm="")
    return "".join(f"{line}\n" for line in changes)


def _check_chosen(change: Change) -> None:
    for text in (change.chosen_caption, change.chosen_alt):
        if len(text) > MAX_CHARACTERS:
            raise WitcapError(f"the chosen text is over {MAX_CHARACTERS:,} characters; shorten it")
        if any(letter < " " or letter == "\x7f" for letter in one_line(text)):
            raise WitcapError("the chosen text holds a control character; type it again")


def _or_footer(target: Target, targets: list[tuple[Change, Target]], page: Figures) -> Target:
    """A shared footer changes when every image under it is given the same caption."""
    if not target.is_footer:
        return target
    footer = target.place.footer
    chosen = [
        one_line(c.chosen_caption) for c, t in targets if t.is_footer and t.place.footer == footer
    ]
    under = [p for p in page.places if p.footer == footer and not page.written(p.caption)]
    is_agreed = len(chosen) == len(under) and len(set(chosen)) == 1
    return Target(target.place, footer, True) if is_agreed else target


def _splices(page: Figures, change: Change, target: Target, said: list[str]) -> Iterator[_Splice]:
    """Notes go to `said`."""
    for kind, slot, chosen in (
        (_ALT, target.place.alt, one_line(change.chosen_alt)),
        (_CAPTION, target.caption, one_line(change.chosen_caption)),
    ):
        if not chosen or (kind == _CAPTION and chosen == one_line(change.caption or "")):
            continue
        if slot is None:
            raise WitcapError(
                f"its template has no parameter that witcap knows for the {kind}; "
                "edit this one by hand"
            )
        new = wikitext.value(chosen) if kind == _ALT else _caption(page, change, slot, said)
        if kind == _CAPTION and target.is_footer and slot != target.place.footer:
            said.append("It gets a caption of its own, and the footer that it shares stays.")
        if kind == _CAPTION and target.place.hides_caption:
            said.append(NO_FRAME)
        if slot.guess:
            said.append(f"|{slot.guess}= is new here. Preview it: the template may ignore it.")
        if new != page.written(slot):
            yield _Splice(slot.start, slot.end, kind, slot.before + new + slot.after)


def _caption(page: Figures, change: Change, slot: Slot, said: list[str]) -> str:
    seen = page.shown(slot) if change.caption is None else one_line(change.caption)
    chosen = one_line(change.chosen_caption)
    if change.is_wikitext:
        new = replaced(page.written(slot), chosen, page.dialect)
        _check_contained(new.wikitext, slot, page.dialect)
    else:
        new = reworded(page.written(slot), seen, chosen, page.dialect, slot.is_unnamed)
        if _LIKE_MARKUP.search(chosen):
            said.append("Its markup will show as typed. Choose wikitext to have it take effect.")
    if new.lost:
        said.append(f"This markup goes with the old words: {' '.join(new.lost)}")
    if new.footnotes:
        said.append("Its footnotes stay. Check that they still bear the caption out.")
    return new.wikitext


def _check_contained(caption: str, slot: Slot, dialect: Dialect) -> None:
    loose = "".join(p.written if p.kind == "text" else " " for p in pieces_of(caption, dialect))
    names_a_parameter = slot.is_unnamed and "=" in loose
    if _UNPAIRED.search(loose) or dialect.may_be_option(caption) or names_a_parameter:
        raise WitcapError(
            "this wikitext wouldn't be read as one caption; close its brackets and tags, and "
            "write a | of its own as {{!}} and an = as {{=}}"
        )


def _spliced(text: str, splices: set[_Splice]) -> str:
    parts: list[str] = []
    place = 0
    for splice in sorted(splices):
        parts += (text[place : splice.start], splice.text)
        place = splice.end
    return "".join([*parts, text[place:]])
