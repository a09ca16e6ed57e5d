"""Telling a cataloguer's notes on the item and its record from what the picture shows.

The model is a logistic regression on pieces of words, so reading a table needs no torch.
`witcap/train/housekeeping.py` fits it.
"""

import math
import re
import struct
import zlib
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from witcap.text.sentences import sentences
from witcap.text.words import words

WEIGHTS = Path(__file__).parents[1] / "weights" / "housekeeping.f16"
SIZE = 1 << 17  # the bias follows
_SURE_ODDS = 3.0
_READ_CHARACTERS, _READ_SENTENCES = 300, 40


def features(sentence: str) -> set[int]:
    """Hashes of its words, their pairs, their runs of three to five letters, and its length."""
    own = [re.sub(r"\d", "0", word) for word in words(sentence[:_READ_CHARACTERS])]
    padded = [f"<{word}>" for word in own]
    runs = (w[n : n + size] for w in padded for size in (3, 4, 5) for n in range(len(w) - size + 1))
    pieces = {*padded, *map(" ".join, pairwise(["^", *own])), *runs, f"{len(own) // 4} long"}
    return {zlib.crc32(piece.encode()) % SIZE for piece in pieces}


@lru_cache(1 << 12)
def is_housekeeping(sentence: str, is_all: bool = False) -> bool:
    """If it `is_all` that a row says, the model must be sure."""
    found, weights = features(sentence), _weights()
    return (
        sum(weights[n] for n in found) / math.sqrt(len(found) or 1) + weights[SIZE]
        > _SURE_ODDS * is_all
    )


def without_housekeeping(text: str, left_out: list[str], is_all: bool) -> str:
    """A text that has none stays as it is written."""
    own = [part for sentence in sentences(text) for part in re.split(r" \| |\|\|", sentence)]
    left_out += (
        notes := [s for s in own[:_READ_SENTENCES] if is_housekeeping(s, is_all and len(own) == 1)]
    )
    return "\n".join(s for s in own if s not in notes) if notes else text


@cache
def _weights() -> tuple[float, ...]:
    return struct.unpack(f"<{SIZE + 1}e", WEIGHTS.read_bytes())
