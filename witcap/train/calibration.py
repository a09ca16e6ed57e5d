"""Fitting the lines that turn a matcher's scores into probabilities."""

import math

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from torch import Tensor

# Lists of near misses and of strangers, by their length.
_NEAR_MISSES, _STRANGERS = (1, 2, 5, 20, 100), (1, 5, 20)


def calibrated(scores: Tensor, is_own: Tensor) -> Tensor:
    """A row of `MatchModel.calibration`, from (figures, captions) of each."""
    return torch.cat([_alone(scores, is_own), _in_lists(scores, is_own)])


def _alone(scores: Tensor, is_own: Tensor) -> Tensor:
    """Platt scaling: the slope and intercept of the log-likelihood ratio of a match."""
    mean, spread = scores.mean().item(), scores.std().item() + 1e-9
    x, y = (scores.flatten().double().numpy() - mean) / spread, is_own.flatten().numpy()
    own, others = max(y.sum(), 1), max((~y).sum(), 1)
    # Platt's softened targets keep the slope finite when the scores separate perfectly.
    targets = np.where(y, (own + 1) / (own + 2), 1 / (others + 2))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = line[0] * x + line[1]
        errors = expit(logits) - targets
        value = (np.logaddexp(0, logits) - targets * logits).sum()
        return value / own, np.array([(errors * x).sum(), errors.sum()]) / own

    prior = np.log(own / others)
    slope, intercept = minimize(loss, [2.0, prior - 4], jac=True).x
    return torch.tensor([slope / spread, intercept - slope * mean / spread - prior])


def _in_lists(scores: Tensor, is_own: Tensor) -> Tensor:
    """Each list counts twice: as it is, and with the figure's own caption in its last place."""
    mean, spread = scores.mean().item(), scores.std().item() + 1e-9
    x, chance = (scores.double().numpy() - mean) / spread, np.random.default_rng(0)
    own = np.where(is_own, x, -np.inf).max(axis=1, keepdims=True)
    # As many as every figure has, nearest first.
    wrong = -np.sort(np.where(is_own, np.inf, -x))[:, : int((~is_own).sum(dim=1).min())]
    lists = [wrong[:, :length] for length in _NEAR_MISSES]
    lists += [chance.permuted(wrong, axis=1)[:, :length] for length in _STRANGERS]

    def loss(line: np.ndarray) -> float:
        total = 0.0
        for others in lists:
            odds = line[0] * np.hstack([others, own]) + line[1]
            odds += line[2] * math.log(others.shape[1] or 1)
            without, within = odds[:, :-1], np.delete(odds, slice(-2, -1), axis=1)
            for offered in (without, within):
                total += np.logaddexp(0, logsumexp(offered, axis=1)).sum()
            total -= odds[:, -1].sum()
        return total + line[0] ** 2 / 2  # which stays finite if the scores separate perfectly

    slope, intercept, by_length = minimize(loss, [1.0, -3.0, 0.0]).x
    return torch.tensor([slope / spread, intercept - slope * mean / spread, by_length])
