"""The fastest arithmetic that the hardware has, and frozen linear layers that use it."""

import os
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from witcap.errors import WitcapError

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


def find_precision(device: torch.device) -> str:
    """`$WITCAP_PRECISION`, or else the hardware's. Emulated types are slower than float32."""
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
    return "int8" if has.get("avx512_vnni") or has.get("avx_vnni") else "float32"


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
    if precision == "bfloat16" and weight.is_cpu and _has_onednn_bfloat16():
        # One kernel then adds the bias and applies GELU while each block is still in the cache.
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
        after, form = ("gelu", "tanh") if gelu else ("none", "")
        fused = torch.ops.mkldnn._linear_pointwise
        return lambda inputs: fused(inputs, packed, bias, after, [], form)
    linear: Linear = partial(functional.linear, weight=weight, bias=bias)
    if precision == "int8":
        linear = partial(_int8_linear, *_quantised(weight), bias)
    return (
        (lambda inputs: torch.ops.aten.gelu_(linear(inputs), approximate="tanh"))
        if gelu
        else linear
    )


def _has_onednn_bfloat16() -> bool:
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row has its own scale, so one token's outliers cost the others nothing."""
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)) / 127 + 1e-12
    return (rows / scales).round_().to(torch.int8), scales


def _int8_linear(weight: Tensor, scales: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    rows, row_scales = _quantised(inputs.flatten(0, -2))
    outputs = torch._int_mm(rows, weight.T).float().mul_(row_scales).mul_(scales.T)
    return (outputs if bias is None else outputs.add_(bias)).unflatten(0, inputs.shape[:-1])
