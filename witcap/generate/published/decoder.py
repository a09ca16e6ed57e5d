"""Decoding with the published model, for several figures at once."""

from collections.abc import Sequence

import torch

from witcap.batching import together
from witcap.embed.recurrent import State
from witcap.generate.decoder import Decoder, Growth
from witcap.generate.decoding import Prefix
from witcap.generate.published.model import PublishedLstm
from witcap.generate.vocabulary import UNKNOWN, Vocabulary
from witcap.text.words import fold


class PublishedDecoder(Decoder):
    def __init__(self, model: PublishedLstm, start: State, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.model, self.vocabulary = model, vocabulary
        self.states: dict[Prefix, torch.Tensor] = {(): torch.stack(start)[:, :, 0]}

    def grow(self, prefixes: list[Prefix], stage: str) -> None:
        for ready in self.levels(prefixes):
            together(_read, Growth(self, ready), (self.model, stage))

    def ids(self, words: Sequence[str]) -> list[int]:
        return [self.vocabulary.ids.get(fold(word), UNKNOWN) for word in words]

    def words(self, ids: Sequence[int]) -> list[str]:
        return [self.vocabulary.tokens[number] for number in ids]


@torch.inference_mode()
def _read(growths: list[Growth[PublishedDecoder]]) -> list[None]:
    rows = [(growth.decoder, prefix) for growth in growths for prefix in growth.prefixes]
    before = torch.stack([decoder.states[prefix[:-1]] for decoder, prefix in rows], dim=2)
    ids = torch.tensor([prefix[-1] for _, prefix in rows], device=before.device)
    logits, after = growths[0].decoder.model.step(ids, before.unbind())
    scores, states = logits.log_softmax(dim=-1).cpu().numpy(), torch.stack(after).unbind(2)
    for (decoder, prefix), own, state in zip(rows, scores, states, strict=True):
        decoder.scores[prefix], decoder.states[prefix] = own, state
    return [None] * len(growths)
