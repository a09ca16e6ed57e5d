"""SigLIP and SigLIP 2 checkpoints in transformers' layout, as a backbone."""

import string
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from safetensors.torch import load_file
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
_IMAGE = ImagePreprocessing((), "squash", "bicubic", mean=(0.5,) * 3, std=(0.5,) * 3)
# SigLIP was trained without ASCII punctuation, and its tokenizer.json lets `/<>` through.
_FIRST = _IMAGE, TextPreprocessing(pad="</s>", strips_punctuation=True)
# SigLIP 2 was trained on lower case, which its tokenizer.json doesn't apply.
_SECOND = replace(_IMAGE, interpolation="bilinear"), TextPreprocessing(pad="<pad>", lower_case=True)
_GEMMA_TOKENS = 256_000
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class SiglipBackbone(Backbone):
    def describe(self, given: FrozenModel) -> FrozenModel:
        self._files = ModelFiles.find(given.name, given.revision)
        image, text = given.image or self._own[0], given.text or self._own[1]
        if not image.is_whole:
            side = self._configs["vision"]["image_size"]
            image = image.over(replace(self._own[0], size=(side, side)))
        if not text.length:
            text = replace(text, length=self._configs["text"]["max_position_embeddings"])
        return replace(given, revision=self._files.revision, image=image, text=text)

    @property
    def is_multilingual(self) -> bool:
        """SigLIP 2 is, if it is fed as it was trained."""
        return self.text.pad == _SECOND[1].pad

    def choose_precision(self, device: torch.device) -> str:
        return find_precision(device)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        return functional.normalize(self._vision.image(pixels.to(self.device)), dim=-1)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        dropped = _NO_PUNCTUATION if self.text.strips_punctuation else {}
        cased = map(str.lower, texts) if self.text.lower_case else texts
        encodings = self._tokenizer.encode_batch([text.translate(dropped) for text in cased])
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
    def _own(self) -> tuple[ImagePreprocessing, TextPreprocessing]:
        """The two generations have one `model_type`, and only their tokenizers tell them apart."""
        return _SECOND if self._configs["text"].get("vocab_size") == _GEMMA_TOKENS else _FIRST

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

    @cached_property
    def _weights(self) -> dict[str, Tensor]:
        """The file is mapped once for both towers, and only what they touch is read."""
        return load_file(self._files.path(WEIGHTS))

    def _tower(self, side: str) -> Tower:
        config, prefix = self._configs[side], f"{side}_model."
        tensors = {
            name.removeprefix(prefix): tensor.to(self.device)
            for name, tensor in self._weights.items()
            if name.startswith(prefix)
        }
        layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
        return Tower(tensors, layers, heads, config["layer_norm_eps"], self.precision)
