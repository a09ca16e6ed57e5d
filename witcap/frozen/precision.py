"""The fastest arithmetic that the hardware has, and frozen linear layers that use it."""

import os
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional

from witcap.errors import WitcapError
from witcap.progress import notes

Linear = Callable[[Tensor], Tensor]

# What flows between the layers. int8 rounds only the inputs of the large matrix products.
DTYPES = {
    "float32": torch.float32,
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "int8": torch.float32,
}
# oneDNN lays a weight out for inputs of about this many rows, and serves any number.
_USUAL_ROWS = 768
# Rounding whole matrices leaves holes in the heap that outweigh the rounded weights many times.
_ROUNDED_ROWS = 128


def find_precision(device: torch.device) -> str:
    """`$WITCAP_PRECISION`, or else the hardware's. int8 becomes float32 where it can't run."""
    precision = _wanted_precision(device)
    return "float32" if precision == "int8" and not _onednn_works("int8") else precision


def _wanted_precision(device: torch.device) -> str:
    """Emulated types are slower than float32."""
    if chosen := os.environ.get("WITCAP_PRECISION"):
        choices = [name for name in DTYPES if name != "int8" or device.type == "cpu"]
        if chosen not in choices:
            raise WitcapError(f"$WITCAP_PRECISION is {chosen}; use one of {', '.join(choices)}")
        return chosen
    if device.type != "cpu":
        return "float16"
    if not torch.backends.mkldnn.is_available():
        return "float32"
    has = torch.cpu.get_capabilities()
    if has.get("avx512_bf16"):
        return "bfloat16"
    return "int8" if has.get("avx2") else "float32"


def wide_range_precision(device: torch.device) -> str:
    """bfloat16 where it is fast, else float32: for gradients and T5, which overflow float16."""
    precision = find_precision(device)
    if precision == "float16" and device.type == "cuda" and torch.cuda.is_bf16_supported(False):
        return "bfloat16"
    return precision if precision == "bfloat16" else "float32"


def frozen_linear(
    weight: Tensor, bias: Tensor | None, precision: str, gelu: bool = False
) -> Linear:
    """A layer for inference, which takes and gives `DTYPES[precision]`. GELU is the tanh form."""
    dtype = DTYPES[precision]
    weight, bias = weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype)
    if precision == "bfloat16" and weight.is_cpu and _onednn_works("bfloat16"):
        return _bfloat16_layer(weight, bias, gelu)
    linear: Linear = partial(functional.linear, weight=weight, bias=bias)
    if precision == "int8":
        linear = _int8_layer(weight, bias)
    return (
        (lambda inputs: torch.ops.aten.gelu_(linear(inputs), approximate="tanh"))
        if gelu
        else linear
    )


@cache
def _onednn_works(precision: str) -> bool:
    """Try a small layer. oneDNN's operators are private, so any torch may drop or change them."""
    weight = torch.linspace(-1, 1, 16 * 32, device="cpu").view(16, 32).to(DTYPES[precision])
    inputs, bias = weight[:4], weight[:, 0].contiguous()
    expected = functional.linear(inputs.double(), weight.double(), bias.double())
    try:
        if precision == "int8":
            outputs = _int8_layer(weight, bias)(inputs)
        elif torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported():
            outputs = _bfloat16_layer(weight, bias, gelu=True)(inputs)
            expected = functional.gelu(expected, approximate="tanh")
        else:
            return False
        works = torch.allclose(outputs.double(), expected, atol=0.3, rtol=0.03)
    except (AttributeError, RuntimeError, TypeError):
        works = False
    if not works:
        notes.warning(
            "torch %s has no fast %s; going on more slowly.", torch.__version__, precision
        )
    return works


def _bfloat16_layer(weight: Tensor, bias: Tensor | None, gelu: bool) -> Linear:
    """One kernel adds the bias and applies GELU while each block is still in the cache."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    after, form = ("gelu", "tanh") if gelu else ("none", "")
    fused = torch.ops.mkldnn._linear_pointwise
    return lambda inputs: fused(inputs, packed, bias, after, [], form)


def _int8_layer(weight: Tensor, bias: Tensor | None) -> Linear:
    rounded, scales, sums = _as_seven_bits(weight)
    packed = torch.ops.onednn.qlinear_prepack(rounded, [_USUAL_ROWS, weight.shape[1]])
    offsets = torch.zeros(len(scales), dtype=torch.long)
    shift = torch.zeros_like(scales) if bias is None else bias

    def layer(inputs: Tensor) -> Tensor:
        rows, steps, zeros = _as_bytes(inputs.flatten(0, -2))
        outputs = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, 0, packed, scales, offsets, None, 1.0, 0, torch.float32, "none", [], ""
        ).addcmul_(zeros, sums, value=-1)
        return torch.addcmul(shift, outputs, steps, out=outputs).unflatten(0, inputs.shape[:-1])

    return layer


def _as_seven_bits(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Rounded rows, with each one's scale and sum. AVX2 adds pairs of products in 16 bits, which
    8-bit weights would overflow."""
    scales = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)) / 63 + 1e-12
    rounded, sums = torch.empty_like(weight, dtype=torch.int8), torch.empty_like(scales)
    for start in range(0, len(weight), _ROUNDED_ROWS):
        rows = slice(start, start + _ROUNDED_ROWS)
        levels = (weight[rows] / scales[rows, None]).round_()
        rounded[rows], sums[rows] = levels, levels.sum(dim=1)
    return rounded, scales, sums * scales


def _as_bytes(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each row has its own step and zero, so one token's outliers cost the others nothing."""
    lowest, highest = rows.amin(1, keepdim=True).clamp(max=0), rows.amax(1, keepdim=True)
    steps = (highest.clamp(min=0) - lowest) / 255 + 1e-12
    zeros = (-lowest / steps).round_()
    return torch.addcdiv(zeros + 0.5, rows, steps).clamp_(0, 255).to(torch.uint8), steps, zeros
