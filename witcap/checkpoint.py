"""Checkpoint folders: `config.json` and `model.safetensors`. Nothing is ever unpickled."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witcap.errors import WitcapError
from witcap.storage import flush_to_disk, replacing

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT_VERSION = 1
CONFIG = "config.json"
TENSORS = "model.safetensors"
SHIPPED = Path(__file__).parent / "weights"
SHIPPED_EMBEDDER = "heads"


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    kind: str  # embedder, generator, reranker or matcher
    settings: dict[str, Any]  # everything needed to rebuild the model
    training: dict[str, Any]  # the command, data and validation score, for people to read

    @classmethod
    def find(cls, name: str | Path, kind: str) -> "Checkpoint":
        """Read a shipped checkpoint by name, or a folder that `witcap train` wrote."""
        shipped = [path.parent.name for path in sorted(SHIPPED.glob(f"*/{CONFIG}"))]
        folder = SHIPPED / name if name in shipped else Path(name)
        if not (folder / CONFIG).is_file():
            choices = [other for other in shipped if cls.read(SHIPPED / other).kind == kind]
            raise WitcapError(
                f"{name}: there is no such {kind}; give a folder that `witcap train` wrote, "
                f"or one of: {', '.join(choices)}"
            )
        checkpoint = cls.read(folder)
        if checkpoint.kind != kind:
            raise WitcapError(f"{name}: its kind is {checkpoint.kind}; this needs kind {kind}")
        return checkpoint

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        try:
            config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
            if (version := config["format_version"]) > FORMAT_VERSION:
                raise WitcapError(f"{folder}: a newer witcap wrote it (format {version}); upgrade")
            return cls(folder, config["kind"], config["settings"], config["training"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise _damaged(folder) from error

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

    def load_into(self, model: "nn.Module") -> None:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            model.load_state_dict(load_file(self.folder / TENSORS))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise _damaged(self.folder) from error
        model.eval()

    def digest(self) -> str:
        """Equal for two checkpoints exactly when they compute the same thing."""
        try:
            tensors = (self.folder / TENSORS).read_bytes()
        except OSError as error:
            raise _damaged(self.folder) from error
        return hashlib.sha256(
            json.dumps(self.settings, sort_keys=True).encode() + tensors
        ).hexdigest()

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name in (TENSORS, CONFIG):
            flush_to_disk(shutil.copyfile(self.folder / name, folder / name))


def _damaged(folder: Path) -> WitcapError:
    return WitcapError(f"{folder}: the checkpoint is damaged; copy it again or run `witcap train`")
