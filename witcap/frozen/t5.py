"""A frozen flan-t5's files. The `t5` generator runs its layers, with adapters on them."""

from functools import cached_property
from typing import Any

import torch
from tokenizers import Tokenizer

from witcap.errors import WitcapError
from witcap.frozen.catalogue import T5
from witcap.frozen.description import TextPreprocessing
from witcap.frozen.encoder import Encoder
from witcap.frozen.precision import decoder_precision


class FrozenT5(Encoder):
    own_text = TextPreprocessing(length=190)

    def choose_precision(self, device: torch.device) -> str:
        return decoder_precision(device)

    @cached_property
    def config(self) -> dict[str, Any]:
        config = self._files.config()
        if config.get("model_type") != "t5" or config.get("feed_forward_proj") != "gated-gelu":
            raise WitcapError(f"{self.name}: this isn't a flan-t5 or T5 1.1 model; try {T5}")
        return config

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._files.path("tokenizer.json")))
