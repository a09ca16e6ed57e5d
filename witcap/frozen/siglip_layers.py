"""The matrix products of one of SigLIP's layers, in floating point and in int8."""

from collections.abc import Mapping

import torch
from torch import Tensor

from witcap.frozen import int8
from witcap.frozen.linear import frozen_linear, frozen_norm

Tensors = Mapping[str, Tensor]

_GELUS_LOWEST = -0.171


class Layer:
    """Its tensors are named as under `encoder.layers.N.`."""

    def __init__(self, tensors: Tensors, heads: int, epsilon: float, precision: str) -> None:
        self._first_norm = frozen_norm(*pair(tensors, "layer_norm1"), epsilon, precision)
        self._second_norm = frozen_norm(*pair(tensors, "layer_norm2"), epsilon, precision)
        self._project = frozen_linear(*_projections(tensors, heads), precision)
        self.merge = frozen_linear(*pair(tensors, "self_attn.out_proj"), precision)
        self._widen = frozen_linear(*pair(tensors, "mlp.fc1"), precision, gelu=True)
        self.narrow = frozen_linear(*pair(tensors, "mlp.fc2"), precision)

    def project(self, states: Tensor) -> Tensor:
        """Scaled queries, keys and values, side by side."""
        return self._project(self._first_norm(states))

    def widen(self, states: Tensor) -> Tensor:
        return self._widen(self._second_norm(states))


class RoundedLayer:
    """The same on rotated float32 states, from what `rounded_layer` gives."""

    def __init__(self, tensors: Tensors, epsilon: float, inner: torch.dtype) -> None:
        self.project = int8.NormedLinear(under(tensors, "project."), epsilon, inner)
        self.merge = int8.RoundedLinear(under(tensors, "merge."))
        self.widen = int8.NormedLinear(under(tensors, "widen."), epsilon, inner, gelu=True)
        self.narrow = int8.RoundedLinear(under(tensors, "narrow."), _GELUS_LOWEST)

    def pack(self) -> None:
        for product in (self.project, self.merge, self.widen, self.narrow):
            product.pack()


def rounded_layer(tensors: Tensors, heads: int, rotation: Tensor) -> dict[str, Tensor]:
    """Each norm's weights go into the matrix after it, and the rotation into all four."""
    turn = frozen_linear(rotation.T, None, "float32")

    def reading(norm: str, weight: Tensor, bias: Tensor) -> dict[str, Tensor]:
        gain, shift = pair(tensors, norm)
        return int8.rounded(turn(weight * gain), bias + weight @ shift)

    def writing(weight: Tensor, bias: Tensor) -> dict[str, Tensor]:
        return int8.rounded(turn(weight.T.contiguous()).T.contiguous(), bias @ rotation)

    layers = {
        "project": reading("layer_norm1", *_projections(tensors, heads)),
        "merge": writing(*pair(tensors, "self_attn.out_proj")),
        "widen": reading("layer_norm2", *pair(tensors, "mlp.fc1")),
        "narrow": writing(*pair(tensors, "mlp.fc2")),
    }
    return {
        f"{name}.{part}": t
        for name, parts in layers.items()
        for part, t in int8.unpacked(parts).items()
    }


def under(tensors: Tensors, prefix: str) -> dict[str, Tensor]:
    return {n.removeprefix(prefix): t for n, t in tensors.items() if n.startswith(prefix)}


def pair(tensors: Tensors, name: str) -> tuple[Tensor, Tensor]:
    return tensors[f"{name}.weight"].float(), tensors[f"{name}.bias"].float()


def _projections(tensors: Tensors, heads: int) -> tuple[Tensor, Tensor]:
    queries, keys, values = (pair(tensors, f"self_attn.{part}_proj") for part in "qkv")
    scale = (len(queries[0]) // heads) ** -0.5
    weight, bias = (
        torch.cat([q * scale, k, v]) for q, k, v in zip(queries, keys, values, strict=True)
    )
    return weight, bias
