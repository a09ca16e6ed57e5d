"""How far captions agree in their words: CIDEr-D's form, with fixed weights for words."""

from collections.abc import Sequence

import numpy as np

from witcap.text.words import FUNCTION_WORDS, words

_ORDERS = 4
_LENGTH_SIGMA = 6.0
# Roughly their inverse document frequency among captions, as a share of a rare word's.
_FUNCTION_WORD, _FUNCTION_PHRASE = 0.2, 0.5


def agreement(captions: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """(captions, others), from 0 to 1."""
    rows, columns = [words(text) for text in captions], [words(text) for text in others]
    total = np.zeros((len(rows), len(columns)), np.float32)
    for order in range(1, _ORDERS + 1):
        ids: dict[tuple[str, ...], int] = {}
        grams = [
            [ids.setdefault(gram, len(ids)) for gram in _grams(text, order)]
            for text in rows + columns
        ]
        counts = np.zeros((len(grams), len(ids)), np.float32)
        for number, row in enumerate(grams):
            counts[number, row] = 1
        slight = _FUNCTION_WORD if order == 1 else _FUNCTION_PHRASE
        vectors = counts * np.array(
            [slight if FUNCTION_WORDS.issuperset(g) else 1 for g in ids], np.float32
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
        # einsum stays on one thread, where BLAS's would compete with torch's.
        shared = vectors[: len(rows)].any(axis=0) & vectors[len(rows) :].any(axis=0)
        total += np.einsum("ig,jg->ij", vectors[: len(rows), shared], vectors[len(rows) :, shared])
    gap = np.subtract.outer([len(row) for row in rows], [len(column) for column in columns])
    return total / _ORDERS * np.exp(-(gap**2) / (2 * _LENGTH_SIGMA**2))


def share(part: set[str], whole: set[str]) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def _grams(text: list[str], order: int) -> list[tuple[str, ...]]:
    return [tuple(text[start : start + order]) for start in range(len(text) - order + 1)]
