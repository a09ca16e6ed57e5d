"""CIDEr-D, BLEU-4 and ROUGE-L as the MSCOCO toolkit defines them, and WEmbSim.

Each gives values for single rows, so that a bootstrap can resample them.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

from witcap.text.words import word_pattern

_ORDERS = (1, 2, 3, 4)
_LENGTH_SIGMA = 6.0
_ROUGE_BETA = 1.2

Grams = Counter[tuple[str, ...]]


def tokens(text: str) -> list[str]:
    return word_pattern().findall(normalize("NFC", text).lower())


def _grams(words: Sequence[str], order: int) -> Grams:
    return Counter(tuple(words[start : start + order]) for start in range(len(words) - order + 1))


class Cider:
    """CIDEr-D × 100. Rare n-grams weigh most, and rarity is measured among these references."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._log_rows = math.log(len(references))
        self._rows_with: Grams = Counter()
        for texts in references:
            self._rows_with.update(
                {g for t in texts for n in _ORDERS for g in _grams(tokens(t), n)}
            )

    def score(self, caption: str, references: Sequence[str]) -> float:
        own, total = tokens(caption), 0.0
        for reference in map(tokens, references):
            gap = max(len(own), 1) - max(len(reference), 1)
            for order in _ORDERS:
                ours, theirs = self._weights(own, order), self._weights(reference, order)
                overlap = sum(min(w, theirs[g]) * theirs[g] for g, w in ours.items() if g in theirs)
                if overlap:
                    norms = math.hypot(*ours.values()) * math.hypot(*theirs.values())
                    total += overlap / norms * math.exp(-(gap**2) / (2 * _LENGTH_SIGMA**2))
        return 1000 * total / len(_ORDERS) / len(references)

    def _weights(self, words: Sequence[str], order: int) -> dict[tuple[str, ...], float]:
        return {
            gram: count * (self._log_rows - math.log(max(1, self._rows_with[gram])))
            for gram, count in _grams(words, order).items()
        }


def bleu_counts(caption: str, references: Sequence[str]) -> list[int]:
    """Matched and written n-grams of each order, then the caption's and the reference's length."""
    own, others = tokens(caption), [tokens(text) for text in references]
    counts = []
    for order in _ORDERS:
        allowed: Grams = Counter()
        for other in others:
            allowed |= _grams(other, order)
        written = _grams(own, order)
        counts += [(written & allowed).total(), written.total()]
    closest = min((abs(len(other) - len(own)), len(other)) for other in others)[1]
    return [*counts, len(own), closest]


def bleu(counts: np.ndarray) -> float:
    """BLEU-4 × 100 from the sum of `bleu_counts` over rows."""
    precisions = (counts[0:8:2] + 1e-15) / (counts[1:8:2] + 1e-9)
    brevity = min(0.0, 1 - counts[9] / max(counts[8], 1e-9))
    return 100 * math.exp(np.log(precisions).mean() + brevity)


def rouge_l(caption: str, references: Sequence[str]) -> float:
    """ROUGE-L × 100, from the best precision and the best recall over the references."""
    own, others = tokens(caption), [tokens(text) for text in references]
    common = [_longest_common_subsequence(own, other) for other in others]
    if not any(common):
        return 0.0
    precision = max(common) / len(own)
    recall = max(length / len(other) for length, other in zip(common, others, strict=True) if other)
    return 100 * (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)


def wembsim(caption: str, references: Sequence[str], vectors: Any) -> float:
    """The absolute cosine of mean word vectors, stop words included. 0 if no word is known."""

    def direction(text: str) -> np.ndarray:
        total = sum(
            (vectors[w] for w in tokens(text) if w in vectors), np.zeros(vectors.vector_size)
        )
        return total / max(float(np.linalg.norm(total)), 1e-12)

    return float(np.mean([abs(direction(caption) @ direction(text)) for text in references]))


def _longest_common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    previous = [0] * (len(second) + 1)
    for word in first:
        current = [0]
        for place, other in enumerate(second):
            current.append(
                previous[place] + 1 if word == other else max(previous[place + 1], current[-1])
            )
        previous = current
    return previous[-1]
