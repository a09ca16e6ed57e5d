"""Leaning a decoder towards the words that people wrote under similar pictures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from witcap.generate.decoding import Prefix
from witcap.generate.vocabulary import START, UNKNOWN
from witcap.text.names import Support
from witcap.text.tokens import split_caption
from witcap.text.words import FUNCTION_WORDS

# These make the real captions of validation rows likeliest.
_NEAREST_VOTES, _HALVED_AT = 6.0, 5
_WORDS_LIFT, _PAIRS_LIFT = 0.25, 0.45


class Leaning:
    """Each caption votes for its words, and for each piece after the one before it."""

    def __init__(
        self, captions: Sequence[str], ids: Callable[[Sequence[str]], list[int]], support: Support
    ) -> None:
        """Nearest first. A number, or a name that the context lacks, is another picture's."""
        words: dict[int, float] = defaultdict(float)
        self.pairs: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for place, caption in enumerate(captions):
            votes = _NEAREST_VOTES / (1 + place / _HALVED_AT)
            names = {w for a, b in support.spans(caption) for w in split_caption(caption[a:b])}
            pieces, firsts = [START], set[int]()
            for word in split_caption(caption):
                is_foreign = word in names or any(map(str.isdigit, word))
                pieces += (own := [UNKNOWN] if is_foreign else ids([word]))
                if word.isalpha() and word.lower() not in FUNCTION_WORDS:
                    firsts.update(own[:1])
            for piece in firsts - {UNKNOWN}:
                words[piece] += votes
            for before, piece in set(pairwise(pieces)):
                if UNKNOWN not in (before, piece):
                    self.pairs[before][piece] += votes
        self._always = _lifts(words, _WORDS_LIFT)

    def apply(self, prefix: Prefix, scores: np.ndarray) -> None:
        """In place. They remain log-probabilities."""
        pairs = self.pairs.get((START, *prefix[1:])[-1], {})
        for ids, lifts in (self._always, _lifts(pairs, _PAIRS_LIFT)):
            gained = np.exp(scores[ids]) @ np.expm1(lifts)
            scores[ids] += lifts
            scores -= np.log1p(gained)


def _lifts(votes: dict[int, float], scale: float) -> tuple[np.ndarray, np.ndarray]:
    return np.fromiter(votes, int), scale * np.log1p(np.fromiter(votes.values(), np.float32))
