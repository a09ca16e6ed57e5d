"""How far captions agree in their words: CIDEr-D's form, with fixed weights for words."""

import math
from collections.abc import Sequence

import numpy as np

from witcap.text import rules
from witcap.text.words import FUNCTION_WORDS, words

_ORDERS = 4
_LENGTH_SIGMA = 6.0
# Roughly their inverse document frequency among captions, as a share of a rare word's.
_FUNCTION_WORD, _FUNCTION_PHRASE = 0.2, 0.5


def agreement(captions: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """(captions, others), from 0 to 1."""
    rows, columns = [*map(_vector, captions)], [*map(_vector, others)]
    shared = set().union(*(grams for grams, _ in rows)) & set().union(*(g for g, _ in columns))
    ids = {gram: number for number, gram in enumerate(sorted(shared))}

    def matrix(vectors: list[tuple[dict[str, float], int]]) -> np.ndarray:
        table = np.zeros((len(vectors), len(ids)), np.float32)
        for row, (grams, _) in zip(table, vectors, strict=True):
            own = grams.keys() & shared
            row[[ids[gram] for gram in own]] = [grams[gram] for gram in own]
        return table

    # einsum stays on one thread, where BLAS's would compete with torch's.
    total = np.einsum("ig,jg->ij", matrix(rows), matrix(columns))
    gap = np.subtract.outer([length for _, length in rows], [length for _, length in columns])
    return total / _ORDERS * np.exp(-(gap**2) / (2 * _LENGTH_SIGMA**2))


def share(part: set[str], whole: set[str]) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


@rules.cached(1 << 11)
def _vector(text: str) -> tuple[dict[str, float], int]:
    """Each n-gram's weight, with unit length for each n, and the number of words."""
    own, vector = words(text), dict[str, float]()
    for order in range(1, _ORDERS + 1):
        slight = _FUNCTION_WORD if order == 1 else _FUNCTION_PHRASE
        grams = (own[start : start + order] for start in range(len(own) - order + 1))
        weights = {" ".join(g): slight if FUNCTION_WORDS.issuperset(g) else 1.0 for g in grams}
        length = math.hypot(*weights.values())
        vector |= {gram: weight / length for gram, weight in weights.items()}
    return vector, len(own)
