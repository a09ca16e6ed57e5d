"""Pretrained models' files, from a local folder or from Hugging Face."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.progress import notes

WEIGHTS = "model.safetensors"


def model_file(model: str, name: str) -> Path:
    """A cached file is used as it is, with no network call."""
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise WitcapError(f"{model}: it has no {name}; give a folder saved by transformers")
        return Path(model) / name
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with loading(model):
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return Path(cached)
        if name == WEIGHTS:
            notes.info("Downloading %s from Hugging Face. This happens once.", model)
        return Path(hf_hub_download(model, name))


def model_config(model: str) -> dict[str, Any]:
    return json.loads(model_file(model, "config.json").read_text(encoding="utf-8"))


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Hub clients raise many kinds of error for a wrong name or a missing network."""
    try:
        yield
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise WitcapError(
            f"{model}: the model can't be loaded ({cause}); check its name and the network"
        ) from error


def _local_folder(model: str) -> tuple[str, Path | None]:
    prefix, marker, rest = model.rpartition("local-dir:")
    return prefix + marker, Path(rest) if Path(rest).is_dir() else None


def portable_name(model: str) -> str:
    """A name that means the same model from any working folder."""
    prefix, folder = _local_folder(model)
    return f"{prefix}{folder.absolute()}" if folder else model


def cache_key(model: str) -> str:
    """A local model can be overwritten, so its features are keyed by its files' state too."""
    _, folder = _local_folder(model)
    if folder is None:
        return model
    state = [(p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in sorted(folder.iterdir())]
    return f"{model}@{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}"
