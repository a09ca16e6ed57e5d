"""A DeBERTa-v3 entailment model that reads a premise once for any number of hypotheses.

The premise attends to itself alone, and each hypothesis to the premise and itself, so no result
depends on another hypothesis. The model wasn't pretrained that way, and needs tuned adapters.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from witcap.errors import ModelError
from witcap.frozen.entailment import Entailment
from witcap.frozen.linear import Linear, frozen_linear, quick_linear


@dataclass(frozen=True)
class Output:
    logits: Tensor  # (3,): that it follows, is left open, or is contradicted
    tokens: Tensor  # (tokens, width)
    offsets: list[tuple[int, int]]  # of each token in the hypothesis


class Adapter(nn.Module):
    """A frozen layer, plus a trained low-rank change that starts at zero."""

    def __init__(self, layer: nn.Linear, rank: int, precision: str) -> None:
        super().__init__()
        self.frozen, self.precision = (layer.weight.detach(), layer.bias.detach()), precision
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))
        self._merged: Linear | None = None

    def train(self, mode: bool = True) -> "Adapter":
        self._merged = None
        return super().train(mode)

    def forward(self, inputs: Tensor) -> Tensor:
        weight, bias = self.frozen
        if self.precision == "int8" and torch.is_inference_mode_enabled():
            self._merged = self._merged or frozen_linear(weight + self.up @ self.down, bias, "int8")
            return self._merged(inputs)
        rows = inputs.flatten(0, -2)
        outputs = quick_linear(rows, weight, bias).addmm(rows @ self.down.T, self.up.T)
        return outputs.unflatten(0, inputs.shape[:-1])


class AdaptedDeberta:
    def __init__(self, frozen: Entailment, rank: int, layers: int) -> None:
        """Every matrix of the last `layers` gets an adapter. The others' have no rank."""
        self.frozen, self.model = frozen, frozen.classifier()
        if self.model.config.model_type != "deberta-v2" or self.model.config.position_biased_input:
            raise ModelError(f"{frozen.name}: only a DeBERTa-v3 entailment model can be tuned")
        self.width, self.adapters = self.model.config.hidden_size, nn.ModuleList()
        for number, layer in enumerate(self.model.deberta.encoder.layer[::-1]):
            for name, part in list(layer.named_modules()):
                if isinstance(part, nn.Linear):
                    learns = number < layers
                    adapter = Adapter(part, rank * learns, frozen.precision).requires_grad_(learns)
                    layer.set_submodule(name, adapter.to(frozen.device))
                    if learns:
                        self.adapters.append(adapter)

    def __call__(
        self, questions: Sequence[tuple[Sequence[str], Sequence[str]]], part_tokens: int
    ) -> list[Output]:
        """In one pass. Each question has the parts of a premise, which are cut, and hypotheses."""
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        model, encoded, (first, separator) = self.model, self.frozen.tokens, self.frozen.marks
        rows: list[tuple[int, int, int, int]] = []  # a token, its place, question and hypothesis
        found: list[tuple[int, list[tuple[int, int]]]] = []
        for number, (parts, hypotheses) in enumerate(questions):
            ids = [first, *(n for p in parts for n in (*encoded(p).ids[:part_tokens], separator))]
            rows += [(token, place, number, 0) for place, token in enumerate(ids)]
            for own, hypothesis in enumerate(map(encoded, hypotheses), 1):
                found.append((len(rows), hypothesis.offsets))
                placed = [(0, first), *enumerate([*hypothesis.ids, separator], len(ids))]
                rows += [(token, place, number, own) for place, token in placed]
        tokens, places, question, owner = torch.tensor(rows, device=self.frozen.device).T
        is_shared = (owner == 0) & (places > 0)
        sees = (question[:, None] == question) & ((owner[:, None] == owner) | is_shared)
        encoder = model.deberta.encoder
        distances = make_log_bucket_position(
            places[:, None] - places, encoder.position_buckets, encoder.max_relative_positions
        )
        embedded = model.deberta.embeddings(tokens[None])
        states = encoder(embedded, sees[None], False, relative_pos=distances[None])[0][0]
        pooled = model.pooler(states[[start for start, _ in found], None])  # (hypotheses, width)
        logits = model.classifier(pooled)[:, self.frozen.labels]
        return [
            Output(own, states[start + 1 :][: len(offsets)], offsets)
            for own, (start, offsets) in zip(logits, found, strict=True)
        ]
