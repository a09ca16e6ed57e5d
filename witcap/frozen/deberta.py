"""A DeBERTa-v3 entailment model that reads a premise once for any number of hypotheses.

The premise attends to itself alone, and each hypothesis to the premise and itself, so no result
depends on another hypothesis. The model wasn't pretrained that way, and needs tuned adapters.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from witcap.errors import ModelError
from witcap.frozen.entailment import Entailment
from witcap.frozen.runtime import Input, Pass


@dataclass(frozen=True)
class Output:
    logits: Tensor  # (3,): that it follows, is left open, or is contradicted
    tokens: Tensor  # (tokens, width)
    offsets: list[tuple[int, int]]  # of each token in the hypothesis


class Adapter(nn.Module):
    """A trained low-rank change to a frozen layer, which starts at zero."""

    frozen: tuple[Tensor, Tensor]

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs = nn.functional.linear(rows, *self.frozen).addmm(rows @ self.down.T, self.up.T)
        return outputs.unflatten(0, inputs.shape[:-1])

    def merged(self) -> tuple[Tensor, Tensor]:
        return self.frozen[0] + self.up @ self.down, self.frozen[1]


class AdaptedDeberta:
    def __init__(self, frozen: Entailment, rank: int, layers: int) -> None:
        """Every matrix of the last `layers` gets an adapter."""
        self.frozen, config = frozen, frozen.config
        is_third = config.get("share_att_key") and not config.get("conv_kernel_size")
        if not is_third or config.get("position_biased_input", True):
            raise ModelError(f"{frozen.name}: only a DeBERTa-v3 entailment model can be tuned")
        self.width, inner = config["hidden_size"], config["intermediate_size"]
        shapes = [(self.width, self.width)] * 4 + [(self.width, inner), (inner, self.width)]
        shapes *= min(layers, config["num_hidden_layers"])
        self.adapters = nn.ModuleList(Adapter(*shape, rank) for shape in shapes).to(frozen.device)
        self._run: Callable[..., Sequence[Tensor]] = self._learning

    def freeze(self, role: str, digest: str) -> None:
        """For adapters that won't change again. `digest` is their checkpoint's."""
        inputs = [
            Input(("tokens", self.width)),
            Input(("tokens", "tokens"), torch.bool),
            Input(("tokens",), torch.int64),
            Input(("hypotheses",), torch.int64),
            Input(("buckets",), torch.int64),
        ]

        def build() -> nn.Module:
            model = self._build()
            model.register_buffer("tables", torch.stack(_tables(model)).contiguous())
            return model

        self._run = Pass(self.frozen, role, build, _forward, inputs, variant=digest)

    def __call__(
        self, questions: Sequence[tuple[Sequence[str], Sequence[str]]], part_tokens: int
    ) -> list[Output]:
        """In one pass. Each question has the parts of a premise, which are cut, and hypotheses."""
        encoded, (first, separator) = self.frozen.tokens, self.frozen.marks
        rows: list[tuple[int, int, int, int]] = []  # a token, its place, question and hypothesis
        found: list[tuple[int, list[tuple[int, int]]]] = []
        for number, (parts, hypotheses) in enumerate(questions):
            ids = [first, *(n for p in parts for n in (*encoded(p).ids[:part_tokens], separator))]
            rows += [(token, place, number, 0) for place, token in enumerate(ids)]
            for own, hypothesis in enumerate(map(encoded, hypotheses), 1):
                found.append((len(rows), hypothesis.offsets))
                placed = [(0, first), *enumerate([*hypothesis.ids, separator], len(ids))]
                rows += [(token, place, number, own) for place, token in placed]
        tokens, places, question, owner = torch.tensor(rows).T
        is_shared = (owner == 0) & (places > 0)
        sees = (question[:, None] == question) & ((owner[:, None] == owner) | is_shared)
        starts = torch.tensor([start for start, _ in found])
        span = self.frozen.config["position_buckets"]  # no bucket is farther than its distance
        used = torch.arange(2 * span)[max(0, span - places.max()) : span + places.max() + 1]
        inputs = self.frozen.token_vectors(tokens), sees, places, starts, used
        states, logits = self._run(*(tensor.to(self.frozen.device) for tensor in inputs))
        return [
            Output(own, states[start + 1 :][: len(offsets)], offsets)
            for own, (start, offsets) in zip(logits[:, self.frozen.labels], found, strict=True)
        ]

    def _learning(self, *inputs: Tensor) -> Sequence[Tensor]:
        self._model.tables = _tables(self._model)
        return _forward(self._model, *inputs)

    @cached_property
    def _model(self) -> Any:
        return self._build()

    def _build(self) -> Any:
        model = self.frozen.classifier()
        del model.deberta.embeddings.word_embeddings  # most of its size, and few rows are ever read
        layers = model.deberta.encoder.layer[::-1]
        linears = [(n, part) for n, part in layers.named_modules() if isinstance(part, nn.Linear)]
        adapters: list[Any] = [*map(copy, self.adapters)]  # so only `model` holds its weights
        for (name, linear), adapter in zip(linears, adapters, strict=False):
            adapter.frozen = linear.weight.detach(), linear.bias.detach()
            layers.set_submodule(name, adapter)
        return model


def _tables(model: Any) -> list[Tensor]:
    """For each layer, (2, heads, buckets, head width): the distances as queries and as keys."""
    positions = model.deberta.encoder.get_rel_embedding()
    return [
        _heads(torch.stack([own.query_proj(positions), own.key_proj(positions)]), own) * _scale(own)
        for own in (layer.attention.self for layer in model.deberta.encoder.layer)
    ]


def _forward(
    model: Any, tokens: Tensor, sees: Tensor, places: Tensor, starts: Tensor, used: Tensor
) -> tuple[Tensor, Tensor]:
    """Every token's state, and the logits of the hypotheses, which begin at `starts`.

    The distances between the tokens lie within the run of buckets that is `used`.
    """
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    encoder = model.deberta.encoder
    span, farthest = encoder.position_buckets, encoder.max_relative_positions
    distances = make_log_bucket_position(places[:, None] - places, span, farthest).long()
    buckets = (span + distances).clamp(0, 2 * span - 1) - used[:1]
    buckets = buckets.expand(1, model.config.num_attention_heads, -1, -1)
    states = model.deberta.embeddings(inputs_embeds=tokens[None])
    bias = torch.where(sees, 0.0, -1e9)
    for number, layer in enumerate(encoder.layer):
        table = [model.tables[number][part].index_select(1, used) for part in range(2)]
        attended = _attention(layer.attention.self, states, table, buckets, bias)
        states = layer.attention.output(attended, states)
        states = layer.output(layer.intermediate(states), states)
    return states[0], model.classifier(model.pooler(states[0][starts, None]))


def _attention(
    layer: Any, states: Tensor, table: list[Tensor], buckets: Tensor, bias: Tensor
) -> Tensor:
    """As transformers' own, whose masking alone takes a quarter of a pass in ONNX Runtime."""
    linears, (by_query, by_key) = (layer.query_proj, layer.key_proj, layer.value_proj), table
    queries, keys, values = (_heads(linear(states), layer) for linear in linears)
    bias = bias + (queries @ by_key.mT).gather(3, buckets) + (by_query @ keys.mT).gather(2, buckets)
    attended = scaled_dot_product_attention(queries, keys, values, bias, scale=_scale(layer))
    return attended.transpose(1, 2).flatten(2)


def _heads(states: Tensor, layer: Any) -> Tensor:
    return states.unflatten(2, (layer.num_attention_heads, -1)).transpose(1, 2)


def _scale(layer: Any) -> float:
    return (3 * layer.attention_head_size) ** -0.5
