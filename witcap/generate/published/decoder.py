"""Decoding with the published model, for several figures at once."""

from collections.abc import Mapping, Sequence
from typing import Self

import torch

from witcap.embed.recurrent import State
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import Prefix
from witcap.generate.published.model import PublishedLstm
from witcap.generate.vocabulary import START, UNKNOWN, Vocabulary
from witcap.text.words import fold


class PublishedDecoder(Decoder):
    def __init__(self, model: PublishedLstm, start: State, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.model, self.vocabulary = model, vocabulary
        self.states: dict[Prefix, torch.Tensor] = {(): torch.stack(start)[:, :, 0]}

    @classmethod
    def grow(cls, wanted: Mapping[Self, list[Prefix]]) -> None:
        rows = [(decoder, prefix) for decoder, prefixes in wanted.items() for prefix in prefixes]
        before = torch.stack([decoder.states[prefix[:-1]] for decoder, prefix in rows], dim=2)
        ids = torch.tensor([(START, *prefix[1:])[-1] for _, prefix in rows], device=before.device)
        logits, after = rows[0][0].model.step(ids, before.unbind())
        scores, states = logits.log_softmax(dim=-1).cpu().numpy(), torch.stack(after).unbind(2)
        for (decoder, prefix), own, state in zip(rows, scores, states, strict=True):
            decoder.scores[prefix], decoder.states[prefix] = own, state

    def ids(self, words: Sequence[str]) -> list[int]:
        return [self.vocabulary.ids.get(fold(word), UNKNOWN) for word in words]

    def words(self, ids: Sequence[int]) -> list[str]:
        return [self.vocabulary.tokens[number] for number in ids]
