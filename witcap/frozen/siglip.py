"""SigLIP and SigLIP 2 checkpoints in transformers' layout, as a backbone."""

import string
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from witcap.errors import WitcapError
from witcap.frozen.description import FrozenModel, ImagePreprocessing, TextPreprocessing
from witcap.frozen.encoder import Backbone
from witcap.frozen.hub import loading
from witcap.frozen.runtime import Input, Pass

# A config leaves out whatever equals transformers' defaults.
_DEFAULTS = {"hidden_size": 768, "image_size": 224, "max_position_embeddings": 64}
_IMAGE = ImagePreprocessing((), "squash", "bicubic", mean=(0.5,) * 3, std=(0.5,) * 3)
# SigLIP was trained without ASCII punctuation, and its tokenizer.json lets `/<>` through.
_FIRST = _IMAGE, TextPreprocessing(pad="</s>", strips_punctuation=True)
# SigLIP 2 was trained on lower case, which its tokenizer.json doesn't apply.
_SECOND = replace(_IMAGE, interpolation="bilinear"), TextPreprocessing(pad="<pad>", lower_case=True)
_GEMMA_TOKENS = 256_000
_TOKENS = "text_model.embeddings.token_embedding.weight"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class SiglipBackbone(Backbone):
    def describe(self, given: FrozenModel) -> FrozenModel:
        given = super().describe(given)
        image, text = given.image or self._own[0], given.text or self._own[1]
        if not image.is_whole:
            side = self._configs["vision"]["image_size"]
            image = image.over(replace(self._own[0], size=(side, side)))
        if not text.length:
            text = replace(text, length=self._configs["text"]["max_position_embeddings"])
        return replace(given, image=image, text=text)

    @property
    def is_multilingual(self) -> bool:
        """SigLIP 2 is, if it is fed as it was trained."""
        return self.text.pad == _SECOND[1].pad

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        return functional.normalize(self._vision(pixels)[0].float(), dim=-1)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        dropped = _NO_PUNCTUATION if self.text.strips_punctuation else {}
        cased = map(str.lower, texts) if self.text.lower_case else texts
        ids = torch.tensor(self._split([text.translate(dropped) for text in cased]))
        (vectors,) = self._text(self.tensors[_TOKENS][ids].float())
        return functional.normalize(vectors.float(), dim=-1)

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
    def _split(self) -> Callable[[list[str]], list[list[int]]]:
        """The last position is pooled, so any other padding would change the vector."""
        length = self.text.length
        if self._own is _SECOND and not Path(self.name).is_absolute():
            # The same pieces as tokenizer.json's, which takes 20 times the time and memory to load.
            with loading(self.name):
                model = SentencePieceProcessor(str(self._files.path("tokenizer.model")))
            end, pad = model.eos_id(), model.piece_to_id(self.text.pad)
            return lambda texts: [
                [*ids[: length - 1], end, *[pad] * length][:length]
                for ids in map(model.encode, texts)
            ]
        tokenizer = Tokenizer.from_file(str(self._files.path("tokenizer.json")))
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(self.text.pad))
        return lambda texts: [encoding.ids for encoding in tokenizer.encode_batch(texts)]

    @cached_property
    def _text(self) -> Pass:
        def build() -> Any:
            tower = self._files.pretrained("SiglipTextModel")
            del tower.embeddings.token_embedding  # most of its size, and few rows are ever read
            return tower

        def forward(tower: Any, tokens: Tensor) -> tuple[Tensor]:
            states = tokens + tower.embeddings.position_embedding.weight[: tokens.shape[1]]
            *layers, last = tower.encoder.layers
            for layer in layers:
                states = layer(states, None)
            pooled = (states + last.self_attn(last.layer_norm1(states))[0])[:, -1]
            pooled = pooled + last.mlp(last.layer_norm2(pooled))
            return (tower.head(tower.final_layer_norm(pooled)),)

        tokens = Input(("batch", self.text.length, self._configs["text"]["hidden_size"]))
        return Pass(self, "text", build, forward, [tokens])

    @cached_property
    def _vision(self) -> Pass:
        return Pass(
            self,
            "images",
            lambda: self._files.pretrained("SiglipVisionModel"),
            lambda tower, pixels: (tower(pixels).pooler_output,),
            [Input(("batch", 3, *self.image.size))],
        )
