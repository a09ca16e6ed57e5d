"""Where witcap keeps files, and how it writes them so that a kill never leaves half of one."""

import hashlib
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from witcap.errors import WitcapError

# Left by people and file managers; these don't make a folder someone else's.
_HARMLESS = ("README.md", ".gitignore", ".gitkeep", ".DS_Store", "Thumbs.db", ".lock", ".*.part")
_BLOCKS, _BLOCK_BYTES = 64, 1 << 16


def cache_folder(name: str = "") -> Path:
    """A folder under `$WITCAP_HOME`, or under the platform's user cache."""
    from platformdirs import user_cache_path

    return _under_home(user_cache_path("witcap"), name)


def work_folder(name: str) -> Path:
    """The same under the platform's user data, for what a person made and nobody may clear."""
    from platformdirs import user_data_path

    return _under_home(user_data_path("witcap"), name)


def _under_home(default: Path, name: str) -> Path:
    folder = Path(os.environ.get("WITCAP_HOME") or default) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path, sole: bool = False) -> Iterator[Path]:
    """Yield a temporary path that takes `path`'s place if the block succeeds.

    A `sole` writer always gets the same one, and so reuses what a killed run left.
    """
    partial = path.with_name(f".{path.name if sole else uuid.uuid4().hex}.part")
    try:
        yield partial
        flush_to_disk(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def is_same_file(one: str | Path, other: Path) -> bool:
    """However each is spelled or linked. What doesn't exist is no file."""
    try:
        return other.samefile(one)
    except (OSError, ValueError):
        return False


@contextmanager
def sole_writer(target: Path, lock_file: Path) -> Iterator[None]:
    """Refuse a second writer of `target`. The system drops the lock when its process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise WitcapError(f"{target}: another witcap is writing here; wait for it to end") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def own_folder(folder: Path, patterns: Sequence[str]) -> Iterator[None]:
    """Create and lock an output folder, unless it holds files that `patterns` don't describe."""
    if folder.is_file():
        raise WitcapError(f"{folder}: this is a file; give a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    for entry in sorted(folder.iterdir()):
        if not any(entry.match(pattern) for pattern in (*patterns, *_HARMLESS)):
            raise WitcapError(
                f"{folder}: it holds {entry.name}, which witcap didn't write here; "
                "give a new or empty folder"
            )
    with sole_writer(folder, folder / ".lock"):
        for leftover in folder.glob(".*.part"):
            leftover.unlink()
        yield


def fingerprint(path: Path) -> str:
    """A file's size and hash. A large one is sampled, so that checking it stays quick."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        digest = hashlib.sha256()
        for offset in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
            file.seek(offset)
            digest.update(file.read(_BLOCK_BYTES))
    return f"{size}:{digest.hexdigest()[:16]}"
