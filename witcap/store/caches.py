"""What witcap keeps on disk between runs, and how much of it."""

import math
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from witcap.errors import WitcapError
from witcap.store.files import cache_folder

_VARIABLE, _GIGABYTES = "WITCAP_CACHE_GB", "2"
# A full cache is cut to this share of the limit, so that it isn't cut again at every write.
TRIMMED_SHARE = 0.9

# By folder: its size when it was last counted, and what this process has added since.
_sizes: dict[Path, int] = {}
_counting = threading.Lock()


def limit() -> int:
    """In bytes, for each cache."""
    given = os.environ.get(_VARIABLE) or _GIGABYTES
    with suppress(ValueError):
        if 0 < float(given) < math.inf:
            return round(float(given) * 1e9)
    raise WitcapError(f"${_VARIABLE} is {given}; give a number of gigabytes above 0")


@dataclass(frozen=True)
class Cache:
    name: str
    holds: str
    folder: Callable[[], Path]
    pattern: str = "**/*"
    is_bounded: bool = True  # otherwise the user asked for it, and it would be slow to get again
    spared_days: int = 0  # a file that was used so lately stays, whatever the limit

    def files(self) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self.folder().glob(self.pattern):
            with suppress(FileNotFoundError):  # another witcap is trimming it
                if path.is_file() and path.suffix != ".lock" and path.name != ".lock":
                    yield path, path.stat()

    def size(self) -> int:
        return sum(status.st_size for _, status in self.files())

    def used(self, path: Path) -> Path:
        """Put it last in the order of dropping."""
        with suppress(OSError):
            os.utime(path)
        return path

    def added(self, path: Path, size: int) -> None:
        """Drop the oldest other files if that one has filled the cache."""
        with _counting:
            folder = self.folder()
            _sizes[folder] = _sizes[folder] + size if folder in _sizes else self.size()
            if _sizes[folder] <= limit() or is_pinned():
                return
            files = sorted(self.files(), key=lambda file: file[1].st_mtime_ns)
            _sizes[folder] = sum(status.st_size for _, status in files)
            for old, status in files:
                hours = (time.time() - status.st_mtime) / 3600
                is_in_use = old == path or (old.suffix == ".part" and hours < 1)
                is_spared = self.spared_days and hours < 24 * self.spared_days
                if _sizes[folder] > TRIMMED_SHARE * limit() and not (is_in_use or is_spared):
                    with suppress(OSError):
                        old.unlink()
                    _sizes[folder] -= status.st_size

    def clear(self) -> int:
        """The bytes freed."""
        files = list(self.files())
        for path, _ in files:
            path.unlink(missing_ok=True)
        return sum(status.st_size for _, status in files)


def _beside_the_models() -> Path:
    """They follow from Hugging Face's downloads, so every `$WITCAP_HOME` shares them."""
    from huggingface_hub import constants

    with suppress(OSError):
        (folder := Path(constants.HF_ASSETS_CACHE, "witcap")).mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return cache_folder("weights")


def _in_home(name: str) -> Callable[[], Path]:
    return partial(cache_folder, name)


FEATURES = Cache("features", "what models made of images and texts", cache_folder, "features-*.db*")
FETCHED = Cache("fetched", "images fetched as they were needed", _in_home("fetched"))
ARTICLES = Cache("articles", "pages and the wikis' answers", _in_home("articles"))
CONVERTED = Cache(
    "weights", "pretrained models, converted for this CPU", _beside_the_models, spared_days=30
)
IMAGES = Cache("images", "images from `data download`", _in_home("images"), is_bounded=False)
WIT = Cache("wit", "WIT's own files", _in_home("wit"), is_bounded=False)
STARTER = Cache(
    "starter-index",
    "with whatever you added to it",
    lambda: cache_folder() / "starter-index",
    is_bounded=False,
)
CACHES = (FEATURES, FETCHED, ARTICLES, CONVERTED, IMAGES, WIT, STARTER)


@contextmanager
def pinned() -> Iterator[None]:
    """A block, or a decorated function, during which no witcap drops anything. It is for work that
    reads back what it has stored, or resumes from it."""
    from filelock import FileLock

    path = cache_folder("pins") / f"{uuid.uuid4().hex}.lock"
    try:
        with FileLock(path):
            yield
    finally:
        with suppress(OSError):
            path.unlink()


def is_pinned() -> bool:
    from filelock import FileLock, Timeout

    for path in cache_folder("pins").iterdir():
        try:
            with FileLock(path, blocking=False), suppress(OSError):
                path.unlink()  # its process was killed
        except Timeout:
            return True
    return False
