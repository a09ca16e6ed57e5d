"""Chosen captions as a batch for QuickStatements, which a volunteer runs under their own name."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from witcap.caption.suggestions import COMMONS_CHARACTERS
from witcap.review.chosen import ChosenCaption
from witcap.text.words import one_line

# Its parser has no escapes. Bars divide commands, and version 3 pairs quotes across lines.
_TROUBLES_QUOTES = re.compile(r'""|\\"|/\*')


def batch(
    chosen: Iterable[ChosenCaption], fail: Callable[[str], None], note: Callable[[str], None]
) -> list[str]:
    """Lines of its first syntax: `M1004<tab>Len<tab>"A weir"`."""
    lines: dict[tuple[str, str], str] = {}
    for one in chosen:
        key = one.figure.commons_id, one.language
        text = _inert(one.text)
        if not key[0]:
            fail(f"{one.place}: it has no M-id, such as M1004; give it under commons_id")
        elif not 0 < len(text) <= COMMONS_CHARACTERS:
            fail(f"{one.place}: {len(text)} characters; Commons takes 1 to {COMMONS_CHARACTERS}")
        elif lines.setdefault(key, text) != text:
            fail(f"{one.place}: an earlier row has another caption for {key[0]}; clear one")
        elif text != one_line(one.text):
            note(f"{one.place}: QuickStatements would misread it, so it is written as: {text}")
    return [f'{name}\tL{language}\t"{text}"\n' for (name, language), text in lines.items()]


def _inert(caption: str) -> str:
    text = one_line("".join(" " if unicodedata.category(c) == "Cc" else c for c in caption))
    if text.count('"') % 2 or _TROUBLES_QUOTES.search(text):
        text = re.sub(r'(?<![^\s(\[])"', "“", text).replace('"', "”")
    return re.sub(r"\\$", "⧵", text).replace("|", "¦")
