"""A joint embedder: images and captions to vectors whose inner product says how well they match."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from witcap.embed.models import Heads, Vse
from witcap.embed.settings import EmbedderSettings, HeadsSettings, VseSettings, parse_embedder
from witcap.frozen import catalogue
from witcap.frozen.encoder import Backbone
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone, find_image_encoder
from witcap.images.file import ImageFile
from witcap.progress import batched
from witcap.store.checkpoint import Checkpoint
from witcap.text import rules
from witcap.text.words import words

_MAX_WORDS = 64
_BATCH = 1024
# Below this score, most captions were of another kind of thing than a validation image shows.
_NEAR = {catalogue.SIGLIP: 0.08}


class Embedder:
    def __init__(self, settings: EmbedderSettings, device: torch.device) -> None:
        self.settings = settings
        self.device = device
        self._checkpoint: Checkpoint | None = None
        self.backbone: Backbone | None = None
        self.model: Heads | Vse
        if isinstance(settings, VseSettings):
            self._ids = {word: number for number, word in enumerate(settings.vocabulary.split())}
            self.image_encoder = find_image_encoder(settings.backbone, device)
            self.model = Vse(settings, len(self._ids)).to(device)
        else:
            assert isinstance(settings, HeadsSettings)
            self.image_encoder = self.backbone = find_backbone(settings.backbone, device)
            self.model = Heads(settings).to(device)

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "Embedder":
        embedder = cls(checkpoint.parsed(parse_embedder), device)
        checkpoint.load_into(embedder.model)
        embedder._checkpoint = checkpoint
        return embedder

    @classmethod
    def find(cls, name: str | Path, device: torch.device) -> "Embedder":
        return cls.load(Checkpoint.find(name, "embedder"), device)

    @property
    def key(self) -> object:
        """All that its vectors depend on."""
        return self._checkpoint and self._checkpoint.digest(), self.image_encoder.key

    @property
    def width(self) -> int:
        return self.settings.width + isinstance(self.model, Heads)

    @property
    def is_multilingual(self) -> bool:
        return bool(self.backbone and self.backbone.is_multilingual)

    @property
    def has_known_scale(self) -> bool:
        return bool(self.backbone) and self.settings.backbone.name in _NEAR

    def is_near(self, score: float) -> bool:
        """True of any score, for an embedder whose scale isn't known."""
        return not self.has_known_scale or score >= _NEAR[self.settings.backbone.name]

    def images(self, files: Sequence[ImageFile]) -> np.ndarray:
        """(images, width)."""

        def vectors(batch: list[ImageFile]) -> Tensor:
            features = torch.from_numpy(image_features(self.image_encoder, batch))
            return self.model.images(features.to(self.device))

        return self._embed(files, vectors)

    def captions(self, texts: Sequence[str]) -> np.ndarray:
        """(captions, width)."""
        return self._embed(texts, lambda batch: self.model.captions(self.caption_inputs(batch)))

    def matches(self, texts: Sequence[str], image: ImageFile) -> np.ndarray:
        """Each text's score with the image."""
        return self.captions(texts) @ self.images([image])[0]

    @rules.own
    def caption_inputs(self, texts: Sequence[str]) -> Tensor:
        if self.backbone:
            return torch.from_numpy(text_features(self.backbone, texts)).to(self.device)
        known = self._ids
        rows = [
            [known[word] for word in words(text) if word in known][:_MAX_WORDS] for text in texts
        ]
        length = max(1, *map(len, rows))
        return torch.tensor([row + [0] * (length - len(row)) for row in rows], device=self.device)

    @torch.inference_mode()
    def sample_images(self) -> np.ndarray:
        """Vectors of real images that the checkpoint holds, if any, for tuning an index."""
        if not isinstance(self.model, Heads):
            return np.zeros((0, self.width), np.float32)
        return self.model.usual_images().cpu().numpy()

    @torch.inference_mode()
    def _embed(self, items: Sequence[Any], vectors: Callable[[list[Any]], Tensor]) -> np.ndarray:
        parts = [vectors(batch).cpu().numpy() for batch in batched(items, _BATCH)]
        return np.concatenate(parts) if parts else np.zeros((0, self.width), np.float32)
