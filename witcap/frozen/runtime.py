"""Running a frozen model: on a CPU in ONNX Runtime, converted once, and otherwise in torch."""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import FileLock
from torch import Tensor, nn

from witcap.frozen.encoder import Encoder
from witcap.progress import notes
from witcap.store.caches import CONVERTED
from witcap.text.words import one_line

# It would otherwise send usage reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# Raise it when any pass or its rounding changes.
_VERSION = 2
_CPU = ["CPUExecutionProvider"]
_SLOWER = ["SkipLayerNormFusion"]  # than the two operations that it joins
_converting = threading.Lock()


class Input(NamedTuple):
    shape: tuple[int | str, ...]  # a size that varies has a name, or is a sum: `a+b`
    dtype: torch.dtype = torch.float32


@dataclass
class Pass:
    """`forward(module, *inputs)`, which gives a tuple of tensors.

    Once it is converted the module isn't built, so the library that defines it isn't imported.
    """

    encoder: Encoder
    name: str  # of the part, for people too
    build: Callable[[], nn.Module]
    forward: Callable[..., tuple[Tensor, ...]]
    inputs: Sequence[Input]
    rounds: bool = True  # its linear layers, in int8
    variant: object = None  # with the name and the encoder's key, all that the outputs depend on
    _run: Callable[..., Sequence[Tensor]] | None = field(default=None, init=False)

    def __call__(self, *inputs: Tensor) -> Sequence[Tensor]:
        if not self._run:
            with torch.inference_mode(False), torch.no_grad():  # or it couldn't be exported
                is_rounded = self.encoder.precision == "int8"
                self._run = self._in_runtime() if is_rounded else self._in_torch()
        return self._run(*inputs)

    @property
    def _title(self) -> str:
        return f"{Path(self.encoder.name).name} ({self.name})"

    def _in_torch(self) -> Callable[..., Sequence[Tensor]]:
        device = self.encoder.device
        module = self.build().eval().to(device, torch.float32)

        def run(*inputs: Tensor) -> Sequence[Tensor]:
            with self.encoder.autocast():
                return self.forward(module, *(tensor.to(device) for tensor in inputs))

        return run

    def _in_runtime(self) -> Callable[..., Sequence[Tensor]]:
        # Its weights are laid out for one kind of processor.
        flags = sorted(name for name, has in torch.cpu.get_capabilities().items() if has is True)
        machine = onnxruntime.__version__, flags
        key = repr((self.encoder.key, self.name, self.variant, _VERSION, machine)).encode()
        graph = CONVERTED.folder() / f"{hashlib.sha256(key).hexdigest()[:32]}.onnx"
        if not (session := _opened(graph) or self._converted(graph)):
            return self._in_torch()
        names = [given.name for given in session.get_inputs()]

        def run(*inputs: Tensor) -> Sequence[Tensor]:
            arrays = {n: t.detach().numpy() for n, t in zip(names, inputs, strict=True)}
            return [*map(torch.from_numpy, session.run(None, arrays))]

        return run

    def _converted(self, graph: Path) -> Any:
        """None for a model that is beyond the exporter or the runtime."""
        from witcap.frozen.export import export

        with _converting, FileLock(graph.with_suffix(".lock")):
            if session := _opened(graph):  # another process was at it
                return session
            module, weights = self.build(), graph.with_suffix(".weights")
            notes.info("Converting %s for this CPU. This happens once.", self._title)
            options = _options(
                optimized_model_external_initializers_file_name=weights.name,
                save_external_prepacked_constant_initializers="1",
            )
            (work := graph.with_suffix("")).mkdir(exist_ok=True)  # a killed run leaves it
            options.optimized_model_filepath = str(work / graph.name)
            try:
                export(module, self.forward, self.inputs, self.rounds, work / "in.onnx")
                onnxruntime.InferenceSession(
                    work / "in.onnx", options, _CPU, disabled_optimizers=_SLOWER
                )
                for path in (weights, graph):
                    (work / path.name).replace(path)
                CONVERTED.added(weights, weights.stat().st_size)
                return _session(graph)
            except OSError:
                raise
            except Exception as error:
                cause = one_line(str(error))[:200]
                notes.warning("%s runs slowly, as it can't be converted: %s", self._title, cause)
                return None
            finally:
                shutil.rmtree(work, ignore_errors=True)


def _opened(graph: Path) -> Any:
    """None if it is missing or damaged. ONNX Runtime's errors have no class in common."""
    with suppress(Exception):
        CONVERTED.used(graph.with_suffix(".weights"))
        return _session(CONVERTED.used(graph))


def _session(graph: Path) -> Any:
    # Idle threads that went on spinning would slow the next model.
    options = _options(force_spinning_stop="1", use_env_allocators="1")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = torch.get_num_threads()
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    _share_memory()
    return onnxruntime.InferenceSession(graph, options, _CPU)


@cache
def _share_memory() -> None:
    """Each session would otherwise keep the most that it ever needed."""
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    place = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(place, onnxruntime.OrtArenaCfg({}))


def _options(**entries: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # faults are raised as well
    for name, value in entries.items():
        options.add_session_config_entry(f"session.{name}", value)
    return options
