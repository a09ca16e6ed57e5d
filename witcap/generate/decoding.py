"""Beam search, sampling and scoring over any decoder that predicts the next token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from witcap.generate.vocabulary import END, PAD, START, UNKNOWN

State = tuple[Tensor, ...]  # each has one hypothesis at each place of its second dimension
# (hypotheses, tokens so far) and the state after all but the last, to (hypotheses, vocabulary)
# log-probabilities.
Step = Callable[[Tensor, State | None], tuple[Tensor, State]]

# Stop once the best open hypothesis is this far, in nats, behind the best finished one.
_HOPELESS = 11.0
# The longest draws would take as many steps again as the others, and agree with no short caption.
_ABANDONED_SHARE = 0.15


@dataclass(frozen=True)
class Hypothesis:
    ids: tuple[int, ...]  # without START and END
    log_likelihood: float
    ending: float  # END's share of that

    @property
    def per_token(self) -> float:
        return self.log_likelihood / (len(self.ids) + 1)


def search(
    step: Step, width: int, draws: int, max_tokens: int, device: torch.device
) -> tuple[list[Hypothesis], list[Hypothesis]]:
    """A beam's captions, and random draws. Both share each step of the model."""
    beam, sampler = _Beam(width, device), _Sampler(draws, device)
    state = None
    for _ in range(max_tokens + 1):
        scores, state = step(torch.cat([beam.prefixes, sampler.prefixes]), state)
        size = len(beam.prefixes)
        parents = torch.cat([beam.advance(scores[:size]), size + sampler.advance(scores[size:])])
        if not len(parents):
            break
        state = tuple(part[:, parents] for part in state)
    return beam.finished, sampler.finished


def follow(step: Step, captions: Sequence[Sequence[int]], device: torch.device) -> list[Hypothesis]:
    """The likelihood of given captions."""
    ids = padded([[START, *caption, END] for caption in captions], PAD).to(device)
    parts = torch.zeros(ids.shape, device=device)
    rows, state = torch.arange(len(ids), device=device), None
    for length in range(1, ids.shape[1]):
        scores, state = step(ids[rows, :length], state)
        tokens = ids[rows, length]
        parts[rows, length] = scores.gather(1, tokens[:, None])[:, 0]
        rows, state = rows[tokens != END], tuple(part[:, tokens != END] for part in state)
    return [
        Hypothesis(tuple(caption), sum(row), row[len(caption) + 1])
        for caption, row in zip(captions, parts.tolist(), strict=True)
    ]


def padded(rows: Sequence[Sequence[int]], value: int, length: int = 0) -> Tensor:
    length = max(length, *map(len, rows))
    filled = [[*row, *[value] * (length - len(row))] for row in rows]
    return torch.from_numpy(np.array(filled, np.int64))  # far faster than torch reads lists


class _Beam:
    """Every open hypothesis also ends at every step, so the result has all lengths."""

    def __init__(self, width: int, device: torch.device) -> None:
        self.width = width
        self.prefixes = torch.full((1, 1), START, device=device)
        self.totals = torch.zeros(1, device=device)
        self.finished: list[Hypothesis] = []
        self.best = -torch.inf

    def advance(self, log_probabilities: Tensor) -> Tensor:
        """Add a token to each prefix, and say which old prefix each new one continues."""
        scores = self.totals[:, None] + log_probabilities
        if len(scores) and self.prefixes.shape[1] > 1:
            self.finished += _ended(self.prefixes, scores[:, END], log_probabilities)
            self.best = max(self.best, scores[:, END].max().item())
        scores[:, [PAD, START, END, UNKNOWN]] = -torch.inf
        _forbid_loops(scores, self.prefixes)
        totals, chosen = scores.flatten().topk(min(self.width, scores.numel()))
        hopeful = totals.isfinite() & (totals[:1] >= self.best - _HOPELESS)
        parents, tokens = chosen[hopeful] // scores.shape[1], chosen[hopeful] % scores.shape[1]
        self.prefixes = torch.cat([self.prefixes[parents], tokens[:, None]], dim=1)
        self.totals = totals[hopeful]
        return parents


class _Sampler:
    """Draws from the model as it is, unknown words included. The same input draws the same."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.fewest = _ABANDONED_SHARE * count
        self.chance = torch.Generator().manual_seed(0)
        self.prefixes = torch.full((count, 1), START, device=device)
        self.totals = torch.zeros(count, device=device)
        self.finished: list[Hypothesis] = []

    def advance(self, log_probabilities: Tensor) -> Tensor:
        cumulative = log_probabilities.exp().cumsum(dim=1)
        # One draw from each of `size` equal slices covers the distribution better than chance.
        size = len(self.prefixes)
        slices = torch.randperm(size, generator=self.chance)
        points = (slices + torch.rand(size, generator=self.chance)).to(cumulative) / size
        tokens = torch.searchsorted(cumulative, points[:, None] * cumulative[:, -1:])
        tokens = tokens.clamp(max=cumulative.shape[1] - 1)
        totals = self.totals + log_probabilities.gather(1, tokens)[:, 0]
        ended = tokens[:, 0] == END
        self.finished += _ended(self.prefixes[ended], totals[ended], log_probabilities[ended])
        goes_on = ~ended & ((~ended).sum() > self.fewest)
        self.prefixes = torch.cat([self.prefixes, tokens], dim=1)[goes_on]
        self.totals = totals[goes_on]
        return goes_on.nonzero()[:, 0]


def _ended(prefixes: Tensor, totals: Tensor, log_probabilities: Tensor) -> list[Hypothesis]:
    ids = map(tuple, prefixes[:, 1:].tolist())
    return list(map(Hypothesis, ids, totals.tolist(), log_probabilities[:, END].tolist()))


def _forbid_loops(scores: Tensor, prefixes: Tensor) -> None:
    """No token twice running, and no run of three tokens twice."""
    scores.scatter_(1, prefixes[:, -1:], -torch.inf)
    if prefixes.shape[1] > 3:
        runs = prefixes.unfold(1, 3, 1)  # (hypotheses, runs, 3)
        repeats = (runs[..., :2] == prefixes[:, None, -2:]).all(dim=-1)
        scores.scatter_(1, runs[..., 2].where(repeats, PAD), -torch.inf)
