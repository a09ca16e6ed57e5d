"""Decoding over a tree of prefixes, so that each is computed once for a figure."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from witcap.generate.base import Decoder
from witcap.generate.decoding import Hypothesis, State
from witcap.generate.vocabulary import END, START

Prefix = tuple[int, ...]


class TreeDecoder(Decoder):
    # The search reads single values at every step, and each read would stall a GPU.
    device = torch.device("cpu")

    def __init__(self) -> None:
        self.scores: dict[Prefix, np.ndarray] = {}  # the next id's log-probabilities

    @abstractmethod
    def grow(self, prefixes: list[Prefix], stage: str) -> None:
        """Fill in their `scores`. Each one's parent has them, or comes before it.

        Figures that are at the same `stage` go through the model together.
        """

    def step(self, prefixes: Tensor, state: State | None) -> tuple[Tensor, State]:
        wanted = list(map(tuple, prefixes.tolist()))
        self._know(wanted, "search")
        return torch.from_numpy(np.stack([self.scores[prefix] for prefix in wanted])), ()

    def follow(self, captions: Sequence[Sequence[int]]) -> list[Hypothesis]:
        rows = [(START, *caption, END) for caption in captions]
        self._know((row[:length] for row in rows for length in range(1, len(row))), "follow")
        found = []
        for row in rows:
            parts = [self.scores[row[:n]].item(row[n]) for n in range(1, len(row))]
            found.append(Hypothesis(row[1:-1], sum(parts), parts[-1]))
        return found

    def _know(self, prefixes: Iterable[Prefix], stage: str) -> None:
        if new := [prefix for prefix in dict.fromkeys(prefixes) if prefix not in self.scores]:
            self.grow(new, stage)


Tree = TypeVar("Tree", bound=TreeDecoder)


@dataclass(frozen=True)
class Growth(Generic[Tree]):
    """One figure's part of a pass."""

    decoder: Tree
    prefixes: list[Prefix]
