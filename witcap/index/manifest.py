"""An index's manifest: it names the build in use, and lets damage be found."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from witcap.errors import WitcapError
from witcap.store import upgrade
from witcap.store.caches import STARTER
from witcap.store.checkpoint import CONFIG, EMBEDDER, TENSORS, Checkpoint
from witcap.store.files import fingerprint, replacing

FORMAT_VERSION = 2
DEFAULT_MEMORY = 8 * 10**9
MANIFEST = "manifest.json"
VECTORS = "captions.faiss"
IMAGE_VECTORS = "images.faiss"
DATABASE = "index.db"
BUILD_PATTERN = "build-" + "[0-9a-f]" * 12
_BUILD_ANOTHER = "witcap index build SOURCE --index NEW_FOLDER"
_FILES = (VECTORS, IMAGE_VECTORS, DATABASE, f"{EMBEDDER}/{CONFIG}", f"{EMBEDDER}/{TENSORS}")


@dataclass(frozen=True)
class Manifest:
    build: str  # the subfolder
    captions: int
    images: int
    backbone: str
    embedder_digest: str
    shipped_embedder: str  # its name, if it was the shipped one of its day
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
            raise WitcapError(
                f"{folder}: there is no index here; run `witcap index build --index {folder}`"
            )
        try:
            values = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if (version := values["format_version"]) > FORMAT_VERSION:
                raise WitcapError(
                    f"{folder}: a newer witcap wrote this index (format {version}); upgrade, "
                    f"or build another with `{_BUILD_ANOTHER}`"
                )
            return cls(**upgrade.manifest(values))
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(folder, f"{MANIFEST} can't be read") from error

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as partial:
            partial.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    @property
    def contents(self) -> str:
        """Equal for two builds of the same captions, even if their vectors were rounded apart."""
        return f"{self.embedder_digest[:16]}/{self.index_type}/{self.fingerprints[DATABASE]}"

    def require_embedder(self, folder: Path, name: str | Path | None) -> None:
        """A shipped name also stands for the weights that had that name when this was built."""
        if not name or name == self.shipped_embedder:
            return
        if Checkpoint.find(name, "embedder").digest() != self.embedder_digest:
            raise WitcapError(
                f"{folder}: another embedder than {name} built this index; leave out --embedder, "
                f"or build another with `{_BUILD_ANOTHER} --embedder {name}`"
            )


def is_index(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def default_folder(given: str | Path | None = None) -> Path:
    return Path(given or os.environ.get("WITCAP_INDEX") or "index")


def chosen_folder(given: str | Path | None = None) -> Path | None:
    """The index that the user means, or None if they have none and get the starter."""
    folder = default_folder(given)
    return folder if given or os.environ.get("WITCAP_INDEX") or is_index(folder) else None


def damaged(folder: Path, cause: str) -> WitcapError:
    way_out = f"restore a copy, or build it again: `witcap index build SOURCE --index {folder}`"
    if folder == STARTER.folder():
        way_out = "run `witcap cache clear starter-index`"
    return WitcapError(f"{folder}: the index is damaged ({cause}); {way_out}")


def no_images(folder: Path) -> WitcapError:
    return WitcapError(
        f"{folder}: there is no index of images; name files or folders to search, or run "
        "`witcap index build PICTURES --images --index DIR` and search with `--index DIR`"
    )


def fingerprints(build: Path) -> dict[str, str]:
    found = {}
    for name in _FILES:
        with suppress(FileNotFoundError):
            found[name] = fingerprint(build / name)
    return found
