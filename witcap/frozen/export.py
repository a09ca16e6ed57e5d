"""A torch module as an ONNX graph whose linear layers multiply bytes."""

import copy
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import onnx
import onnx_ir
import torch
from onnx_ir.passes.common import CommonSubexpressionEliminationPass
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.onnx.ops import symbolic

# Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights would overflow. Every
# processor gets 7, so that all compute the same.
_WEIGHT_LEVELS, _INPUT_LEVELS = 63, 127
_SPREAD_OVER = 32
_ROTATION = torch.tensor(hadamard(_SPREAD_OVER) / _SPREAD_OVER**0.5).float()
_OPSET = 23
_DOMAIN = f'<domain: "witcap", opset_import: ["" : {_OPSET}, "com.microsoft" : 1]>'
# Each token has a step of its own, so no result depends on the rest of its batch. For that, the
# block in `Levels` is longer than any token's row.
_FUNCTIONS = (
    """Rotated (inputs, rotation) => (outputs) {
        runs = Constant <value = int64[2] {-1, 32}> ()
        shape = Shape (inputs)
        split = Reshape (inputs, runs)
        turned = MatMul (split, rotation)
        outputs = Reshape (turned, shape)
    }""",
    """Levels (inputs, steps) => (levels) {
        shape = Shape (steps)
        zeros = ConstantOfShape <value = uint8[1] {128}> (shape)
        levels = QuantizeLinear <axis = -1, block_size = 1000000> (inputs, steps, zeros)
    }""",
    """Product (levels, weights, steps) => (outputs) {
        one = Constant <value = float {1}> ()
        zero = Constant <value = uint8 {128}> ()
        outputs = com.microsoft.MatMulIntegerToFloat (levels, weights, one, steps, zero)
    }""",
)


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
        if not inputs.shape[-1] % _SPREAD_OVER:
            inputs = _call("Rotated", inputs, _ROTATION)
        steps = inputs.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / _INPUT_LEVELS
        levels = _call("Levels", inputs, steps, dtype=torch.uint8)
        outputs = steps * _call("Product", levels, self.levels, self.steps, width=len(self.steps))
        return outputs if self.bias is None else outputs + self.bias


def _call(name: str, *given: Tensor, dtype: torch.dtype = torch.float32, width: int = 0) -> Tensor:
    """One of the `_FUNCTIONS`. Its result has the first input's shape, but for any `width`."""
    shape = (*given[0].shape[:-1], width or given[0].shape[-1])
    return symbolic(f"witcap::{name}", given, dtype=dtype, shape=shape, version=1)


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
        exported = torch.onnx.export(program, opset_version=_OPSET, optimize=False, verbose=False)
    assert exported
    for text in _FUNCTIONS:
        function = onnx_ir.serde.deserialize_function(onnx.parser.parse_function(_DOMAIN + text))
        exported.model.functions[function.identifier()] = function
    CommonSubexpressionEliminationPass()(exported.model)  # layers that share an input round it once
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
