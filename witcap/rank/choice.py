"""Choosing, among scored candidates, a few that are real alternatives."""

from collections.abc import Collection, Sequence

import numpy as np

from witcap.rank.agreement import agreement

# How fast a candidate's chance of being what the editor wants falls with its score.
TEMPERATURE = 3.0


def choose(
    texts: Sequence[str], scores: np.ndarray, count: int, wanted: Collection[int] = ()
) -> list[int]:
    """The best, then the best of `wanted`, then whichever covers most that those chosen don't."""
    if not len(texts):
        return []
    likeness = agreement(texts, texts)
    np.fill_diagonal(likeness, 1)
    beliefs = np.exp((scores - scores.max()) / TEMPERATURE)
    chosen = [int(scores.argmax())]
    if wanted and chosen[0] not in wanted and count > 2:
        chosen.append(max(wanted, key=scores.__getitem__))
    while len(chosen) < min(count, len(texts)):
        gains = (likeness - likeness[chosen].max(axis=0)).clip(min=0) @ beliefs
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return chosen
