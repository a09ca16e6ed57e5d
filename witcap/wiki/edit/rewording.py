"""A caption's wikitext with new words. Links and italics stay with theirs, and footnotes stay."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate

from witcap.wiki.dialect import Dialect
from witcap.wiki.edit.pieces import WORDS, Piece, aligned, pieces_of
from witcap.wiki.edit.wikitext import entities, escape, literal, opens_a_block


@dataclass(frozen=True)
class Reworded:
    wikitext: str
    lost: list[str]  # the markup that went with its words
    footnotes: int  # which now stand by other words


@dataclass(frozen=True)
class _Kept:
    """A run of text that both captions have."""

    old: int
    new: int
    size: int


def reworded(
    written: str, shown: str, chosen: str, dialect: Dialect, is_unnamed: bool = False
) -> Reworded:
    """`written` shows `shown`, and what it becomes shows `chosen`, as plain text."""

    def guarded(text: str) -> str:
        return text.replace("=", entities("=")) if is_unnamed else text

    if pieces := aligned(written, shown, dialect):
        kept = _surviving(pieces, _common(shown, chosen), len(shown), len(chosen))
        wikitext = _joined(pieces, kept, chosen, guarded)
        if _shows(wikitext, chosen, dialect):
            return _result(wikitext, pieces, set(kept))
    pieces = pieces_of(written, dialect)
    notes = {number for number, piece in enumerate(pieces) if piece.kind == "note"}
    after = "".join(pieces[number].written for number in sorted(notes))
    return _result(guarded(escape(chosen, dialect)) + after, pieces, notes)


def replaced(written: str, typed: str, dialect: Dialect) -> Reworded:
    """`typed` is wikitext. The old footnotes follow it, unless it has footnotes of its own."""
    pieces = pieces_of(written, dialect)
    if any(piece.kind == "note" for piece in pieces_of(typed, dialect)):
        pieces = [replace(p, kind="markup") if p.kind == "note" else p for p in pieces]
    notes = "".join(piece.written for piece in pieces if piece.kind == "note")
    kept = {n for n, piece in enumerate(pieces) if piece.kind == "note" or piece.written in typed}
    return _result(typed + notes, pieces, kept)


def _common(old: str, new: str) -> list[_Kept]:
    """A space or a comma alone is chance."""
    words = WORDS.findall(old), WORDS.findall(new)
    olds, news = ([0, *accumulate(map(len, own))] for own in words)
    blocks = SequenceMatcher(None, *words, autojunk=False).get_matching_blocks()
    runs = (_Kept(olds[a], news[b], olds[a + size] - olds[a]) for a, b, size in blocks)
    return [run for run in runs if re.search(r"\w", old[run.old : run.old + run.size])]


def _surviving(pieces: list[Piece], runs: list[_Kept], old: int, new: int) -> dict[int, int]:
    """By a piece's number, where it stands in the new caption. `old` and `new` are lengths."""

    def within(start: int, end: int) -> int | None:
        holding = (run for run in runs if run.old <= start and end <= run.old + run.size)
        return next((run.new + start - run.old for run in holding), None)

    def after(place: int) -> int:
        """Just after the words that end at `place`, or those that replace them."""
        if (found := within(place - 1, place)) is not None:
            return found + 1
        return next((run.new for run in runs if run.old >= place), new) if place else 0

    def before(place: int) -> int:
        if (found := within(place, place + 1)) is not None:
            return found
        return max((run.new + run.size for run in runs if run.old + run.size <= place), default=0)

    kept = {}
    for number, piece in enumerate(pieces):
        if piece.kind == "note":
            kept[number] = new if piece.end == old else after(piece.end)
        elif piece.kind != "mark" and (found := within(piece.start, piece.end)) is not None:
            kept[number] = found
    for opening, closing in _pairs(pieces):
        inside = (pieces[n] for n in range(opening, closing) if n in kept)
        if any(piece.kind != "note" and re.search(r"\w", piece.written) for piece in inside):
            kept[opening], kept[closing] = before(pieces[opening].start), after(pieces[closing].end)
    return kept


def _pairs(pieces: list[Piece]) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    opened: list[int] = []
    for number, piece in enumerate(pieces):
        if piece.kind == "mark":
            is_repeat = opened and pieces[opened[-1]].written == piece.written
            if opened and (piece.written.startswith("</") or (is_repeat and "'" in piece.written)):
                pairs.append((opened.pop(), number))
            else:
                opened.append(number)
    return pairs


def _joined(
    pieces: list[Piece], kept: dict[int, int], chosen: str, guarded: Callable[[str], str]
) -> str:
    wikitext, place = "", 0
    for start, piece in (
        *((kept[number], pieces[number]) for number in sorted(kept)),
        (len(chosen), Piece("", "text")),
    ):
        typed = guarded(literal(chosen[place:start]))
        # Beside the apostrophes of italics, another would be taken for a mark.
        if wikitext.endswith("'") and typed.startswith("'"):
            typed = entities("'") + typed[1:]
        if typed.endswith("'") and piece.written.startswith("'"):
            typed = typed[:-1] + entities("'")
        wikitext += typed + piece.written
        place = max(place, start) + (piece.end - piece.start)
    return wikitext


def _shows(wikitext: str, chosen: str, dialect: Dialect) -> bool:
    """Old and new pieces can make markup where they meet."""
    pieces = aligned(wikitext, chosen, dialect)
    bare = "".join(piece.written for piece in pieces or () if piece.kind != "note").strip()
    is_special = "~~~" in wikitext or opens_a_block(bare) or dialect.may_be_option(bare)
    return pieces is not None and not is_special


def _result(wikitext: str, pieces: list[Piece], kept: set[int]) -> Reworded:
    lost = [p.written for n, p in enumerate(pieces) if p.kind == "markup" and n not in kept]
    lost += (
        "".join(piece.written for piece in pieces[opening : closing + 1])
        for opening, closing in _pairs(pieces)
        if opening not in kept
    )
    footnotes = sum(p.kind == "note" and not p.written.startswith("<!--") for p in pieces)
    return Reworded(wikitext, [text for text in lost if "nowiki" not in text], footnotes)
