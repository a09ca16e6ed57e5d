"""Choosing the fastest arithmetic that the hardware has."""

import os

import torch

from witcap.errors import WitcapError
from witcap.frozen.linear import DTYPES, onednn_works

_VARIABLE = "WITCAP_PRECISION"


def find_precision(device: torch.device) -> str:
    """`$WITCAP_PRECISION`, or else the hardware's. int8 becomes float32 where it can't run."""
    precision = _wanted_precision(device)
    return "float32" if precision == "int8" and not onednn_works("int8") else precision


def narrowest_precision(device: torch.device) -> str:
    """For a model that keeps its accuracy in int8, which is twice as fast as bfloat16."""
    precision = find_precision(device)
    is_free = precision == "bfloat16" and not os.environ.get(_VARIABLE)
    return "int8" if is_free and onednn_works("int8") else precision


def wide_range_precision(device: torch.device) -> str:
    """bfloat16 where it is fast, else float32: for gradients and T5, which overflow float16."""
    precision = find_precision(device)
    if precision == "float16" and device.type == "cuda" and torch.cuda.is_bf16_supported(False):
        return "bfloat16"
    return precision if precision == "bfloat16" else "float32"


def decoder_precision(device: torch.device) -> str:
    """A decoder reads every weight for each token, so int8 pays wherever it is the CPU's best."""
    return "int8" if find_precision(device) == "int8" else wide_range_precision(device)


def has_bfloat16() -> bool:
    """Whether the CPU has instructions for it. Emulated types are slower than float32."""
    has = torch.cpu.get_capabilities()
    return bool(has.get("avx512_bf16")) and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _wanted_precision(device: torch.device) -> str:
    if chosen := os.environ.get(_VARIABLE):
        choices = [name for name in DTYPES if name != "int8" or device.type == "cpu"]
        if chosen not in choices:
            raise WitcapError(f"${_VARIABLE} is {chosen}; use one of {', '.join(choices)}")
        return chosen
    if device.type != "cpu":
        return "float16"
    if not torch.backends.mkldnn.is_available():
        return "float32"
    if has_bfloat16():
        return "bfloat16"
    return "int8" if torch.cpu.get_capabilities().get("avx2") else "float32"
