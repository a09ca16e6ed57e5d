"""Decoding with T5, for several figures at once."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from witcap.figure import Context
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import Hypothesis, Prefix, padded
from witcap.generate.spelling import case_of, spell, written_forms
from witcap.generate.t5.model import NEVER, AdaptedT5, Memory
from witcap.generate.t5.pieces import Pieces
from witcap.generate.vocabulary import END, START, UNKNOWN

# Memory grows with the square of a candidate's pieces, so only so many of each are judged.
_MOST_PIECES = 80
# oneDNN compiles a kernel for each shape, so the rows of a pass are rounded up to these.
_ROWS = 8


class T5Decoder(Decoder):
    is_recurrent = False

    def __init__(
        self, model: AdaptedT5, memory: Memory, choices: Tensor, pieces: Pieces, context: Context
    ) -> None:
        """`choices` holds T5's piece for each of this decoder's ids."""
        super().__init__()
        self.model, self.pieces = model, pieces
        length = int((memory.bias == 0).sum())
        self.source = [[part[:, :, :length].float() for part in layer] for layer in memory.layers]
        self.forms = written_forms(context)
        self.choices: list[int] = choices.tolist()
        self.known = {piece: number for number, piece in enumerate(self.choices)}
        # Every figure shares the common pieces' logits, and puts a few of its own among them.
        is_own = ~model.common_pieces[choices]
        is_own[:END] = True
        self.own_vectors = model.output_vectors(choices[is_own])
        self.own_bias = (torch.arange(int(is_own.sum()), device=choices.device) < END) * NEVER
        places = model.common_pieces.cumsum(0) - 1
        self.order = torch.where(is_own, is_own.cumsum(0) - 1, places[choices] + is_own.sum())
        self.nodes: dict[Prefix, Tensor] = {}  # its last piece's keys and values, for every layer

    @classmethod
    def grow(cls, wanted: Mapping[Self, list[Prefix]]) -> None:
        """Each prefix is a row that sees its own ancestors and its own figure."""
        model = next(iter(wanted)).model
        rows = [(decoder, prefix) for decoder, prefixes in wanted.items() for prefix in prefixes]
        ends = list(accumulate(map(len, wanted.values()), initial=0))
        rows += rows[-1:] * (-len(rows) % _ROWS)
        attention = _Attention(model, rows, list(wanted), ends[1:])
        last = [[(decoder.choices[(START, *p[1:])[-1]], p[0]) for decoder, p in rows]]
        ids, kinds = torch.tensor(last, device=model.inputs.device).unbind(dim=2)
        (states,) = model.decode_with(ids, kinds, attention.within, attention.across)
        common = model.common_logits(states)
        for (decoder, prefixes), (start, end) in zip(wanted.items(), pairwise(ends), strict=True):
            scores = decoder.log_probabilities(states[start:end], common[start:end])
            decoder.scores.update(zip(prefixes, scores.cpu().numpy(), strict=True))
            decoder.nodes.update(zip(prefixes, attention.table[start:end].clone(), strict=True))

    def ids(self, words: Sequence[str]) -> list[int]:
        by_word = ([self.known.get(piece, UNKNOWN) for piece in self.pieces.of(w)] for w in words)
        numbers = [number for ids in by_word for number in ([UNKNOWN] if UNKNOWN in ids else ids)]
        return numbers[:_MOST_PIECES]

    def words(self, ids: Sequence[int]) -> list[str]:
        return self.pieces.words([self.choices[number] for number in ids])

    def respell(self, hypotheses: Sequence[Hypothesis]) -> list[list[str]]:
        return [[spell(w, self.forms, case_of(w)) for w in self.words(h.ids)] for h in hypotheses]

    def log_probabilities(self, states: Tensor, common_logits: Tensor) -> Tensor:
        own = functional.linear(states, self.own_vectors, self.own_bias)
        logits = torch.cat([own, common_logits], dim=1)
        return logits.gather(1, self.order.expand(len(logits), -1)).log_softmax(dim=1)


class _Attention:
    """`table` holds the rows' keys and values, and after them their earlier ancestors'."""

    def __init__(
        self,
        model: AdaptedT5,
        rows: Sequence[tuple[T5Decoder, Prefix]],
        decoders: Sequence[T5Decoder],
        ends: list[int],
    ) -> None:
        """`ends` are where each decoder's rows do."""
        self.decoders, self.ends = decoders, ends
        places: dict[tuple[T5Decoder, Prefix], list[int]] = {}  # a path, from its end backwards
        earlier: list[Tensor] = []

        for number, (decoder, prefix) in enumerate(rows):
            known = len(prefix) - 1
            while known and (decoder, prefix[:known]) not in places:
                known -= 1
            path = places[decoder, prefix[:known]] if known else []
            for length in range(known + 1, len(prefix)):
                path = places[decoder, prefix[:length]] = [len(rows) + len(earlier), *path]
                earlier.append(decoder.nodes[prefix[:length]])
            places.setdefault((decoder, prefix), [number, *path])  # a filler repeats the last row
        sample = decoders[0].source[0][0]
        layers, heads, device = len(decoders[0].source), sample.shape[1], sample.device
        paths = padded([places[row] for row in rows], -1).to(device)  # (rows, distance)
        distances = torch.arange(paths.shape[1], device=device).where(paths >= 0, -1)
        self.bias = model.distance_bias(distances)  # (rows, distance, heads)
        shape = (len(rows) + len(earlier), layers, 2, heads, sample.shape[3])
        self.table = sample.new_empty(shape, dtype=model.dtype)
        if earlier:
            torch.stack(earlier, out=self.table[len(rows) :])
        # Where each layer's keys are in the flattened table, and each head's values.
        keys = paths.clamp(min=0) * layers * 2 + 2 * torch.arange(layers).to(paths)[:, None, None]
        values = (keys[:, :, None] + 1) * heads + torch.arange(heads).to(paths)[:, None]
        self.keys, self.values = keys.unbind(), values.flatten(1, 2).unbind()
        self.by_layer, self.by_head = self.table.flatten(0, 2).flatten(1), self.table.flatten(0, 3)
        # Each is (1, heads, rows, head width), a layer's keys and then its values.
        self.fresh = self.table[None, : len(rows)].flatten(2, 3).permute(2, 0, 3, 1, 4).unbind()

    def within(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Each is (1, heads, rows, head width)."""
        self.fresh[2 * layer].copy_(keys)
        self.fresh[2 * layer + 1].copy_(values)
        seen = functional.embedding(self.keys[layer], self.by_layer).view(*self.bias.shape, -1)
        products = seen.mul_(queries.permute(2, 0, 1, 3)).sum(dim=-1)
        weights = (products + self.bias).mT.softmax(dim=-1).to(self.table.dtype).flatten(0, 1)
        attended = functional.embedding_bag(
            self.values[layer], self.by_head, mode="sum", per_sample_weights=weights
        )
        return attended.view(1, len(seen), -1)

    def across(self, layer: int, queries: Tensor) -> Tensor:
        *parts, fillers = queries.float().tensor_split(self.ends, dim=2)
        sources = (decoder.source[layer] for decoder in self.decoders)
        attended = [
            functional.scaled_dot_product_attention(part, keys, values, scale=1.0)
            for part, (keys, values) in zip(parts, sources, strict=True)
        ]
        return torch.cat([*attended, fillers], dim=2).transpose(1, 2).flatten(2)
