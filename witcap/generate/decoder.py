"""Decoding over a tree of prefixes, so that each is computed once for a figure."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from witcap.generate.decoding import Hypothesis, Prefix, Scores
from witcap.generate.interface import Likelihood
from witcap.generate.vocabulary import END, START, UNKNOWN
from witcap.text import tokens

# UNKNOWN stands for hundreds of words, so any one of them is this much less likely, in nats.
_UNKNOWN_WORD_COST = 5.0


class Decoder(ABC):
    """A model that has read one figure. Its ids start with those of `vocabulary`'s four marks."""

    def __init__(self) -> None:
        # On the CPU, as the search reads single values, and each read would stall a GPU.
        self.scores: dict[Prefix, np.ndarray] = {}

    @abstractmethod
    def grow(self, prefixes: list[Prefix], stage: str) -> None:
        """Fill in their `scores`. Each one's parent has them, or comes before it.

        Figures that are at the same `stage` go through the model together.
        """

    @abstractmethod
    def ids(self, words: Sequence[str]) -> list[int]: ...

    @abstractmethod
    def words(self, ids: Sequence[int]) -> list[str]: ...

    def respell(self, hypotheses: Sequence[Hypothesis]) -> list[list[str]]:
        """Their words in the proper case and accents."""
        return [self.words(hypothesis.ids) for hypothesis in hypotheses]

    def step(self, prefixes: Iterable[Prefix], stage: str = "search") -> Scores:
        if new := [prefix for prefix in dict.fromkeys(prefixes) if prefix not in self.scores]:
            self.grow(new, stage)
        return self.scores

    def follow(self, captions: Sequence[Sequence[int]]) -> list[Hypothesis]:
        """The likelihood of given captions."""
        rows = [(START, *caption, END) for caption in captions]
        scores = self.step((row[:n] for row in rows for n in range(1, len(row))), "follow")
        found = []
        for row in rows:
            parts = [scores[row[:n]].item(row[n]) for n in range(1, len(row))]
            found.append(Hypothesis(row[1:-1], sum(parts), parts[-1]))
        return found

    def levels(self, prefixes: list[Prefix]) -> Iterator[list[Prefix]]:
        """For a recurrent model's `grow`: those whose parents are done, until none is left."""
        while prefixes:
            yield [prefix for prefix in prefixes if not prefix[1:] or prefix[:-1] in self.scores]
            prefixes = [prefix for prefix in prefixes if prefix not in self.scores]

    def judge(self, texts: Sequence[str]) -> list[Likelihood]:
        captions = [self.ids(tokens.split_caption(text)) for text in texts]
        return [
            Likelihood(h.log_likelihood - _UNKNOWN_WORD_COST * h.ids.count(UNKNOWN), h.ending)
            for h in self.follow(captions)
        ]


Tree = TypeVar("Tree", bound=Decoder)


@dataclass(frozen=True)
class Growth(Generic[Tree]):
    """One figure's part of a pass."""

    decoder: Tree
    prefixes: list[Prefix]
