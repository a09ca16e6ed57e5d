"""An image model as a recording of its operators, which loads without the library that built it.

Importing timm takes longer than captioning an image. `torch.export` is meant to replace
TorchScript, but loading from it imports as much as timm does.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor, nn

from witcap.frozen.converted import converted_path, keep
from witcap.store.caches import CONVERTED


def traced(
    key: object, build: Callable[[], nn.Module], size: tuple[int, ...], dtype: torch.dtype
) -> Callable[[Tensor], Tensor] | None:
    """For a CPU and pictures of one `size`. None if this torch or this model can't be recorded."""
    path = converted_path((key, size, dtype, torch.__version__), ".pt")
    with warnings.catch_warnings(), suppress(AttributeError, RuntimeError):
        warnings.simplefilter("ignore")
        try:
            module = torch.jit.load(CONVERTED.used(path))
        except (OSError, RuntimeError, ValueError):
            module = _recorded(build, size, dtype)
            keep(path, module.save)

        def run(pixels: Tensor) -> Tensor:
            with torch.jit.optimized_execution(False):  # its warm-up costs more than it saves
                return module(pixels.to(dtype, memory_format=torch.channels_last)).float()

        return run
    return None


@torch.inference_mode(False)
@torch.no_grad()
def _recorded(
    build: Callable[[], nn.Module], size: tuple[int, ...], dtype: torch.dtype
) -> torch.jit.ScriptModule:
    """Freezing folds each batch norm into its convolution."""
    pixels = torch.randn(3, 3, *size, generator=torch.Generator().manual_seed(0))
    pixels = pixels.to(dtype, memory_format=torch.channels_last)
    model = build().to(dtype)
    module = torch.jit.freeze(torch.jit.trace(model, pixels[:1], check_trace=False))
    expected, found = model(pixels[1:]), module(pixels[1:])
    if expected.shape != found.shape or not (expected - found).norm() <= 0.2 * expected.norm():
        raise RuntimeError("the recording holds only for the batch that it was made with")
    return module
