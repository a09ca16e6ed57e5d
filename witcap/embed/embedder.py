"""A joint embedder: images and captions to vectors whose inner product says how well they match."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from witcap.checkpoint import Checkpoint
from witcap.embed.embedder_models import Heads, Vse
from witcap.embed.encoders import Backbone, find_backbone, find_image_encoder
from witcap.embed.features import image_features, text_features
from witcap.images.loader import ImageFile
from witcap.presets import EmbedderSettings
from witcap.progress import batched
from witcap.words import words

_MAX_WORDS = 64
_BATCH = 1024


class Embedder:
    def __init__(
        self, settings: EmbedderSettings, device: torch.device, vocabulary: Sequence[str] = ()
    ) -> None:
        """`vocabulary` is vse's. Its first entry stands for padding."""
        self.settings = settings
        self.device = device
        self.vocabulary = {word: number for number, word in enumerate(vocabulary)}
        self.backbone: Backbone | None = None
        self.model: Heads | Vse
        if settings.architecture == "vse":
            self.image_encoder = find_image_encoder(settings.backbone, device)
            self.model = Vse(settings, len(vocabulary)).to(device)
        else:
            self.image_encoder = self.backbone = find_backbone(settings.backbone, device)
            self.model = Heads(settings).to(device)

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "Embedder":
        settings = dict(checkpoint.settings)
        vocabulary = settings.pop("vocabulary").split()
        embedder = cls(EmbedderSettings(**settings), device, vocabulary)
        checkpoint.load_into(embedder.model)
        return embedder

    @classmethod
    def find(cls, name: str | Path, device: torch.device) -> "Embedder":
        return cls.load(Checkpoint.find(name, "embedder"), device)

    @property
    def width(self) -> int:
        return self.settings.width + isinstance(self.model, Heads)

    def stored_settings(self) -> dict[str, Any]:
        return asdict(self.settings) | {"vocabulary": " ".join(self.vocabulary)}

    def images(self, files: Sequence[ImageFile]) -> np.ndarray:
        """(images, width)."""

        def inputs(batch: list[ImageFile]) -> Tensor:
            return torch.from_numpy(image_features(self.image_encoder, batch)).to(self.device)

        return self._embed(files, inputs, self.model.images)

    def captions(self, texts: Sequence[str]) -> np.ndarray:
        """(captions, width)."""
        return self._embed(texts, self.caption_inputs, self.model.captions)

    def caption_inputs(self, texts: Sequence[str]) -> Tensor:
        if self.backbone:
            return torch.from_numpy(text_features(self.backbone, texts)).to(self.device)
        known = self.vocabulary
        rows = [
            [known[word] for word in words(text) if word in known][:_MAX_WORDS] for text in texts
        ]
        length = max(1, *map(len, rows))
        return torch.tensor([row + [0] * (length - len(row)) for row in rows], device=self.device)

    def sample_images(self) -> np.ndarray:
        """Vectors of real images that the checkpoint holds, if any, for tuning an index."""
        if not isinstance(self.model, Heads):
            return np.zeros((0, self.width), np.float32)
        return self.model.images(self.model.prototypes).detach().cpu().numpy()

    @torch.inference_mode()
    def _embed(
        self,
        items: Sequence[Any],
        inputs: Callable[[list[Any]], Tensor],
        head: Callable[[Tensor], Tensor],
    ) -> np.ndarray:
        parts = [head(inputs(batch)).cpu().numpy() for batch in batched(items, _BATCH)]
        return np.concatenate(parts) if parts else np.zeros((0, self.width), np.float32)
