"""A pretrained model's files at one revision, from a local folder or from Hugging Face."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from witcap.errors import ModelError, WitcapError
from witcap.frozen.catalogue import REVISIONS
from witcap.progress import Advance, notes, progress
from witcap.store.files import fingerprint

WEIGHTS = "model.safetensors"
CONFIG = "config.json"
# What a local model's output depends on. Notes and logs may come and go beside these.
_MODEL_FILES = (
    "*.safetensors",
    "*.bin",
    "*.pth",
    CONFIG,
    "open_clip_config.json",
    "tokenizer.json",
)


@dataclass(frozen=True)
class ModelFiles:
    place: str  # an absolute path, or a repository on Hugging Face
    revision: str

    @classmethod
    def find(cls, place: str, revision: str = "", marker: str = CONFIG) -> "ModelFiles":
        """With no `revision`: the pinned one, or else the main branch's, which has `marker`."""
        if not Path(place).is_absolute():
            known = revision or REVISIONS.get(place)
            return cls(place, known or cls(place, "main").commit(marker))
        if not Path(place).exists():
            raise ModelError(f"{place}: there is no such model; check the path, or put it back")
        files = [(path.name, fingerprint(path)) for path in _local_files(Path(place))]
        found = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
        if revision and found != revision:
            raise ModelError(
                f"{place}: this model has changed since the checkpoint was trained on it; "
                "put the old files back, or train again"
            )
        return cls(place, found)

    def path(self, name: str) -> Path:
        """A cached file is used as it is, with no network call."""
        if (folder := Path(self.place)).is_absolute():
            if not (folder / name).is_file():
                raise ModelError(f"{folder}: it has no {name}; give a folder saved by transformers")
            return folder / name
        from huggingface_hub import hf_hub_download

        if name == WEIGHTS:
            download([self])
        with loading(self.place):
            return self.downloaded(name) or Path(
                hf_hub_download(self.place, name, revision=self.revision)
            )

    def downloaded(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.place, name, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def commit(self, marker: str = CONFIG) -> str:
        """The one that a branch points to. The hub's cache names each folder by its commit."""
        return self.path(marker).parent.name

    def config(self) -> dict[str, Any]:
        return json.loads(self.path(CONFIG).read_text(encoding="utf-8"))

    def pretrained(self, kind: str, **options: Any) -> Any:
        """As that class of transformers', whose import takes seconds."""
        import transformers

        self.path(WEIGHTS)
        with loading_quietly(self.place):
            model = getattr(transformers, kind).from_pretrained(
                self.path(CONFIG).parent, **{"dtype": "float32"} | options
            )
        return model.eval().requires_grad_(False)


def download(models: Iterable[ModelFiles]) -> None:
    """The weights that aren't here yet, after a note of how large they are together."""
    from huggingface_hub import hf_hub_download

    sizes: dict[ModelFiles, int] = {}
    fetch: Any = partial(hf_hub_download, filename=WEIGHTS)
    for files in dict.fromkeys(files for files in models if not Path(files.place).is_absolute()):
        with loading(files.place):
            if not files.downloaded(WEIGHTS):
                sizes[files] = fetch(files.place, revision=files.revision, dry_run=True).file_size
    if not sizes:
        return
    total, names = sum(sizes.values()), ", ".join(Path(files.place).name for files in sizes)
    notes.info("Downloading %.1f GB from Hugging Face, once: %s.", max(total / 1e9, 0.1), names)
    with progress("Downloading models", total) as advance:
        for files, size in sizes.items():
            with loading(files.place):
                fetch(files.place, revision=files.revision, tqdm_class=_reporting(advance, size))


def _reporting(advance: Advance, size: int) -> Any:
    """In place of the hub's own bars. It may open several for a file, and the furthest counts."""
    from tqdm import tqdm

    done = 0

    class Reporting(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, count: int = 1) -> None:
            nonlocal done
            self.n += count
            advance(gain := max(0, min(self.n, size) - done))
            done += gain

    return Reporting


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Hub clients raise many kinds of error for a wrong name or a missing network."""
    try:
        yield
    except WitcapError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(
            f"{model}: the model can't be loaded ({cause}); check its name and the network"
        ) from error


@contextmanager
def loading_quietly(model: str) -> Iterator[None]:
    """Without transformers' bar and report, whose settings are the whole process's."""
    from transformers.utils import logging

    with loading(model), ExitStack() as stack:
        if logging.is_progress_bar_enabled():
            logging.disable_progress_bar()
            stack.callback(logging.enable_progress_bar)
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity(logging.CRITICAL)
        yield


def portable_name(model: str) -> str:
    """A name that means the same model from any working folder."""
    prefix, marker, rest = model.rpartition("local-dir:")
    return f"{prefix}{marker}{Path(rest).absolute()}" if marker or Path(rest).is_dir() else model


def last_written(model: str) -> list[int]:
    """When a local model's files were. Its revision samples large files, and can miss a change."""
    place = Path(model.rpartition("local-dir:")[2])
    return [path.stat().st_mtime_ns for path in _local_files(place)] if place.is_absolute() else []


def _local_files(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    return sorted(path for pattern in _MODEL_FILES for path in place.glob(pattern))
