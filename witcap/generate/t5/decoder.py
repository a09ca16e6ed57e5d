"""Decoding with T5 over a tree of prefixes, so that each is computed once for a figure."""

from collections.abc import Sequence

import torch
from torch import Tensor

from witcap.figure import Context
from witcap.frozen.precision import frozen_linear
from witcap.generate.base import Decoder
from witcap.generate.decoding import Hypothesis, State
from witcap.generate.spelling import case_of, spell, written_forms
from witcap.generate.t5.model import NEVER, AdaptedT5, Memory
from witcap.generate.t5.pieces import Pieces
from witcap.generate.vocabulary import END, START, UNKNOWN

Prefix = tuple[int, ...]

_FIRST_ROOM = 1024
# Memory grows with the square of all the candidates' pieces, so only so many of each are judged.
_MOST_PIECES = 80
# oneDNN compiles a kernel for each shape, so sizes are rounded up to these.
_ROWS, _KEYS = 8, 64


class T5Decoder(Decoder):
    def __init__(
        self,
        model: AdaptedT5,
        memory: Memory,
        choices: Tensor,
        pieces: Pieces,
        context: Context,
        precision: str,
    ) -> None:
        """`choices` holds T5's piece for each of this decoder's ids."""
        self.device = choices.device
        self.model, self.memory, self.pieces = model, memory, pieces
        self.forms = written_forms(context)
        self.choices: list[int] = choices.tolist()
        self.known = {piece: number for number, piece in enumerate(self.choices)}
        never = (torch.arange(len(choices), device=self.device) < END) * NEVER
        self.logits = frozen_linear(model.output_vectors(choices), never, precision)
        self.nodes: dict[Prefix, int] = {}
        self.scores: list[Tensor] = []  # for each node, the next piece's log-probabilities
        self.paths: dict[Prefix, list[int]] = {(): []}  # a prefix's nodes, from its last one back
        keys = memory.layers[0][0]
        self.cache = keys.new_zeros(
            len(memory.layers), 2, 1, keys.shape[1], _FIRST_ROOM, keys.shape[3]
        )

    def step(self, prefixes: Tensor, state: State | None) -> tuple[Tensor, State]:
        wanted = list(map(tuple, prefixes.tolist()))
        self._grow(wanted)
        return torch.stack([self.scores[self.nodes[prefix]] for prefix in wanted]), ()

    def follow(self, captions: Sequence[Sequence[int]]) -> list[Hypothesis]:
        rows = [(START, *caption, END) for caption in captions]
        self._grow([row[:length] for row in rows for length in range(1, len(row))])
        found = []
        for row in rows:
            parts = torch.stack(
                [self.scores[self.nodes[row[:n]]][row[n]] for n in range(1, len(row))]
            )
            found.append(Hypothesis(row[1:-1], parts.sum().item(), parts[-1].item()))
        return found

    def ids(self, words: Sequence[str]) -> list[int]:
        by_word = ([self.known.get(piece, UNKNOWN) for piece in self.pieces.of(w)] for w in words)
        numbers = [number for ids in by_word for number in ([UNKNOWN] if UNKNOWN in ids else ids)]
        return numbers[:_MOST_PIECES]

    def words(self, ids: Sequence[int]) -> list[str]:
        return self.pieces.words([self.choices[number] for number in ids])

    def respell(self, hypotheses: Sequence[Hypothesis]) -> list[list[str]]:
        return [[spell(w, self.forms, case_of(w)) for w in self.words(h.ids)] for h in hypotheses]

    def _grow(self, prefixes: Sequence[Prefix]) -> None:
        """Compute the new ones in one pass. Each one's parent is known or comes before it."""
        new = [prefix for prefix in dict.fromkeys(prefixes) if prefix not in self.nodes]
        if not new:
            return
        first = len(self.nodes)
        for prefix in new:
            self.nodes[prefix] = len(self.nodes)
            self.paths[prefix] = [self.nodes[prefix], *self.paths[prefix[:-1]]]
        rows = new + new[-1:] * (-len(new) % _ROWS)
        total = first + len(rows) + (-(first + len(rows)) % _KEYS)
        while total > self.cache.shape[4]:
            self.cache = torch.cat([self.cache, torch.zeros_like(self.cache)], dim=4)
        places = [
            (row, node, distance)
            for row, prefix in enumerate(rows)
            for distance, node in enumerate(self.paths[prefix])
        ]
        at_row, at_node, values = torch.tensor(places, device=self.device).T
        distances = torch.full((len(rows), total), -1, device=self.device)
        distances[at_row, at_node] = values
        ids = torch.tensor([[self.choices[prefix[-1]] for prefix in rows]], device=self.device)
        cache = [(keys, values) for keys, values in self.cache[:, :, :, :, :total]]
        states = self.model.decode(self.memory, ids, distances, cache, first)
        logits = self.logits(states[0].to(self.cache.dtype))[: len(new)]
        self.scores += logits.float().log_softmax(dim=-1).unbind()
