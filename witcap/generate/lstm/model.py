"""An LSTM that attends to the context and can copy from it, so it writes names it never saw.

Ids below the vocabulary's size are its words. A source word outside it has a higher id, which is
its own within one figure. One softmax spans the vocabulary and the source's positions, and a
word's probability is the sum over every place that holds it.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.embed.recurrent import Lstm, State
from witcap.generate.settings import LstmSettings
from witcap.generate.sight import SightedModel
from witcap.generate.vocabulary import PAD, UNKNOWN

CASES = 3  # lower, Capitalised, UPPER
_HEADS = 4
_TRACES = 8
_NEVER = -1e4


@dataclass(frozen=True)
class Source:
    """Position 0 stands for the image, so a figure with no context still has one."""

    ids: Tensor  # (batch, positions)
    words: Tensor  # (batch, positions, BERT's width)
    traits: Tensor  # (batch, positions, traits)
    images: Tensor  # (batch, image width), zero where there is none


@dataclass(frozen=True)
class Memory:
    ids: Tensor  # (batch, positions)
    states: Tensor  # (batch, positions, width)
    keys: Tensor  # (batch, heads, positions, width / heads)
    copy_keys: Tensor  # (batch, positions, width)
    summary: Tensor  # (batch, width)


@dataclass(frozen=True)
class Prediction:
    log_probabilities: Tensor  # (batch, tokens, vocabulary + positions), for the next token
    cases: Tensor  # (batch, tokens, CASES) logits, for the token just read
    state: State


class CopyLstm(SightedModel):
    def __init__(self, settings: LstmSettings, vocabulary_size: int) -> None:
        super().__init__(settings, settings.embedding)
        width, hidden = settings.embedding, settings.hidden
        self.dropout = nn.Dropout(settings.dropout)
        # There are few images to learn from, and an exact vector would name its caption.
        self.image = nn.Sequential(
            nn.Dropout(min(2.5 * settings.dropout, 0.5)), nn.Linear(settings.image_width, width)
        )
        self.words = nn.Embedding(vocabulary_size, width)
        self.bert = nn.Linear(settings.text_width, width)
        self.traits = nn.EmbeddingBag(self.trait_rows, width, mode="sum")
        nn.init.normal_(self.traits.weight, std=0.2)
        self.neighbourhood = nn.Conv1d(width, width, 3, padding=1)
        self.mix = nn.TransformerEncoderLayer(
            width, _HEADS, 2 * width, dropout=0.0, batch_first=True, norm_first=True
        )
        self.source_norm = nn.LayerNorm(width)
        self.keys = nn.Linear(width, 2 * width)
        self.summary = nn.Linear(2 * width, width)

        self.read = nn.Linear(2 * width, width)
        self.lstm = Lstm(width, hidden, settings.layers, batch_first=True)
        self.query = nn.Linear(hidden, width)
        self.trace_bias = nn.Linear(_TRACES, _HEADS, bias=False)
        self.combine = nn.Linear(hidden + 2 * width, 2 * width)
        self.output = nn.Linear(2 * width, 2 * width + _TRACES + CASES)
        self.word_bias = nn.Parameter(torch.zeros(vocabulary_size))

    def encode(self, source: Source) -> Memory:
        present = source.ids != PAD
        image = self.image(self.centred(source.images))
        traits = self.traits((source.traits + self.trait_offsets).flatten(0, 1))
        states = self.bert(source.words) + 0.5 * self._embed(source.ids)
        states = torch.cat([image[:, None], self.dropout(states[:, 1:])], dim=1)
        states = (states + traits.view_as(states)) * present[..., None]
        states = states + self.neighbourhood(states.transpose(1, 2)).transpose(1, 2).relu()
        states = self.source_norm(self.mix(states, src_key_padding_mask=~present))
        mean = (states * present[..., None]).sum(dim=1) / present.sum(dim=1, keepdim=True)
        keys, copy_keys = self.keys(states).chunk(2, dim=-1)
        summary = self.summary(torch.cat([mean, states[:, 0]], dim=-1))
        return Memory(source.ids, states, _split_heads(keys), copy_keys, summary)

    def forward(
        self, memory: Memory, prefixes: Tensor, kinds: Tensor, state: State | None = None
    ) -> Prediction:
        """Read (batch, tokens) ids of (batch,) kinds. With a `state`, only the last is new.

        Each of the memory's figures has an equal share of the prefixes, in order.
        """
        sources = memory.ids.repeat_interleave(len(prefixes) // len(memory.ids), dim=0)
        traces = _traces(prefixes, sources, last_only=state is not None)
        prefixes = prefixes[:, -traces.shape[1] :]
        batch, tokens = prefixes.shape

        def by_figure(tensor: Tensor) -> Tensor:
            """Lay one figure's prefixes end to end, so that its memory is never copied."""
            return tensor.reshape(len(memory.ids), -1, *tensor.shape[2:])

        traces = by_figure(traces)  # (figures, steps, positions, traces)
        # The source's states at the word just written, and at the word after it there.
        places = (traces[..., 0], traces[..., 1])
        seen = [
            place / place.sum(-1, keepdim=True).clamp(min=1) @ memory.states for place in places
        ]
        inputs = self.read(torch.cat(seen, -1)) + self._embed(by_figure(prefixes))
        if (asked := self.asking_for(kinds[:, None].expand(batch, tokens))) is not None:
            inputs = inputs + by_figure(asked)
        inputs = self.dropout(inputs + memory.summary[:, None])
        if state is None:
            hidden, state = self.lstm(inputs.view(batch, tokens, -1))
        else:
            hidden, state = self.lstm.step(inputs.view(batch, -1), state)
        hidden = by_figure(hidden.reshape(batch, tokens, -1))

        absent = (memory.ids == PAD)[:, None] * _NEVER  # (figures, 1, positions)
        bias = self.trace_bias(traces).permute(0, 3, 1, 2) + absent[:, None]
        attended = functional.scaled_dot_product_attention(
            _split_heads(self.query(hidden)), memory.keys, _split_heads(memory.states), bias
        )
        mixed = self.combine(torch.cat([hidden, attended.transpose(1, 2).flatten(2), inputs], -1))
        width = self.words.embedding_dim
        word, copy, trust, cases = self.output(self.dropout(functional.gelu(mixed))).split(
            [width, width, _TRACES, CASES], dim=-1
        )
        from_vocabulary = functional.linear(word / width**0.5, self.words.weight, self.word_bias)
        from_source = copy @ memory.copy_keys.mT / width**0.5 + absent
        from_source = from_source + 3 * (traces * trust[:, :, None]).sum(dim=-1)
        log_probabilities = torch.cat([from_vocabulary, from_source], -1).float().log_softmax(-1)
        return Prediction(
            log_probabilities.view(batch, tokens, -1), cases.reshape(batch, tokens, -1), state
        )

    def target_log_probabilities(
        self, scores: Tensor, source_ids: Tensor, targets: Tensor
    ) -> Tensor:
        """(batch, tokens), summed over the vocabulary's entry and the source's positions."""
        size = self.words.num_embeddings
        written = scores.gather(2, targets.clamp(max=size - 1)[..., None])
        written = written.masked_fill(targets[..., None] >= size, _NEVER)
        copied = scores[..., size:].masked_fill(targets[..., None] != source_ids[:, None], _NEVER)
        return torch.cat([written, copied], dim=-1).logsumexp(dim=-1)

    def next_log_probabilities(self, scores: Tensor, source_ids: Tensor, total: int) -> Tensor:
        """(hypotheses, total): the same sum for every id of one figure."""
        size = self.words.num_embeddings
        ids, places = source_ids.unique(return_inverse=True)
        by_id = functional.pad(scores[:, :size], (0, total - size), value=_NEVER)
        sums = by_id[:, ids].exp().index_add_(1, places, scores[:, size:].exp())
        by_id[:, ids] = sums.clamp_(min=1e-30).log_()
        return by_id.clamp_(min=math.log(1e-30))

    def _embed(self, ids: Tensor) -> Tensor:
        return self.words(ids.masked_fill(ids >= self.words.num_embeddings, UNKNOWN))


def _split_heads(states: Tensor) -> Tensor:
    return states.unflatten(-1, (_HEADS, -1)).transpose(1, 2)


def _traces(prefixes: Tensor, source_ids: Tensor, last_only: bool) -> Tensor:
    """(batch, tokens, positions, traces): how each position lies to the words written so far.

    With these the model need not learn from scratch to continue a phrase, or not to repeat one.
    """
    same = prefixes[:, :, None] == source_ids[:, None, :]
    used = same.any(dim=1, keepdim=True) if last_only else same.cumsum(dim=1) > 0
    tokens, positions = used.shape[1:]
    margin = functional.pad(same, (3, 0, 2, 0))

    def at(steps_ago: int, offset: int) -> Tensor:
        """Whether the word written `steps_ago` stands `offset` places before the position."""
        end = margin.shape[1] - steps_ago
        return margin[:, end - tokens : end, 3 - offset : 3 - offset + positions]

    follows = at(0, 1)
    parts = (at(0, 0), follows, follows & at(1, 2), at(0, 2), at(0, 3), at(1, 1), at(2, 1), used)
    return torch.stack(parts, dim=-1).float()
