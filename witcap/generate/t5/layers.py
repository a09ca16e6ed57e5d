"""A frozen T5's layers with low-rank adapters (LoRA) on every matrix.

transformers' own can't add to every layer's input, or decode a tree of prefixes.
The tests compare it with `transformers.T5ForConditionalGeneration`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.frozen.tensor_file import TensorFile

# Its parts and its result are (batch, tokens, width).
Attend = Callable[..., Tensor]

# T5's matrices differ tenfold in scale, so each adapter's steps are relative to its matrix.
_ADAPTER_GAIN = 6.0


class AdaptedLinear(nn.Module):
    """Frozen matrices side by side, plus a trained low-rank change that starts at zero."""

    def __init__(
        self, tensors: TensorFile, names: Sequence[str], rank: int, dtype: torch.dtype
    ) -> None:
        """The matrices are read when needed, which is never once the model is converted."""
        super().__init__()
        self.read, self.dtype = lambda: [tensors[name] for name in names], dtype
        outputs, inputs = zip(*(tensors.shapes[name] for name in names), strict=True)
        self.down = nn.Parameter(torch.randn(rank, inputs[0]) / math.sqrt(inputs[0]))
        self.up = nn.Parameter(torch.zeros(sum(outputs), rank))

    @cached_property
    def weight(self) -> Tensor:
        return torch.cat(self.read()).to(self.up.device, self.dtype)

    @cached_property
    def scale(self) -> Tensor:
        """(outputs, 1)."""
        scales = [(_ADAPTER_GAIN * m[:32].float().std()).expand(len(m), 1) for m in self.read()]
        return torch.cat(scales).to(self.up)

    def forward(self, inputs: Tensor) -> Tensor:
        rows, up = inputs.flatten(0, -2).to(self.dtype), (self.up * self.scale).to(self.dtype)
        outputs = (rows @ self.weight.T).addmm(rows @ self.down.T.to(self.dtype), up.T)
        return outputs.unflatten(0, inputs.shape[:-1])

    def merged(self) -> tuple[Tensor, None]:
        return torch.cat(self.read()).float().addmm_(self.up * self.scale, self.down), None


class Block(nn.Module):
    """One layer of the encoder or the decoder. Its states stay in float32."""

    norms: Tensor

    def __init__(
        self,
        tensors: TensorFile,
        prefix: str,
        config: Mapping[str, Any],
        rank: int,
        dtype: torch.dtype,
    ) -> None:
        """Its own tensors' names start with `prefix`."""
        super().__init__()
        self.epsilon = config["layer_norm_epsilon"]

        def linear(owner: str, *names: str) -> AdaptedLinear:
            keys = [f"{prefix}{owner}.{name}.weight" for name in names]
            return AdaptedLinear(tensors, keys, rank, dtype)

        self.attention = linear("0.SelfAttention", "q", "k", "v")
        self.attention_out = linear("0.SelfAttention", "o")
        last = 2 if f"{prefix}1.EncDecAttention.q.weight" in tensors else 1
        if last == 2:
            self.query = linear("1.EncDecAttention", "q")
            self.source = linear("1.EncDecAttention", "k", "v")
            self.source_out = linear("1.EncDecAttention", "o")
        self.gate = linear(f"{last}.DenseReluDense", "wi_0")
        self.hidden = linear(f"{last}.DenseReluDense", "wi_1")
        self.hidden_out = linear(f"{last}.DenseReluDense", "wo")
        norms = [tensors[f"{prefix}{number}.layer_norm.weight"] for number in range(last + 1)]
        self.register_buffer("norms", torch.stack(norms).float(), persistent=False)

    def attend_to_self(self, states: Tensor, attend: Attend) -> Tensor:
        """`attend` takes the queries, keys and values."""
        parts = _parts(self.attention(self._norm(states, 0)), 3)
        return states + self.attention_out(attend(*parts))

    def read_source(self, encoded: Tensor) -> tuple[Tensor, ...]:
        return _parts(self.source(encoded), 2)

    def attend_to_source(self, states: Tensor, attend: Attend) -> Tensor:
        """`attend` takes the queries."""
        return states + self.source_out(attend(self.query(self._norm(states, 1))))

    def feed_forward(self, states: Tensor) -> Tensor:
        normed = self._norm(states, -1)
        gate = functional.gelu(self.gate(normed), approximate="tanh")
        return states + self.hidden_out(gate * self.hidden(normed))

    def _norm(self, states: Tensor, number: int) -> Tensor:
        return functional.rms_norm(states, states.shape[-1:], self.norms[number], self.epsilon)


def _parts(joined: Tensor, count: int) -> tuple[Tensor, ...]:
    """`chunk` would be exported as a sequence, which is copied twice."""
    width = joined.shape[-1] // count
    return tuple(joined.narrow(-1, number * width, width) for number in range(count))


def position_buckets(offsets: Tensor, config: Mapping[str, Any], both_ways: bool) -> Tensor:
    """T5's classes of distance, for `offsets` of key less query: exact nearby, then logarithmic."""
    count = config["relative_attention_num_buckets"] // (1 + both_ways)
    distances = offsets.abs() if both_ways else (-offsets).clamp(min=0)
    exact = count // 2
    reach = math.log(config.get("relative_attention_max_distance", 128) / exact)
    far = exact + ((distances.clamp(min=1) / exact).log() / reach * (count - exact)).long()
    buckets = distances.where(distances < exact, far.clamp(max=count - 1))
    return buckets + count * (offsets > 0) * both_ways
