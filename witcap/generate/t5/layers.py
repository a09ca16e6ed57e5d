"""A frozen T5's layers with low-rank adapters (LoRA) on every matrix.

Like SigLIP's, the forward pass is here to spare every command the import of transformers.
The tests compare it with `transformers.T5ForConditionalGeneration`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.frozen.linear import DTYPES, Linear, frozen_linear
from witcap.frozen.tensor_file import TensorFile

KeysValues = tuple[Tensor, Tensor]  # each (batch, heads, tokens, head width)
Attend = Callable[..., Tensor]  # from parts of that shape to (batch, tokens, width)

# T5's matrices differ tenfold in scale, so each adapter's steps are relative to its matrix.
_ADAPTER_GAIN = 6.0


class AdaptedLinear(nn.Module):
    """Frozen matrices side by side, plus a trained low-rank change that starts at zero."""

    def __init__(
        self, tensors: TensorFile, names: Sequence[str], rank: int, precision: str, gelu: bool
    ) -> None:
        """The matrices are read when needed, so inference holds only the merged one."""
        super().__init__()
        self.read = lambda: [tensors[name] for name in names]
        self.precision, self.dtype, self.gelu = precision, DTYPES[precision], gelu
        outputs, inputs = zip(*(tensors.shapes[name] for name in names), strict=True)
        self.down = nn.Parameter(torch.randn(rank, inputs[0]) / math.sqrt(inputs[0]))
        self.up = nn.Parameter(torch.zeros(sum(outputs), rank))
        self._merged: Linear | None = None

    @cached_property
    def weight(self) -> Tensor:
        return torch.cat(self.read()).to(self.up.device, self.dtype)

    @cached_property
    def scale(self) -> Tensor:
        return _scale_of(self.read()).to(self.up)

    def train(self, mode: bool = True) -> "AdaptedLinear":
        self._merged = None
        return super().train(mode)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.dtype)
        if self.training:
            rows, up = inputs.flatten(0, -2), (self.up * self.scale).to(inputs.dtype)
            outputs = (rows @ self.weight.T).addmm_(rows @ self.down.T.to(inputs.dtype), up.T)
            outputs = functional.gelu(outputs, approximate="tanh") if self.gelu else outputs
            return outputs.unflatten(0, inputs.shape[:-1])
        if self._merged is None:
            matrices = self.read()
            up = self.up.detach() * _scale_of(matrices).to(self.up)
            merged = torch.cat(matrices).to(self.up).addmm_(up, self.down.detach())
            self._merged = frozen_linear(merged, None, self.precision, self.gelu)
        return self._merged(inputs)


def _scale_of(matrices: Sequence[Tensor]) -> Tensor:
    """(outputs, 1)."""
    return torch.cat([(_ADAPTER_GAIN * m[:32].float().std()).expand(len(m), 1) for m in matrices])


class Block(nn.Module):
    """One layer of the encoder or the decoder. Its states stay in float32."""

    norms: Tensor

    def __init__(
        self, tensors: TensorFile, prefix: str, config: Mapping[str, Any], rank: int, precision: str
    ) -> None:
        """Its own tensors' names start with `prefix`."""
        super().__init__()
        self.heads, self.epsilon = config["num_heads"], config["layer_norm_epsilon"]

        def linear(owner: str, *names: str, gelu: bool = False) -> AdaptedLinear:
            keys = [f"{prefix}{owner}.{name}.weight" for name in names]
            return AdaptedLinear(tensors, keys, rank, precision, gelu)

        self.attention = linear("0.SelfAttention", "q", "k", "v")
        self.attention_out = linear("0.SelfAttention", "o")
        last = 2 if f"{prefix}1.EncDecAttention.q.weight" in tensors else 1
        if last == 2:
            self.query = linear("1.EncDecAttention", "q")
            self.source = linear("1.EncDecAttention", "k", "v")
            self.source_out = linear("1.EncDecAttention", "o")
        self.gate = linear(f"{last}.DenseReluDense", "wi_0", gelu=True)
        self.hidden = linear(f"{last}.DenseReluDense", "wi_1")
        self.hidden_out = linear(f"{last}.DenseReluDense", "wo")
        norms = [tensors[f"{prefix}{number}.layer_norm.weight"] for number in range(last + 1)]
        self.register_buffer("norms", torch.stack(norms).float(), persistent=False)

    def attend_to_self(self, states: Tensor, attend: Attend) -> Tensor:
        """`attend` takes the queries, keys and values."""
        parts = self._heads(self.attention(self._norm(states, 0)), 3)
        return states + self.attention_out(attend(*parts))

    def read_source(self, encoded: Tensor) -> KeysValues:
        keys, values = self._heads(self.source(encoded), 2)
        return keys.contiguous(), values.contiguous()

    def attend_to_source(self, states: Tensor, attend: Attend) -> Tensor:
        """`attend` takes the queries."""
        return states + self.source_out(attend(*self._heads(self.query(self._norm(states, 1)), 1)))

    def feed_forward(self, states: Tensor) -> Tensor:
        normed = self._norm(states, -1).to(self.gate.dtype)
        return states + self.hidden_out(self.gate(normed) * self.hidden(normed))

    def _norm(self, states: Tensor, number: int) -> Tensor:
        return functional.rms_norm(states, states.shape[-1:], self.norms[number], self.epsilon)

    def _heads(self, joined: Tensor, parts: int) -> tuple[Tensor, ...]:
        return joined.unflatten(-1, (parts, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()


def position_buckets(offsets: Tensor, config: Mapping[str, Any], both_ways: bool) -> Tensor:
    """T5's classes of distance, for `offsets` of key less query: exact nearby, then logarithmic."""
    count = config["relative_attention_num_buckets"] // (1 + both_ways)
    distances = offsets.abs() if both_ways else (-offsets).clamp(min=0)
    exact = count // 2
    reach = math.log(config.get("relative_attention_max_distance", 128) / exact)
    far = exact + ((distances.clamp(min=1) / exact).log() / reach * (count - exact)).long()
    buckets = distances.where(distances < exact, far.clamp(max=count - 1))
    return buckets + count * (offsets > 0) * both_ways


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    weights = (queries @ keys.mT + bias.to(queries.dtype)).softmax(dim=-1)  # T5 doesn't scale
    return (weights @ values).transpose(1, 2).flatten(2)
