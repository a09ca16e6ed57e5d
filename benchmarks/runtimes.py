"""SigLIP's image tower under ONNX Runtime and OpenVINO, in each of their faster forms."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

# They would otherwise report their use to their makers.
os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1", "ORT_DISABLE_TELEMETRY": "1"}

import nncf
import numpy as np
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic

Run = Callable[[np.ndarray], np.ndarray]  # (batch, 3, side, side) to (batch, width)

BATCH = 4


class Pooled(torch.nn.Module):
    def __init__(self, tower: torch.nn.Module) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.tower(pixels).pooler_output


def runtimes(tower: torch.nn.Module, samples: np.ndarray, folder: Path) -> dict[str, Run]:
    """`samples` calibrate static int8. Each takes a multiple of `BATCH` pictures."""
    exact, rounded = folder / "exact.onnx", folder / "rounded.onnx"
    with warnings.catch_warnings(action="ignore"):
        example = (torch.from_numpy(samples[:BATCH]),)
        torch.onnx.export(Pooled(tower).eval(), example, exact, dynamo=False, opset_version=20)
    quantize_dynamic(exact, rounded, per_channel=True, op_types_to_quantize=["MatMul"])
    core, data = openvino.Core(), nncf.Dataset(_batches(samples))
    weights = nncf.compress_weights(core.read_model(exact))
    static = nncf.quantize(core.read_model(exact), data, model_type=nncf.ModelType.TRANSFORMER)
    return {
        "ONNX Runtime, float32": _onnx_runtime(exact),
        "ONNX Runtime, dynamic int8": _onnx_runtime(rounded),
        "OpenVINO, its own choice of floats": _openvino(core, core.read_model(exact)),
        "OpenVINO, dynamic int8": _openvino(core, weights, DYNAMIC_QUANTIZATION_GROUP_SIZE="128"),
        "OpenVINO, static int8": _openvino(core, static),
    }


def _onnx_runtime(path: Path) -> Run:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # when a run ends
    session = onnxruntime.InferenceSession(path, options)
    name = session.get_inputs()[0].name
    return lambda pixels: np.vstack([session.run(None, {name: b})[0] for b in _batches(pixels)])


def _openvino(core: openvino.Core, model: openvino.Model, **settings: str) -> Run:
    """A stream for each core is its fastest way."""
    compiled = core.compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"} | settings)
    queue, results = openvino.AsyncInferQueue(compiled), {}

    def keep(request: openvino.InferRequest, number: int) -> None:
        results[number] = request.get_output_tensor().data.copy()

    queue.set_callback(keep)

    def run(pixels: np.ndarray) -> np.ndarray:
        for number, batch in enumerate(batches := _batches(pixels)):
            queue.start_async(batch, number)
        queue.wait_all()
        return np.vstack([results[number] for number in range(len(batches))])

    return run


def _batches(pixels: np.ndarray) -> list[np.ndarray]:
    return np.split(pixels, len(pixels) // BATCH)
