"""SigLIP checkpoints in transformers' layout, as a backbone."""

import string
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from witcap.errors import WitcapError
from witcap.frozen.description import FrozenModel, ImagePreprocessing, TextPreprocessing
from witcap.frozen.encoder import Backbone
from witcap.frozen.hub import WEIGHTS, ModelFiles
from witcap.frozen.precision import find_precision
from witcap.frozen.siglip_towers import Tower

# A config leaves out whatever equals transformers' defaults.
_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "image_size": 224,
    "max_position_embeddings": 64,
}
_OWN_IMAGE = ImagePreprocessing((), "squash", "bicubic", mean=(0.5,) * 3, std=(0.5,) * 3)
# SigLIP was trained without ASCII punctuation, and its tokenizer.json lets `/<>` through.
_OWN_TEXT = TextPreprocessing(pad="</s>", strips_punctuation=True)
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class SiglipBackbone(Backbone):
    def describe(self, given: FrozenModel) -> FrozenModel:
        self._files = ModelFiles.find(given.name, given.revision)
        image, text = given.image or _OWN_IMAGE, given.text or _OWN_TEXT
        if not image.is_whole:
            side = self._configs["vision"]["image_size"]
            image = image.over(replace(_OWN_IMAGE, size=(side, side)))
        if not text.length:
            text = replace(text, length=self._configs["text"]["max_position_embeddings"])
        return replace(given, revision=self._files.revision, image=image, text=text)

    def choose_precision(self, device: torch.device) -> str:
        return find_precision(device)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        return functional.normalize(self._vision.image(pixels.to(self.device)), dim=-1)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        dropped = _NO_PUNCTUATION if self.text.strips_punctuation else {}
        encodings = self._tokenizer.encode_batch([text.translate(dropped) for text in texts])
        ids = torch.tensor([encoding.ids for encoding in encodings], device=self.device)
        return functional.normalize(self._text.text(ids), dim=-1)

    @cached_property
    def _configs(self) -> dict[str, dict[str, Any]]:
        config = self._files.config()
        if config.get("model_type") != "siglip":
            raise WitcapError(
                f"{self.name}: this isn't a SigLIP model; name any other as "
                "open_clip:MODEL/PRETRAINED or open_clip:hf-hub:REPOSITORY"
            )
        return {side: _DEFAULTS | config[f"{side}_config"] for side in ("text", "vision")}

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._files.path("tokenizer.json")))
        # The last position is pooled, so any other padding would change the vector.
        length = self.text.length
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(self.text.pad))
        return tokenizer

    @cached_property
    def _text(self) -> Tower:
        return self._tower("text")

    @cached_property
    def _vision(self) -> Tower:
        return self._tower("vision")

    def _tower(self, side: str) -> Tower:
        config, prefix = self._configs[side], f"{side}_model."
        with safe_open(self._files.path(WEIGHTS), "pt") as file:
            tensors = {
                name.removeprefix(prefix): file.get_tensor(name).to(self.device)
                for name in file.keys()  # noqa: SIM118
                if name.startswith(prefix)
            }
        layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
        return Tower(tensors, layers, heads, config["layer_norm_eps"], self.precision)
