"""SigLIP checkpoints in transformers' layout, as a backbone."""

import string
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL import Image
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from witcap.embed.encoders import Backbone, normalised
from witcap.embed.hub import WEIGHTS, model_config, model_file
from witcap.embed.precision import find_precision
from witcap.embed.siglip_towers import Tower
from witcap.errors import WitcapError

# A config leaves out whatever equals transformers' defaults.
_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "image_size": 224,
    "max_position_embeddings": 64,
}
_HALF = (0.5, 0.5, 0.5)
# SigLIP was trained without ASCII punctuation, and its tokenizer.json lets `/<>` through.
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class SiglipBackbone(Backbone):
    def choose_precision(self) -> str:
        return find_precision(self.device)

    def prepare(self, picture: Image.Image) -> Tensor:
        side = self._configs["vision"]["image_size"]
        return normalised(picture.resize((side, side), Image.Resampling.BICUBIC), _HALF, _HALF)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        return functional.normalize(self._vision.image(pixels.to(self.device)), dim=-1)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        encodings = self._tokenizer.encode_batch([t.translate(_NO_PUNCTUATION) for t in texts])
        ids = torch.tensor([encoding.ids for encoding in encodings], device=self.device)
        return functional.normalize(self._text.text(ids), dim=-1)

    @cached_property
    def _configs(self) -> dict[str, dict[str, Any]]:
        config = model_config(self.name)
        if config.get("model_type") != "siglip":
            raise WitcapError(
                f"{self.name}: this isn't a SigLIP model; name any other as "
                "open_clip:MODEL/PRETRAINED or open_clip:hf-hub:REPOSITORY"
            )
        return {side: _DEFAULTS | config[f"{side}_config"] for side in ("text", "vision")}

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(model_file(self.name, "tokenizer.json")))
        # The last position is pooled, so any other padding would change the vector.
        length = self._configs["text"]["max_position_embeddings"]
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id("</s>"))
        return tokenizer

    @cached_property
    def _text(self) -> Tower:
        return self._tower("text")

    @cached_property
    def _vision(self) -> Tower:
        return self._tower("vision")

    def _tower(self, side: str) -> Tower:
        config, prefix = self._configs[side], f"{side}_model."
        with safe_open(model_file(self.name, WEIGHTS), "pt") as file:
            tensors = {
                name.removeprefix(prefix): file.get_tensor(name).to(self.device)
                for name in file.keys()  # noqa: SIM118
                if name.startswith(prefix)
            }
        layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
        return Tower(tensors, layers, heads, config["layer_norm_eps"], self.precision)
