"""Frozen linear layers whose matrix products run on bytes, through oneDNN."""

import threading
from collections.abc import Mapping
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

# oneDNN lays a weight out for inputs of about this many rows, and serves any number.
USUAL_ROWS = 768
# Rounding whole matrices leaves holes in the heap that outweigh the rounded weights many times.
_ROUNDED_ROWS = 128
# A normal value lies beyond this many deviations once in 150,000.
_NORMAL_STEP, _MIDDLE = 4.5 / 128, 128
# A command for one image ends within this many, and would never win back the time of packing.
_UNPACKED_USES = 6
_packing = threading.Lock()


def rounded(weight: Tensor, bias: Tensor | None) -> dict[str, Tensor]:
    """What the layers below are made from."""
    scales = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)) / highest_level() + 1e-12
    levels, sums = torch.empty_like(weight, dtype=torch.int8), torch.empty_like(scales)
    for start in range(0, len(weight), _ROUNDED_ROWS):
        rows = slice(start, start + _ROUNDED_ROWS)
        part = (weight[rows] / scales[rows, None]).round_()
        levels[rows], sums[rows] = part, part.sum(dim=1)
    shift = torch.zeros_like(scales) if bias is None else bias
    return {"levels": levels, "scales": scales, "sums": sums * scales, "bias": shift}


@cache
def highest_level() -> int:
    """Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow."""
    ones, levels = torch.ones(64), torch.full((64, 64), 127, dtype=torch.int8)
    product = _Product({"levels": levels, "scales": ones, "sums": ones, "bias": ones})
    sums = product.of(torch.full((64, 64), 255, dtype=torch.uint8), 1.0, None, torch.float32)
    return 127 if (sums == 64 * 127 * 255).all() else 63


def unpacked(parts: dict[str, Tensor]) -> dict[str, Tensor]:
    """The form to store. It loads twenty times as fast, and runs a fifth more slowly at first."""
    others = {name: tensor for name, tensor in parts.items() if name != "levels"}
    return others | {"columns": parts["levels"].T.contiguous()}


def _packed(levels: Tensor) -> Tensor:
    return torch.ops.onednn.qlinear_prepack(levels.contiguous(), [USUAL_ROWS, levels.shape[1]])


class _Product:
    def __init__(self, parts: Mapping[str, Tensor]) -> None:
        """With `columns`, the levels' transpose, it starts unpacked. oneDNN takes that too."""
        self.is_packed, self.uses = "columns" not in parts, 0
        self.weight = _packed(parts["levels"]) if self.is_packed else parts["columns"].to_mkldnn()
        # Copies, so that the file they were mapped from can be let go.
        self.scales, self.sums, self.bias = (parts[n].clone() for n in ("scales", "sums", "bias"))
        self.offsets = torch.zeros(len(self.scales), dtype=torch.long)

    def pack(self) -> None:
        with _packing:
            if not self.is_packed:
                self.weight, self.is_packed = _packed(self.weight.to_dense().T), True

    def of(
        self, rows: Tensor, step: float, bias: Tensor | None, dtype: torch.dtype, gelu: bool = False
    ) -> Tensor:
        after, form = ("gelu", "tanh") if gelu else ("none", "")
        self.uses += 1
        if self.uses > _UNPACKED_USES and not self.is_packed:
            self.pack()
        weights = (self.weight, self.scales, self.offsets, bias)
        return torch.ops.onednn.qlinear_pointwise(
            rows, step, 0, *weights, 1.0, 0, dtype, after, [], form
        )


class RoundedLinear(_Product):
    """Each row of the input has its own step, so one token's outliers cost the others nothing."""

    def __init__(self, parts: Mapping[str, Tensor], lowest: float | None = None) -> None:
        """Knowing the `lowest` input spares a pass over them."""
        super().__init__(parts)
        self.lowest = lowest

    def __call__(self, inputs: Tensor) -> Tensor:
        """The outputs are float32."""
        rows = inputs.flatten(0, -2)
        # Positive floats are ordered as their bits are, and whole numbers compare far faster.
        bits = rows.view(torch.int32 if rows.itemsize == 4 else torch.int16)
        highest = bits.amax(1, keepdim=True).clamp_(min=0).view(rows.dtype).float()
        lowest = self.lowest or rows.amin(1, keepdim=True).float().clamp_(max=0)
        # Three levels are spare, for the zero's rounding and for bfloat16's.
        gains = (252 / (highest - lowest + 1e-12)).to(rows.dtype)
        zeros = (-lowest * gains.float()).ceil_()
        levels = (rows * gains).round_().short().add_(zeros.short()).to(torch.uint8)
        outputs = self.of(levels, 1.0, None, torch.float32).addcmul_(zeros, self.sums, value=-1)
        torch.addcmul(self.bias, outputs, gains.float().reciprocal_(), out=outputs)
        return outputs.unflatten(0, inputs.shape[:-1])


class NormedLinear(_Product):
    """A layer norm with no weights of its own, then a linear layer and perhaps GELU.

    Its inputs must be spread evenly over their channels, as `mixing` leaves them. One fixed step
    then suits every token, and one kernel does all that follows the norm.
    """

    def __init__(
        self, parts: Mapping[str, Tensor], epsilon: float, dtype: torch.dtype, gelu: bool = False
    ) -> None:
        super().__init__(parts)
        self.epsilon, self.dtype, self.gelu = epsilon, dtype, gelu
        self.bias -= _MIDDLE * _NORMAL_STEP * self.sums
        self.gain = torch.full(self.weight.shape[:1], 1 / _NORMAL_STEP)
        self.zero = torch.full_like(self.gain, _MIDDLE + 0.5)

    def __call__(self, inputs: Tensor) -> Tensor:
        levels = functional.layer_norm(inputs, self.gain.shape, self.gain, self.zero, self.epsilon)
        levels = levels.clamp_(0, 255).short().to(torch.uint8)  # in one step it is slower
        return self.of(levels, _NORMAL_STEP, self.bias, self.dtype, self.gelu)


def mixing(width: int) -> Tensor:
    """A rotation that spreads any outlier over all channels, and that a layer norm can't see.

    The idea is QuaRot's (Ashkboos et al.). Both bases start with the direction of all ones, so the
    rotation keeps a vector's mean as well as its length.
    """
    drawn = torch.randn(2, width, width, generator=torch.Generator().manual_seed(0))
    drawn[..., 0] = 1
    first, second = torch.linalg.qr(drawn).Q
    return first @ second.T
