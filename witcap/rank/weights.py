"""The rankers' trained part: a weight for each signal, which depends on the inputs at hand."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from witcap.checkpoint import SHIPPED_EMBEDDER, Checkpoint
from witcap.errors import WitcapError


class SignalWeights(nn.Module):
    """A score is a plain weighted sum, so that each signal's part of it can be shown."""

    prior: Tensor

    def __init__(self, prior: Sequence[float], situations: int) -> None:
        super().__init__()
        self.register_buffer("prior", torch.tensor(prior, dtype=torch.float32))
        # Both start at zero, so weight decay pulls towards the prior and towards agreement.
        self.shared = nn.Parameter(torch.zeros(len(prior)))
        self.own = nn.Parameter(torch.zeros(situations, len(prior)))

    def forward(self, situation: Tensor | int) -> Tensor:
        return self.prior + self.shared + self.own[situation]


def embedder_of(checkpoint: Checkpoint) -> Checkpoint:
    """A trained ranker holds a copy of its embedder. The shipped ones share the shipped copy."""
    own = checkpoint.folder / "embedder"
    embedder = Checkpoint.find(Path(own) if own.is_dir() else SHIPPED_EMBEDDER, "embedder")
    if embedder.digest() != checkpoint.settings["embedder_digest"]:
        raise WitcapError(
            f"{checkpoint.folder}: its embedder is missing or changed; copy the whole folder again"
        )
    return embedder
