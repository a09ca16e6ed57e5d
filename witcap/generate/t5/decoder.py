"""Decoding with T5, for several figures at once."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from witcap.figure import Context
from witcap.frozen.runtime import Pass
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import Hypothesis, Prefix, padded
from witcap.generate.spelling import case_of, spell, written_forms
from witcap.generate.t5.model import NEVER, AdaptedT5, Memory
from witcap.generate.t5.pieces import Pieces
from witcap.generate.vocabulary import END, START, UNKNOWN

# Memory grows with the square of a candidate's pieces, so only so many of each are judged.
_MOST_PIECES = 80
# Most steps have the figures of the last, and its entry goes when they do.
_last_sources: WeakKeyDictionary["T5Decoder", Any] = WeakKeyDictionary()


class T5Decoder(Decoder):
    is_recurrent = False

    def __init__(
        self,
        model: AdaptedT5,
        step: Pass,
        memory: Memory,
        choices: Tensor,
        pieces: Pieces,
        context: Context,
    ) -> None:
        """`choices` holds T5's piece for each of this decoder's ids."""
        super().__init__()
        self.model, self.step, self.pieces = model, step, pieces
        self.source = torch.cat(tuple(memory.parts))  # (parts, positions, width)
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
        first = next(iter(wanted))
        model, device, counts = first.model, first.source.device, [*map(len, wanted.values())]
        last = [(d.choices[(START, *p[1:])[-1]], p[0]) for d, own in wanted.items() for p in own]
        ids, kinds = torch.tensor([last], device=device).unbind(dim=2)
        spans = [range(*ends) for ends in pairwise(accumulate(counts, initial=0))]
        places = [n * max(counts) + slot for n, count in enumerate(counts) for slot in range(count)]
        earlier, distances = _ancestors(wanted)
        source, source_bias = _sources([*wanted])
        states, common, (nodes,) = first.step(
            model.embed(ids),
            kinds,
            padded(spans, 0),
            torch.tensor([places]),
            model.distance_bias(distances.to(device)),
            source_bias,
            *earlier,
            *source,
        )
        for (decoder, prefixes), span in zip(wanted.items(), spans, strict=True):
            own = slice(span.start, span.stop)
            scores = decoder.log_probabilities(states[own].float(), common[own].float())
            decoder.scores.update(zip(prefixes, scores.cpu().numpy(), strict=True))
            decoder.nodes.update(zip(prefixes, nodes[own], strict=True))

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


def _ancestors(wanted: Mapping[Any, list[Prefix]]) -> tuple[Tensor, Tensor]:
    """The keys and values that earlier steps left, as `_sources` lays them out, and the (figures,
    slots, earlier + slots) distances back to each row's ancestors, which are -1 for others."""
    earlier = [
        [*dict.fromkeys(p[:n] for p in own for n in range(1, len(p)) if p[:n] in decoder.nodes)]
        for decoder, own in wanted.items()
    ]
    most, slots = max(1, *map(len, earlier)), max(map(len, wanted.values()))
    sample = next(iter(wanted)).source
    table = sample.new_empty(len(sample), len(wanted), most, sample.shape[2])
    distances = np.full((len(wanted), slots, most + slots), -1)
    for number, ((decoder, own), known) in enumerate(zip(wanted.items(), earlier, strict=True)):
        columns = {p: n for n, p in chain(enumerate(known), enumerate(own, most))}
        for row, prefix in zip(distances[number], own, strict=False):
            row[[columns[prefix[:n]] for n in range(len(prefix), 0, -1)]] = range(len(prefix))
        table[:, number, len(known) :] = 0
        if known:
            torch.stack([decoder.nodes[p] for p in known], 1, out=table[:, number, : len(known)])
    return table, torch.from_numpy(distances)


def _sources(decoders: Sequence[T5Decoder]) -> tuple[Tensor, Tensor]:
    """(parts, figures, positions, width), and the bias that hides its padding."""
    figures, found = _last_sources.get(decoders[0], ([], None))
    if found and figures == [*map(id, decoders)]:
        return found
    _last_sources.clear()
    lengths = [decoder.source.shape[1] for decoder in decoders]
    longest = max(lengths)
    parts = [functional.pad(d.source, (0, 0, 0, longest - d.source.shape[1])) for d in decoders]
    is_padding = torch.arange(longest) >= torch.tensor(lengths)[:, None, None, None]
    found = torch.stack(parts, dim=1), is_padding * NEVER
    _last_sources[decoders[0]] = [*map(id, decoders)], found
    return found
