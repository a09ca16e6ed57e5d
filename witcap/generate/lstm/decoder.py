"""Decoding with the copying model, for several figures at once."""

from collections.abc import Mapping, Sequence
from typing import Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from witcap.figure import Context
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import Hypothesis, Prefix
from witcap.generate.lstm.model import CopyLstm, Memory
from witcap.generate.spelling import spell, written_forms
from witcap.generate.vocabulary import PAD, START, UNKNOWN, Vocabulary
from witcap.text.words import fold

_NOTHING = -1  # fills a short prefix from the left, and equals no source's id


class LstmDecoder(Decoder):
    def __init__(
        self,
        model: CopyLstm,
        memory: Memory,
        vocabulary: Vocabulary,
        extra_ids: Mapping[str, int],
        context: Context,
    ) -> None:
        """`extra_ids` are those of the source's words outside the vocabulary."""
        super().__init__()
        self.model, self.memory = model, memory
        self.forms = written_forms(context)
        self.known = {**vocabulary.ids, **extra_ids}
        self.spellings = [*vocabulary.tokens, *(self.forms.get(key, [key])[0] for key in extra_ids)]
        start = memory.states.new_zeros(2, model.lstm.num_layers, model.lstm.hidden_size)
        self.states: dict[Prefix, Tensor] = {(): start}
        self.cases: dict[Prefix, int] = {}  # of each prefix's last word

    @classmethod
    def grow(cls, wanted: Mapping[Self, list[Prefix]]) -> None:
        model, memory = next(iter(wanted)).model, _stacked([d.memory for d in wanted])
        most = max(map(len, wanted.values()))
        rows = [(d, p) for d, own in wanted.items() for p in (own + own[:1] * most)[:most]]
        longest = max(len(prefix) for _, prefix in rows)
        before = torch.stack([decoder.states[prefix[:-1]] for decoder, prefix in rows], dim=2)
        ids = [(*[_NOTHING] * (longest - len(prefix)), START, *prefix[1:]) for _, prefix in rows]
        kinds = torch.tensor([prefix[0] for _, prefix in rows], device=before.device)
        predicted = model(memory, torch.tensor(ids).to(kinds), kinds, before.unbind())
        after = torch.stack(predicted.state).permute(2, 0, 1, 3)  # (rows, 2, layers, hidden)
        cases = predicted.cases[:, 0].argmax(dim=-1).tolist()
        for number, (decoder, prefixes) in enumerate(wanted.items()):
            own = slice(number * most, number * most + len(prefixes))
            scores = model.next_log_probabilities(
                predicted.log_probabilities[own, 0], memory.ids[number], len(decoder.spellings)
            )
            decoder.scores.update(zip(prefixes, scores.cpu().numpy(), strict=True))
            decoder.states.update(zip(prefixes, after[own], strict=True))
            decoder.cases.update(zip(prefixes, cases[own], strict=True))

    def ids(self, words: Sequence[str]) -> list[int]:
        return [self.known.get(fold(word), UNKNOWN) for word in words]

    def words(self, ids: Sequence[int]) -> list[str]:
        return [self.spellings[number] for number in ids]

    def respell(self, hypotheses: Sequence[Hypothesis]) -> list[list[str]]:
        return [
            [
                spell(word, self.forms, self.cases[h.prefix[: place + 2]] if place else None)
                for place, word in enumerate(self.words(h.ids))
            ]
            for h in hypotheses
        ]


def _stacked(memories: Sequence[Memory]) -> Memory:
    if len(memories) == 1:
        return memories[0]
    return Memory(
        pad_sequence([memory.ids[0] for memory in memories], True, PAD),
        pad_sequence([memory.states[0] for memory in memories], True),
        pad_sequence([memory.keys[0].transpose(0, 1) for memory in memories], True).transpose(1, 2),
        pad_sequence([memory.copy_keys[0] for memory in memories], True),
        torch.cat([memory.summary for memory in memories]),
    )
