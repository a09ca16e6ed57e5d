"""How a reranker from before text rules 3 chooses, which its stored answers depend on."""

from collections.abc import Sequence

import numpy as np

from witcap.rank.agreement import agreement
from witcap.text.words import words

# What a caption loses for repeating one that is already chosen.
_REDUNDANCY = 4.0
# A short and a fuller caption get a place if their scores are within this of the best.
_REACH = 6.0
_FULLER_BY, _SHORTER_BY = 3, 2


def choose_by_length(texts: Sequence[str], scores: np.ndarray, count: int) -> list[int]:
    """The best, then a fuller and a shorter one, then whichever adds most to those chosen."""
    if not len(texts):
        return []
    likeness = agreement(texts, texts)
    lengths = np.array([len(words(text)) for text in texts])
    chosen = [int(scores.argmax())]
    in_reach = scores >= scores.max() - _REACH
    wishes = [
        lengths >= lengths[chosen[0]] + _FULLER_BY,
        lengths <= lengths[chosen[0]] - _SHORTER_BY,
    ]
    while len(chosen) < min(count, len(texts)):
        worth = scores - _REDUNDANCY * likeness[:, chosen].max(axis=1)
        worth[chosen] = -np.inf
        wished = wishes.pop(0) & in_reach if wishes and count > 2 else np.ones(len(texts), bool)
        if wished.any():
            chosen.append(int(np.where(wished, worth, -np.inf).argmax()))
    return chosen
