"""A torch module as an ONNX graph whose linear layers multiply bytes."""

import copy
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import onnx
import onnx_ir
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.onnx.ops import symbolic

# Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights would overflow. Every
# processor gets 7, so that all compute the same.
_WEIGHT_LEVELS = 63
_SPREAD_OVER = 32
# There is only one, so the runtime rotates an input once for all the layers that read it.
_ROTATION = torch.tensor(hadamard(_SPREAD_OVER) / _SPREAD_OVER**0.5).float()
# Each token is scaled by its own reach, so no result depends on the rest of its batch.
_PRODUCT = """
<domain: "witcap", opset_import: ["" : 20, "com.microsoft" : 1]>
Product (inputs, weights, steps) => (outputs) {
    last = Constant <value = int64[1] {-1}> ()
    tiny = Constant <value = float {1e-12}> ()
    step = Constant <value = float {0.007874016}> ()
    zero = Constant <value = uint8 {128}> ()
    sizes = Abs (inputs)
    largest = ReduceMax (sizes, last)
    reach = Add (largest, tiny)
    scaled = Div (inputs, reach)
    levels = QuantizeLinear (scaled, step, zero)
    products = com.microsoft.MatMulIntegerToFloat (levels, weights, step, steps, zero)
    outputs = Mul (products, reach)
}
"""


class Rounded(nn.Module):
    """A linear layer that can only be exported. A rotation first shares each outlier among its
    neighbouring channels, as in QuaRot (Ashkboos et al.), which halves the error."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight = _rotated(weight.detach().float())
        steps = weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_LEVELS
        self.levels = (weight / steps[:, None]).round_().to(torch.int8).T.contiguous()
        self.steps, self.bias = steps, None if bias is None else bias.detach().float()

    def forward(self, inputs: Tensor) -> Tensor:
        given = _rotated(inputs), self.levels, self.steps
        shape = (*inputs.shape[:-1], len(self.steps))
        outputs = symbolic("witcap::Product", given, dtype=torch.float32, shape=shape, version=1)
        return outputs if self.bias is None else outputs + self.bias


def _rotated(rows: Tensor) -> Tensor:
    if rows.shape[-1] % _SPREAD_OVER:
        return rows
    return (rows.reshape(-1, _SPREAD_OVER) @ _ROTATION).view(rows.shape)


class _Called(nn.Module):
    def __init__(self, module: nn.Module, call: Callable[..., object]) -> None:
        super().__init__()
        self.module, self.call = module, call

    def forward(self, *inputs: Tensor) -> object:
        return self.call(self.module, *inputs)


def export(
    module: nn.Module,
    forward: Callable[..., object],
    inputs: Sequence[tuple[Sequence[int | str], torch.dtype]],
    rounds: bool,
    path: Path,
) -> None:
    sizes: dict[str, int] = {}  # each name's own, or the graph might take two to be equal
    examples, varying = [], []
    for given, dtype in inputs:
        shape = [
            sum(sizes.setdefault(name, 3 + 2 * len(sizes)) for name in n.split("+"))
            if isinstance(n, str)
            else n
            for n in given
        ]
        examples.append(torch.ones(shape, dtype=dtype))
        axes = (axis for axis, size in enumerate(given) if isinstance(size, str))
        varying.append(dict.fromkeys(axes, torch.export.Dim.DYNAMIC))
    module = _rounded(module) if rounds else module
    with warnings.catch_warnings(action="ignore"):
        program = torch.export.export(
            _Called(module, forward).eval(), tuple(examples), dynamic_shapes=(tuple(varying),)
        )
        exported = torch.onnx.export(program, opset_version=20, optimize=False, verbose=False)
    assert exported
    product = onnx_ir.serde.deserialize_function(onnx.parser.parse_function(_PRODUCT))
    exported.model.functions[product.identifier()] = product
    exported.model.opset_imports["com.microsoft"] = 1
    exported.save(path, external_data=True)


def _rounded(module: nn.Module) -> nn.Module:
    """A copy. A layer with an adapter gives its `merged` weight and bias."""
    if type(module) is nn.Linear:
        return Rounded(module.weight, module.bias)
    if callable(merged := getattr(module, "merged", None)):
        return Rounded(*merged())
    (twin := copy.copy(module))._modules = {
        name: _rounded(child) for name, child in module.named_children()
    }
    return twin
