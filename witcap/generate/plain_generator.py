"""The `baseline` and `paper` presets."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from witcap.embed.bert import find_bert
from witcap.embed.encoders import Backbone
from witcap.embed.features import token_features
from witcap.embed.precision import wide_range_precision
from witcap.generate.base import BaseGenerator, Decoder, Example
from witcap.generate.decoding import State
from witcap.generate.plain_model import CONTEXT_TOKENS, PlainLstm
from witcap.generate.vocabulary import PAD, UNKNOWN, Vocabulary
from witcap.presets import GeneratorSettings
from witcap.words import fold


class PlainGenerator(BaseGenerator):
    model: PlainLstm
    beam_width = samples = 12

    def __init__(
        self, name: str, settings: GeneratorSettings, vocabulary: Vocabulary, device: torch.device
    ) -> None:
        super().__init__(name, settings, vocabulary, device)
        self.model = PlainLstm(settings, len(vocabulary)).to(device)

    def cache_inputs(self, examples: Sequence[Example]) -> None:
        self._sections(examples)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        known = self.vocabulary.ids
        ids = self.target_ids([[known.get(fold(t), UNKNOWN) for t in e.target] for e in examples])
        # These are large enough to gain from bfloat16 on a CPU as well.
        is_fast = wide_range_precision(self.device) == "bfloat16"
        with torch.autocast(self.device.type, torch.bfloat16, enabled=is_fast):
            logits, _ = self.model(ids[:, :-1], self._start(examples))
        return functional.cross_entropy(
            logits.flatten(0, 1).float(), ids[:, 1:].flatten(), ignore_index=PAD
        )

    def read(self, example: Example) -> Decoder:
        return _PlainDecoder(self, self._start([example]))

    def _start(self, examples: Sequence[Example]) -> State:
        sections = self._sections(examples)
        tokens = None if sections is None else torch.from_numpy(sections).to(self.device)
        images = self.image_batch(examples)
        if isinstance(self.image_encoder, Backbone):  # a unit vector is far fainter than a CNN's
            images = images * self.settings.image_width**0.5
        return self.model.start(images, tokens)

    def _sections(self, examples: Sequence[Example]) -> np.ndarray | None:
        if not self.settings.text_encoder:
            return None
        bert = find_bert(self.settings.text_encoder, self.device, self.settings.text_layers)
        return token_features(bert, [e.context.section_text for e in examples], CONTEXT_TOKENS)


class _PlainDecoder(Decoder):
    def __init__(self, generator: PlainGenerator, start: State) -> None:
        self.device, self.model = generator.device, generator.model
        self.vocabulary = generator.vocabulary
        self.start = start

    def step(self, prefixes: Tensor, state: State | None) -> tuple[Tensor, State]:
        before = state or tuple(part.repeat(1, len(prefixes), 1) for part in self.start)
        logits, after = self.model.step(prefixes[:, -1], before)
        return logits.log_softmax(dim=-1), after

    def ids(self, words: Sequence[str]) -> list[int]:
        return [self.vocabulary.ids.get(fold(word), UNKNOWN) for word in words]

    def words(self, ids: Sequence[int]) -> list[str]:
        return [self.vocabulary.tokens[number] for number in ids]
