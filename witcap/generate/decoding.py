"""Beam search and sampling over any decoder that predicts the next token."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from witcap.generate.kinds import KINDS, Kind
from witcap.generate.vocabulary import END, PAD, START, UNKNOWN

Prefix = tuple[int, ...]  # its kind's number, in START's place, and then ids
Scores = Mapping[Prefix, np.ndarray]  # the next id's log-probabilities

# The longest draws would take as many steps again as the others, and agree with no short caption.
_ABANDONED_SHARE = 0.15


@dataclass(frozen=True)
class Hypothesis:
    prefix: Prefix  # without END
    log_likelihood: float
    ending: float  # END's share of that

    @property
    def kind(self) -> Kind:
        return KINDS[self.prefix[0]]

    @property
    def ids(self) -> tuple[int, ...]:
        return self.prefix[1:]

    @property
    def per_token(self) -> float:
        return self.log_likelihood / len(self.prefix)


def padded(rows: Sequence[Sequence[int]], value: int, length: int = 0) -> Tensor:
    length = max(length, *map(len, rows))
    filled = [[*row, *[value] * (length - len(row))] for row in rows]
    return torch.from_numpy(np.array(filled, np.int64))  # far faster than torch reads lists


def opening(kind: Kind) -> Prefix:
    return (KINDS.index(kind),)


class Search(ABC):
    def __init__(self, kind: Kind, count: int) -> None:
        self.open = [(opening(kind), 0.0)] * count  # with log-likelihoods
        self.finished: list[Hypothesis] = []

    @abstractmethod
    def advance(self, scores: Scores) -> None:
        """Add a token to each open prefix."""

    def end(self, prefix: Prefix, total: float, scores: Scores) -> None:
        ending = scores[prefix].item(END)
        self.finished.append(Hypothesis(prefix, total + ending, ending))


class Beam(Search):
    """Every open hypothesis also ends at every step, so the result has all lengths."""

    def __init__(self, kind: Kind, width: int, hopeless: float) -> None:
        """It stops once the best open one is `hopeless` nats behind the best finished one."""
        super().__init__(kind, 1)
        self.width, self.hopeless = width, hopeless
        self.best = -np.inf

    def advance(self, scores: Scores) -> None:
        table = np.stack([scores[prefix] + total for prefix, total in self.open])
        table[:, [PAD, START, END, UNKNOWN]] = -np.inf
        for row, (prefix, total) in zip(table, self.open, strict=True):
            row[_looping(prefix)] = -np.inf
            if len(prefix) > 1:
                self.end(prefix, total, scores)
                self.best = max(self.best, self.finished[-1].log_likelihood)
        totals, width = table.ravel(), min(self.width, table.size)
        chosen = totals.argpartition(-width)[-width:]
        ranked = sorted(zip((-totals[chosen]).tolist(), chosen.tolist(), strict=True))
        self.open = [
            ((*self.open[place // table.shape[1]][0], place % table.shape[1]), -cost)
            for cost, place in ranked
            if cost < np.inf and -ranked[0][0] >= self.best - self.hopeless
        ]


class Sampler(Search):
    """Draws from the model as it is, unknown words included. The same input draws the same."""

    def __init__(self, count: int) -> None:
        super().__init__("usual", count)
        self.fewest = _ABANDONED_SHARE * count
        self.chance = torch.Generator().manual_seed(0)

    def advance(self, scores: Scores) -> None:
        rows = {prefix: scores[prefix] for prefix, _ in self.open}
        sums = torch.from_numpy(np.stack(list(rows.values()))).exp_().cumsum_(dim=1).numpy()
        cumulative = dict(zip(rows, sums, strict=True))
        # One draw from each of `size` equal slices covers the distribution better than chance.
        size, longer = len(self.open), []
        slices = torch.randperm(size, generator=self.chance)
        points = (slices + torch.rand(size, generator=self.chance)).numpy() / size
        for (prefix, total), point in zip(self.open, points, strict=True):
            own = cumulative[prefix]
            token = int(own[:-1].searchsorted(point * own[-1]))
            if token == END:
                self.end(prefix, total, scores)
            else:
                longer.append(((*prefix, token), total + rows[prefix].item(token)))
        self.open = longer if len(longer) > self.fewest else []


def _looping(prefix: Prefix) -> list[int]:
    """The tokens that would come twice running, or repeat a run of three."""
    starts = range(1, len(prefix) - 2)
    return [prefix[-1], *(prefix[n + 2] for n in starts if prefix[n : n + 2] == prefix[-2:])]
