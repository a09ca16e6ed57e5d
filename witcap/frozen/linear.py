"""Frozen linear layers in the fastest kernels that a precision has."""

from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.frozen import int8
from witcap.progress import notes

Linear = Callable[[Tensor], Tensor]

# What flows between the layers. int8 rounds only the inputs of the large matrix products.
DTYPES = {
    "float32": torch.float32,
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "int8": torch.float32,
}


def frozen_linear(
    weight: Tensor, bias: Tensor | None, precision: str, gelu: bool = False
) -> Linear:
    """A layer for inference, which takes and gives `DTYPES[precision]`. GELU is the tanh form."""
    dtype = DTYPES[precision]
    weight = weight.detach().to(dtype)
    bias = None if bias is None else bias.detach().to(dtype, copy=True)
    if precision in ("float32", "bfloat16") and weight.is_cpu and onednn_works(precision):
        return _onednn_layer(weight, bias, gelu)
    linear: Linear = partial(functional.linear, weight=weight, bias=bias)
    if precision == "int8":
        linear = int8.RoundedLinear(int8.rounded(weight, bias))
    if gelu:
        return lambda inputs: torch.ops.aten.gelu_(linear(inputs), approximate="tanh")
    return linear


def frozen_norm(weight: Tensor, bias: Tensor, epsilon: float, precision: str) -> Linear:
    weight, bias = (part.to(DTYPES[precision], copy=True) for part in (weight, bias))
    return lambda inputs: functional.layer_norm(inputs, weight.shape, weight, bias, epsilon)


def quick_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`, through oneDNN at inference. It keeps nothing, so weights may change."""
    is_plain = inputs.is_cpu and inputs.dtype == torch.float32 and len(inputs) > 0
    if is_plain and torch.is_inference_mode_enabled() and onednn_works("float32"):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)


class QuickLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return quick_linear(input, self.weight, self.bias)


@cache
def onednn_works(precision: str) -> bool:
    """Try small layers. oneDNN's operators are private, so any torch may drop or change them."""
    if precision == "float32" and not torch.cpu.get_capabilities().get("avx2"):
        return False  # it is known to pay only on x86
    weight = torch.linspace(-1, 1, 16 * 32, device="cpu").view(16, 32).to(DTYPES[precision])
    inputs, bias = functional.layer_norm(weight[:4], [32]), weight[:, 0].contiguous() + 1
    inputs, weight = inputs.clone(), weight + inputs[0] / 32
    plain = functional.linear(inputs.double(), weight.double(), bias.double())
    expected = [functional.gelu(plain, approximate="tanh"), plain]
    try:
        if precision == "int8":
            parts = int8.rounded(weight, bias)
            normed = int8.NormedLinear(int8.unpacked(parts), 1e-5, torch.float32, gelu=True)
            outputs = [normed(inputs), int8.RoundedLinear(parts)(inputs)]
        elif torch.backends.mkldnn.is_available() and (
            precision == "float32" or torch.ops.mkldnn._is_mkldnn_bf16_supported()
        ):
            outputs = [_onednn_layer(weight, bias, gelu)(inputs) for gelu in (True, False)]
        else:
            return False
        works = torch.allclose(torch.cat(outputs).double(), torch.cat(expected), 0.03, 0.3)
    except (AttributeError, RuntimeError, TypeError):
        works = False
    if not works:
        notes.warning(
            "torch %s has no fast %s; going on more slowly.", torch.__version__, precision
        )
    return works


def _onednn_layer(weight: Tensor, bias: Tensor | None, gelu: bool) -> Linear:
    """One kernel adds the bias and applies GELU while each block is still in the cache.

    In float32 it is also twice as fast on AMD's processors as MKL, which torch would use.
    """
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), int8.USUAL_ROWS)
    after, form = ("gelu", "tanh") if gelu else ("none", "")
    fused = torch.ops.mkldnn._linear_pointwise
    return lambda inputs: fused(inputs, packed, bias, after, [], form)
