"""The joint embedders' trained parts. The inner product of their vectors is the match score."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.embed.recurrent import Lstm
from witcap.embed.settings import HeadsSettings, VseSettings

_NEAREST_PROTOTYPES = 10


class Heads(nn.Module):
    """Residual linear heads on a frozen backbone. They start as the identity.

    Some captions fit almost any image. Each caption therefore carries one more value, its mean
    score with the nearest of some training images, and the inner product takes that off.
    """

    prototypes: Tensor

    def __init__(self, settings: HeadsSettings) -> None:
        super().__init__()
        self.hub_weight = settings.hub_weight
        self.dropout = nn.Dropout(settings.dropout)
        self.image_head = nn.Parameter(torch.zeros(settings.width, settings.width))
        self.caption_head = nn.Parameter(torch.zeros(settings.width, settings.width))
        self.register_buffer("prototypes", torch.zeros(settings.prototypes, settings.width))
        self._usual: Tensor | None = None

    def images(self, features: Tensor) -> Tensor:
        """(batch, width) to (batch, width + 1)."""
        return functional.pad(_residual(self.dropout(features), self.image_head), (0, 1), value=1.0)

    def captions(self, features: Tensor) -> Tensor:
        """(batch, width) to (batch, width + 1)."""
        vectors = _residual(self.dropout(features), self.caption_head)
        if self.training or not len(self.prototypes):  # the batch's own images may be among them
            return functional.pad(vectors, (0, 1))
        scores = functional.linear(functional.pad(vectors, (0, 1)), self.usual_images())
        nearest = scores.topk(min(_NEAREST_PROTOTYPES, len(self.prototypes))).values
        return torch.cat([vectors, -self.hub_weight * nearest.mean(dim=1, keepdim=True)], dim=1)

    @torch.no_grad()
    def usual_images(self) -> Tensor:
        """(prototypes, width + 1). They take far longer than a caption, so they are kept."""
        if self._usual is None:
            change = self.prototypes @ self.image_head
            vectors = functional.normalize(self.prototypes + change, dim=-1)
            self._usual = functional.pad(vectors, (0, 1), value=1.0)
        return self._usual

    def train(self, mode: bool = True) -> "Heads":
        self._usual = None
        return super().train(mode)


class Vse(nn.Module):
    """Kiros et al.: CNN features through a linear layer, and word vectors through an LSTM."""

    image_mean: Tensor

    def __init__(self, settings: VseSettings, vocabulary_size: int) -> None:
        super().__init__()
        self.register_buffer("image_mean", torch.zeros(settings.image_width))
        self.dropout = nn.Dropout(settings.dropout)
        self.image_head = nn.Linear(settings.image_width, settings.width)
        self.words = nn.Embedding(vocabulary_size, settings.word_width).requires_grad_(False)
        self.lstm = Lstm(settings.word_width, settings.width, batch_first=True)
        # An open forget gate lets the first words reach the last state from the start.
        with torch.no_grad():
            self.lstm.get_parameter("bias_hh_l0")[settings.width : 2 * settings.width] = 2.0

    def images(self, features: Tensor) -> Tensor:
        """(batch, image width) to (batch, width) unit vectors."""
        centred = functional.layer_norm(features - self.image_mean, self.image_mean.shape)
        return functional.normalize(self.image_head(self.dropout(centred)), dim=-1)

    def captions(self, ids: Tensor) -> Tensor:
        """(batch, words) ids, padded with 0, to the state after each caption's last word."""
        states, _ = self.lstm(self.dropout(self.words(ids)))
        last = ((ids != 0).sum(dim=1) - 1).clamp(min=0)
        return functional.normalize(states[torch.arange(len(ids)), last], dim=-1)


def _residual(features: Tensor, head: Tensor) -> Tensor:
    return functional.normalize(features + features @ head, dim=-1)
