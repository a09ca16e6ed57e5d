"""Text to the generators' tokens, and tokens back to text spaced as a person writes it."""

import re
import unicodedata
from collections.abc import Sequence

from witcap.text import rules
from witcap.text.words import word_pattern

_TOKEN = r"""(?x) \[SEP\]
    | (?:[A-Za-z]\.){2,}                                          # U.S.
    | \b(?:[A-Z]|c|ca|St|Mt|Dr|Mrs?|No|Lt|Gen|Col|Jr|Sr|vs?)\.(?=\s|\d) # initials and titles
    | \d+(?:[.,:]\d+)+                                            # 1,250 and 3.5
    | 's\b
    | {word}(?:'(?!s\b){word})*
    | [,.:;!?()"'/&%$£°–—-]"""
_PLAIN_QUOTES = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "[": "(", "]": ")"})
_NO_SPACE_BEFORE = frozenset([*",.:;!?)%°'-–/", "'s"])
_NO_SPACE_AFTER = frozenset("($£-–/")
_SPACED_DASH = "—"


def split_once(text: str) -> tuple[str, ...]:
    """`split` for a text that is too long or too rare to be worth remembering."""
    text = unicodedata.normalize("NFC", text).translate(_PLAIN_QUOTES).replace("(SEP)", "[SEP]")
    return tuple(word_pattern(_TOKEN).findall(re.sub(r"\s[-–]+\s", _SPACED_DASH, text)))


split = rules.cached(1 << 17)(split_once)


def split_caption(caption: str) -> tuple[str, ...]:
    """Without a final full stop, which `wording.finish` decides on."""
    tokens = split(caption)
    return tokens[:-1] if tokens[-1:] == (".",) else tokens


def join(tokens: Sequence[str]) -> str:
    text, glued, in_quotes = "", True, False
    for token in tokens:
        is_quote = token == '"'
        if not (glued or token in _NO_SPACE_BEFORE or (is_quote and in_quotes)):
            text += " "
        text += "–" if token == _SPACED_DASH else token
        in_quotes ^= is_quote
        glued = token in _NO_SPACE_AFTER or (is_quote and in_quotes)
    return text
