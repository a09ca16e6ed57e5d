"""Choosing the fastest arithmetic that the hardware has."""

import os

import torch

from witcap.errors import WitcapError

_VARIABLE = "WITCAP_PRECISION"
# What flows between the layers. int8 rounds only what goes into the large matrix products.
DTYPES = {
    "float32": torch.float32,
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "int8": torch.float32,
}


def find_precision(device: torch.device) -> str:
    """`$WITCAP_PRECISION`, or else the hardware's. int8 runs in ONNX Runtime, the rest in torch."""
    choices = [name for name in DTYPES if name != "int8" or device.type == "cpu"]
    if (chosen := os.environ.get(_VARIABLE) or choices[-1]) not in choices:
        raise WitcapError(f"${_VARIABLE} is {chosen}; use one of {', '.join(choices)}")
    return chosen


def torch_precision(device: torch.device) -> str:
    """For what stays in torch. On a CPU without instructions for it, bfloat16 is slow."""
    if (precision := find_precision(device)) != "int8":
        return precision
    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def wide_range_precision(device: torch.device) -> str:
    """bfloat16 where it is fast, else float32: for gradients and T5, which overflow float16."""
    precision = torch_precision(device)
    if precision == "float16" and device.type == "cuda" and torch.cuda.is_bf16_supported(False):
        return "bfloat16"
    return precision if precision == "bfloat16" else "float32"


def decoder_precision(device: torch.device) -> str:
    return "int8" if find_precision(device) == "int8" else wide_range_precision(device)
