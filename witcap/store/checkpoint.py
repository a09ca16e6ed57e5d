"""Checkpoint folders: `config.json` and `model.safetensors`. Nothing is ever unpickled."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from witcap.errors import WitcapError
from witcap.progress import notes
from witcap.store import upgrade
from witcap.store.files import replacing
from witcap.text import rules

if TYPE_CHECKING:
    from torch import Tensor, nn

T = TypeVar("T")

FORMAT_VERSION = 3
CONFIG = "config.json"
TENSORS = "model.safetensors"
EMBEDDER = "embedder"  # the subfolder in which a ranker or an index keeps a copy of its own
SHIPPED = Path(__file__).parents[1] / "weights"
SHIPPED_EMBEDDER, SHIPPED_CHECKER, SHIPPED_CRITIC = "heads", "checker", "critic"
# The first is the one whose own order `--without rerank` gives.
SHIPPED_GENERATORS = ("lstm", "t5")


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    kind: str  # embedder, generator, reranker, matcher, checker or critic
    settings: dict[str, Any]  # everything needed to rebuild the model
    training: dict[str, Any]  # the command, data and validation score, for people to read
    format_version: int = FORMAT_VERSION  # of the files; `settings` are always in today's

    @classmethod
    def find(cls, name: str | Path, kind: str) -> "Checkpoint":
        """A bare shipped name, or else a folder that `witcap train` wrote: `./t5` is a folder."""
        shipped = _shipped_names()
        folder = SHIPPED / name if name in shipped else Path(name)
        if name in shipped and (Path(name) / CONFIG).is_file():
            _note_shadowed(Path(name).resolve(), folder.resolve())
        if not (folder / CONFIG).is_file():
            choices = [other for other in shipped if cls.shipped(other).kind == kind]
            raise WitcapError(
                f"{name}: there is no such {kind}; give a folder that `witcap train` wrote, "
                f"or one of: {', '.join(choices)}"
            )
        checkpoint = cls.read(folder)
        if checkpoint.kind != kind:
            raise WitcapError(f"{name}: its kind is {checkpoint.kind}; this needs kind {kind}")
        return checkpoint

    @classmethod
    def shipped(cls, name: str) -> "Checkpoint":
        return cls.read(SHIPPED / name)

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        try:
            config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
            if (version := config["format_version"]) > FORMAT_VERSION:
                raise WitcapError(f"{folder}: a newer witcap wrote it (format {version}); upgrade")
            settings = upgrade.checkpoint_settings(config["kind"], config["settings"], version)
            if (used := settings["text_rules"]) > rules.CURRENT:
                raise WitcapError(f"{folder}: a newer witcap wrote it (text rules {used}); upgrade")
            return cls(folder, config["kind"], settings, config["training"], version)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise _damaged(folder) from error

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def parsed(self, parse: Callable[[dict[str, Any]], T]) -> T:
        try:
            return parse(self.settings)
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(self.folder) from error

    def write(self, tensors: Mapping[str, "Tensor"], half: bool = True) -> None:
        from safetensors.torch import save

        stored = {
            name: (tensor.half() if half and tensor.is_floating_point() else tensor).contiguous()
            for name, tensor in tensors.items()
        }
        with replacing(self.folder / TENSORS) as partial:
            partial.write_bytes(save(stored))
        config = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "training": self.training,
            "settings": self.settings,
        }
        with replacing(self.folder / CONFIG) as partial:
            partial.write_text(json.dumps(config, indent=1, ensure_ascii=False) + "\n", "utf-8")

    def load_into(
        self,
        model: "nn.Module",
        arranged: Callable[[str, "Tensor"], "Tensor"] = lambda name, tensor: tensor,
    ) -> None:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            tensors = load_file(self.folder / TENSORS)
            model.load_state_dict({name: arranged(name, t) for name, t in tensors.items()})
        except (OSError, SafetensorError, RuntimeError, IndexError) as error:
            raise _damaged(self.folder) from error
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise _damaged(self.folder, " (it holds NaN or infinite weights)")
        model.eval()

    def digest(self) -> str:
        """Equal only for checkpoints that compute the same thing. An upgrade never changes it."""
        try:
            stored = json.loads((self.folder / CONFIG).read_bytes())["settings"]
            digest = hashlib.sha256(json.dumps(stored, sort_keys=True).encode())
            digest.update((self.folder / TENSORS).read_bytes())
        except OSError as error:
            raise _damaged(self.folder) from error
        return upgrade.checkpoint_digest(digest.hexdigest())

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name in (TENSORS, CONFIG):
            with replacing(folder / name, sole=True) as partial:
                shutil.copyfile(self.folder / name, partial)


def _shipped_names() -> list[str]:
    return [path.parent.name for path in sorted(SHIPPED.glob(f"*/{CONFIG}"))]


@cache  # a command looks for each checkpoint more than once
def _note_shadowed(folder: Path, shipped: Path) -> None:
    if folder != shipped:
        notes.warning("Using the shipped %s. For the folder here, give ./%s", *[shipped.name] * 2)


def _damaged(folder: Path, cause: str = "") -> WitcapError:
    return WitcapError(
        f"{folder}: the checkpoint is damaged{cause}; copy it again or run `witcap train`"
    )
