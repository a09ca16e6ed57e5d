"""An index's manifest: it names the build in use, and lets damage be found."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from witcap.checkpoint import CONFIG, TENSORS
from witcap.errors import WitcapError
from witcap.storage import cache_folder, replacing

FORMAT_VERSION = 1
DEFAULT_MEMORY = 8 * 10**9
MANIFEST = "manifest.json"
VECTORS = "captions.faiss"
IMAGE_VECTORS = "images.faiss"
DATABASE = "index.db"
EMBEDDER = "embedder"
BUILD_PATTERN = "build-" + "[0-9a-f]" * 12
_FILES = (VECTORS, IMAGE_VECTORS, DATABASE, f"{EMBEDDER}/{CONFIG}", f"{EMBEDDER}/{TENSORS}")
# Small files are hashed whole. Large ones are sampled, so that opening an index stays quick.
_BLOCKS, _BLOCK_BYTES = 64, 1 << 16


@dataclass(frozen=True)
class Manifest:
    build: str  # the subfolder
    captions: int
    images: int
    backbone: str
    embedder_digest: str
    index_type: str
    probes: int | None  # None for exact search
    recall: float  # of the 10 nearest, against exact search
    sources: list[str]
    fingerprints: dict[str, str]
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """The manifest of an index whose files are as its build left them."""
        manifest = cls._parse(folder)
        while (found := fingerprints(folder / manifest.build)) != manifest.fingerprints:
            if (latest := cls._parse(folder)) == manifest:
                name = next(n for n in _FILES if found.get(n) != manifest.fingerprints.get(n))
                raise damaged(folder, f"{name} is missing, changed or from another build")
            manifest = latest  # a build finished meanwhile
        return manifest

    @classmethod
    def _parse(cls, folder: Path) -> "Manifest":
        if not is_index(folder):
            raise WitcapError(f"{folder}: there is no index here; run `{build_command(folder)}`")
        try:
            values = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if (version := values["format_version"]) > FORMAT_VERSION:
                raise WitcapError(
                    f"{folder}: a newer witcap wrote this index (format {version}); upgrade, "
                    f"or replace it with `{build_command(folder)}`"
                )
            return cls(**values)
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(folder, f"{MANIFEST} can't be read") from error

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as partial:
            partial.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    def require_embedder(self, folder: Path, name: str | Path, digest: str) -> None:
        if digest != self.embedder_digest:
            raise WitcapError(
                f"{folder}: another embedder than {name} built this index; leave out --embedder, "
                f"or run `{build_command(folder)} --embedder {name}`"
            )


def is_index(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def default_folder(given: str | Path | None = None) -> Path:
    return Path(given or os.environ.get("WITCAP_INDEX") or "index")


def chosen_folder(given: str | Path | None = None) -> Path | None:
    """The index that the user means, or None if they have none and get the starter."""
    folder = default_folder(given)
    return folder if given or os.environ.get("WITCAP_INDEX") or is_index(folder) else None


def starter_folder() -> Path:
    return cache_folder() / "starter-index"


def build_command(folder: Path) -> str:
    return f"witcap index build --index {folder}"


def damaged(folder: Path, cause: str) -> WitcapError:
    return WitcapError(f"{folder}: the index is damaged ({cause}); run `{build_command(folder)}`")


def no_images(folder: Path) -> WitcapError:
    return WitcapError(
        f"{folder}: there is no index of images; name files or folders to search, or run "
        "`witcap index build SOURCE --images`"
    )


def fingerprints(build: Path) -> dict[str, str]:
    found = {}
    for name in _FILES:
        try:
            with (build / name).open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                digest = hashlib.sha256()
                for offset in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
                    file.seek(offset)
                    digest.update(file.read(_BLOCK_BYTES))
                found[name] = f"{size}:{digest.hexdigest()[:16]}"
        except FileNotFoundError:
            continue
    return found
