"""Decoding over a tree of prefixes, so that each is computed once for a figure."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Self

import numpy as np
import torch

from witcap.generate.decoding import Hypothesis, Prefix, Search, opening
from witcap.generate.interface import Likelihood
from witcap.generate.leaning import Leaning
from witcap.generate.vocabulary import END, UNKNOWN
from witcap.text import tokens

# UNKNOWN stands for hundreds of words, so any one of them is this much less likely, in nats.
_UNKNOWN_WORD_COST = 5.0


class Decoder(ABC):
    """A model that has read one figure. Its ids start with those of `vocabulary`'s four marks."""

    is_recurrent = True  # so it can't read a prefix in the same pass as that prefix's parent

    def __init__(self) -> None:
        # On the CPU, as the search reads single values, and each read would stall a GPU.
        self.scores: dict[Prefix, np.ndarray] = {}
        self.leaning: Leaning | None = None

    @classmethod
    @abstractmethod
    def grow(cls, wanted: Mapping[Self, list[Prefix]]) -> None:
        """Fill in the prefixes' `scores`, in one pass for all the figures."""

    @abstractmethod
    def ids(self, words: Sequence[str]) -> list[int]: ...

    @abstractmethod
    def words(self, ids: Sequence[int]) -> list[str]: ...

    def respell(self, hypotheses: Sequence[Hypothesis]) -> list[list[str]]:
        """Their words in the proper case and accents."""
        return [self.words(hypothesis.ids) for hypothesis in hypotheses]

    def judge(self, texts: Sequence[str]) -> list[Likelihood]:
        """How likely each is as a caption of the usual kind."""
        rows = [(*opening("usual"), *self.ids(tokens.split_caption(t)), END) for t in texts]
        prefixes = sorted((row[:n] for row in rows for n in range(1, len(row))), key=len)
        for _, level in groupby(prefixes, lambda prefix: self.is_recurrent and len(prefix)):
            _step({self: level})
        found = []
        for row in rows:
            parts = [self.scores[row[:n]].item(row[n]) for n in range(1, len(row))]
            cost = _UNKNOWN_WORD_COST * row.count(UNKNOWN)
            found.append(Likelihood(sum(parts) - cost, parts[-1]))
        return found


def search(searches: Mapping[Decoder, Sequence[Search]], max_tokens: int) -> None:
    """Run every figure's searches to their end. They share each step of the model."""
    for _ in range(max_tokens + 1):
        _step({d: [prefix for s in own for prefix, _ in s.open] for d, own in searches.items()})
        for decoder, own in searches.items():
            for one in own:
                if one.open:
                    one.advance(decoder.scores)


@torch.inference_mode()
def _step(wanted: Mapping[Decoder, Iterable[Prefix]]) -> None:
    new = {
        decoder: unread
        for decoder, prefixes in wanted.items()
        if (unread := [p for p in dict.fromkeys(prefixes) if p not in decoder.scores])
    }
    if new:
        next(iter(new)).grow(new)
    for decoder, prefixes in new.items():
        if decoder.leaning:
            for prefix in prefixes:
                decoder.leaning.apply(prefix, decoder.scores[prefix])
