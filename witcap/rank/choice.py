"""Choosing, among scored candidates, a few that are real alternatives."""

from collections.abc import Collection, Sequence

import numpy as np

from witcap.rank.agreement import agreement

# How slowly a candidate's chance of being what the editor wants falls with its score.
_TEMPERATURE = 4.0
# Beside the logarithm of what a candidate adds: the worth of its score, and the cost of a guess.
# Without that cost the cheapest way to differ from the others is to make something up.
_SCORE_WORTH, _GUESS_COST = 0.1, 0.6


def choose(
    texts: Sequence[str],
    scores: np.ndarray,
    guesses: np.ndarray,
    count: int,
    samples: Sequence[Sequence[str]] = (),
    wanted: Collection[int] = (),
) -> list[int]:
    """The best, then the best of `wanted`, then whichever adds most to those chosen.

    The caption that an editor wants is taken to be a likely candidate, or as likely one of each
    generator's `samples`. A candidate adds what it has of those that no chosen one has.
    """
    if not len(texts):
        return []
    beliefs = np.exp((scores - scores.max()) / _TEMPERATURE)
    shares = [np.full(len(drawn), 1 / len(drawn) / len(samples)) for drawn in samples if drawn]
    chances = np.concatenate([beliefs / beliefs.sum(), *shares])
    likeness = agreement(texts, [*texts, *(text for drawn in samples for text in drawn)])
    chosen = [int(scores.argmax())]
    if wanted and chosen[0] not in wanted and count > 2:
        chosen.append(max(wanted, key=scores.__getitem__))
    while len(chosen) < min(count, len(texts)):
        gains = (likeness - likeness[chosen].max(axis=0)).clip(min=0) @ chances
        worth = np.log(gains + 1e-9) + _SCORE_WORTH * scores - _GUESS_COST * guesses
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return chosen
