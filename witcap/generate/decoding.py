"""Beam search and sampling over any decoder that gives the next token's log-probabilities."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from witcap.generate.vocabulary import END, PAD, START, UNKNOWN

State = tuple[Tensor, Tensor]  # an LSTM's, each (layers, hypotheses, hidden)
# (hypotheses, tokens so far) and the state after all but the last, to (hypotheses, vocabulary).
Step = Callable[[Tensor, State | None], tuple[Tensor, State]]

# Stop once the best open hypothesis is this far, in nats, behind the best finished one.
_HOPELESS = 16.0


@dataclass(frozen=True)
class Hypothesis:
    ids: tuple[int, ...]  # without START and END
    log_likelihood: float
    ending: float  # END's share of that

    @property
    def per_token(self) -> float:
        return self.log_likelihood / (len(self.ids) + 1)


def beam_search(step: Step, width: int, max_tokens: int, device: torch.device) -> list[Hypothesis]:
    """Every open hypothesis also ends at every step, so the result has all lengths."""
    prefixes = torch.full((1, 1), START, device=device)
    totals = torch.zeros(1, device=device)
    state, finished, best = None, [], -torch.inf
    for length in range(max_tokens + 1):
        log_probabilities, state = step(prefixes, state)
        scores = totals[:, None] + log_probabilities
        if length:
            finished += _ended(prefixes, scores[:, END], log_probabilities)
            best = max(best, scores[:, END].max().item())
        scores[:, [PAD, START, END, UNKNOWN]] = -torch.inf
        _forbid_loops(scores, prefixes)
        totals, chosen = scores.flatten().topk(min(width, scores.numel()))
        totals, chosen = totals[totals.isfinite()], chosen[totals.isfinite()]
        if not len(totals) or totals[0] < best - _HOPELESS:
            break
        parents, tokens = chosen // scores.shape[1], chosen % scores.shape[1]
        prefixes = torch.cat([prefixes[parents], tokens[:, None]], dim=1)
        state = (state[0][:, parents], state[1][:, parents])
    return finished


def sample(step: Step, count: int, max_tokens: int, device: torch.device) -> list[Hypothesis]:
    """Draws from the model as it is, unknown words included. The same input draws the same."""
    # One draw from each of `count` equal slices covers the distribution better than chance does.
    draws = torch.Generator().manual_seed(0)
    prefixes = torch.full((count, 1), START, device=device)
    totals = torch.zeros(count, device=device)
    state, finished = None, []
    for _ in range(max_tokens):
        log_probabilities, state = step(prefixes, state)
        cumulative = log_probabilities.exp().cumsum(dim=1)
        size = len(prefixes)
        slices = (torch.randperm(size, generator=draws) + torch.rand(size, generator=draws)) / size
        tokens = torch.searchsorted(cumulative, slices.to(device)[:, None] * cumulative[:, -1:])
        tokens = tokens.clamp(max=cumulative.shape[1] - 1)
        totals = totals + log_probabilities.gather(1, tokens)[:, 0]
        ended = tokens[:, 0] == END
        finished += _ended(prefixes[ended], totals[ended], log_probabilities[ended])
        prefixes, totals = torch.cat([prefixes, tokens], dim=1)[~ended], totals[~ended]
        state = (state[0][:, ~ended], state[1][:, ~ended])
        if not len(prefixes):
            break
    return finished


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
