"""The `baseline` and `paper` presets."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from witcap.embed.recurrent import State
from witcap.frozen.bert import Bert
from witcap.frozen.encoder import Backbone
from witcap.frozen.features import token_features
from witcap.frozen.load import find_bert
from witcap.frozen.precision import wide_range_precision
from witcap.generate.base import BaseGenerator, Example
from witcap.generate.decoder import Decoder
from witcap.generate.published.decoder import PublishedDecoder
from witcap.generate.published.model import PublishedLstm
from witcap.generate.settings import PublishedSettings
from witcap.generate.vocabulary import PAD, UNKNOWN
from witcap.text.words import fold


class PublishedGenerator(BaseGenerator):
    model: PublishedLstm
    settings: PublishedSettings
    text_encoder: Bert | None

    def __init__(self, name: str, settings: PublishedSettings, device: torch.device) -> None:
        super().__init__(name, settings, device)
        self.model = PublishedLstm(settings, len(self.vocabulary)).to(device)
        bert = settings.text_encoder
        self.text_encoder = find_bert(bert, device) if bert else None

    def cache_inputs(self, examples: Sequence[Example]) -> None:
        self._sections(examples)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        known = self.vocabulary.ids
        targets = (example.targets["usual"] for example in examples)
        ids = self.target_ids([[known.get(fold(t), UNKNOWN) for t in row] for row in targets])
        # These are large enough to gain from bfloat16 on a CPU as well.
        is_fast = wide_range_precision(self.device) == "bfloat16"
        with torch.autocast(self.device.type, torch.bfloat16, enabled=is_fast):
            logits, _ = self.model(ids[:, :-1], self._start(examples))
        return functional.cross_entropy(
            logits.flatten(0, 1).float(), ids[:, 1:].flatten(), ignore_index=PAD
        )

    def read(self, example: Example) -> Decoder:
        return PublishedDecoder(self.model, self._start([example]), self.vocabulary)

    def _start(self, examples: Sequence[Example]) -> State:
        sections = self._sections(examples)
        tokens = None if sections is None else torch.from_numpy(sections).to(self.device)
        images = self.image_batch(examples)
        if isinstance(self.image_encoder, Backbone):  # a unit vector is far fainter than a CNN's
            images = images * self.settings.image_width**0.5
        return self.model.start(images, tokens)

    def _sections(self, examples: Sequence[Example]) -> np.ndarray | None:
        if not self.text_encoder:
            return None
        texts = [example.context.section_text for example in examples]
        return token_features(self.text_encoder, texts, self.settings.context_tokens)
