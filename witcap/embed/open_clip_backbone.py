"""Any open_clip model as a backbone."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from witcap.embed.encoders import Backbone
from witcap.embed.hub import loading
from witcap.errors import UsageError, WitcapError


class _Loaded(NamedTuple):
    model: Any
    transform: Any
    tokenizer: Any


class OpenClipBackbone(Backbone):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device)
        self._model, self._pretrained = name.removeprefix("open_clip:"), ""
        # Without weights open_clip would go on with random ones, and only log a warning.
        if self._model.startswith("local-dir:"):
            folder = Path(self._model.removeprefix("local-dir:"))
            if not any(p.suffix in (".safetensors", ".bin", ".pth") for p in folder.glob("*")):
                raise WitcapError(f"{name}: there are no weights in {folder}; check the path")
        elif not self._model.startswith("hf-hub:"):
            self._model, _, self._pretrained = self._model.partition("/")
            if not self._pretrained:
                raise UsageError(f"{name}: name the weights too, as in open_clip:ViT-B-32/openai")

    def prepare(self, picture: Image.Image) -> Tensor:
        return self._loaded.transform(picture)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        return self._encode(self._loaded.model.encode_image, pixels)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        return self._encode(self._loaded.model.encode_text, self._loaded.tokenizer(list(texts)))

    def _encode(self, tower: Any, inputs: Tensor) -> Tensor:
        with self.autocast():
            vectors = tower(inputs.to(self.device))
        return functional.normalize(vectors.float(), dim=-1)

    @cached_property
    def _loaded(self) -> _Loaded:
        import open_clip

        with loading(self.name):
            model, transform = open_clip.create_model_from_pretrained(
                self._model, self._pretrained or None, device=self.device
            )
            return _Loaded(model.eval(), transform, open_clip.get_tokenizer(self._model))
