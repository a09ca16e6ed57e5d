"""Pretrained weights in the form that a forward pass wants, made once and then mapped from disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from witcap.store.caches import CONVERTED
from witcap.store.files import replacing


def converted(key: object, convert: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """`key` holds all that the result depends on. A damaged copy is made again."""
    path = converted_path(key, ".safetensors")
    with suppress(OSError, SafetensorError):
        return load_file(CONVERTED.used(path))
    tensors = {name: tensor.contiguous() for name, tensor in convert().items()}
    keep(path, lambda partial: save_file(tensors, partial))
    return tensors


def converted_path(key: object, suffix: str) -> Path:
    return CONVERTED.folder() / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}{suffix}"


def keep(path: Path, write: Callable[[Path], object]) -> None:
    """A full or read-only disk costs only the next start's time."""
    with suppress(OSError, RuntimeError, SafetensorError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            write(partial)
        CONVERTED.added(path, path.stat().st_size)
