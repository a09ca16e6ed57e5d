"""What a generator keeps in order to read an image, its words' traits and the kind asked for."""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.generate.kinds import KINDS
from witcap.generate.settings import SightedSettings
from witcap.generate.spans import trait_sizes

# With less, the kinds stay alike for hundreds of batches.
_KIND_SPREAD, _KIND_GAIN = 0.01, 10.0


class SightedModel(nn.Module):
    """Holds the mean training image, and vectors of the words that an image may show."""

    image_mean: Tensor
    tag_vectors: Tensor
    tag_offsets: Tensor
    tag_ids: Tensor
    trait_offsets: Tensor  # where each trait's rows start in a table of `trait_rows`

    def __init__(self, settings: SightedSettings, kind_width: int) -> None:
        super().__init__()
        self.register_buffer("image_mean", torch.zeros(settings.image_width))
        self.register_buffer("tag_vectors", torch.zeros(settings.tag_count, settings.image_width))
        self.register_buffer("tag_offsets", torch.zeros(settings.tag_count))
        self.register_buffer("tag_ids", torch.zeros(settings.tag_count, dtype=torch.int32))
        *offsets, self.trait_rows = accumulate(trait_sizes(settings.reads_record), initial=0)
        self.register_buffer("trait_offsets", torch.tensor(offsets), persistent=False)
        self.kinds = None
        if settings.writes_kinds:
            self.kinds = nn.Parameter(_KIND_SPREAD * torch.randn(len(KINDS), kind_width))

    def asking_for(self, kinds: Tensor) -> Tensor | None:
        """(..., kind width), which a decoder adds to its states for captions of these kinds."""
        return None if self.kinds is None else _KIND_GAIN * self.kinds[kinds]

    def tags(self, images: Tensor, count: int) -> Tensor:
        """(batch, count) ids of the words that fit each image unusually well."""
        scores = images @ self.tag_vectors.T - self.tag_offsets
        return self.tag_ids[scores.topk(min(count, len(self.tag_ids))).indices]

    def centred(self, images: Tensor) -> Tensor:
        """(batch, image width) at unit scale. A missing image stays zero."""
        has_image = images.any(dim=1, keepdim=True)
        return functional.layer_norm(images - self.image_mean, self.image_mean.shape) * has_image
