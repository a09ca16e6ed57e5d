"""The files under a folder."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from witcap.store.reading import is_hidden

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".avif"),
    *(".heic", ".heif", ".jp2"),
)
HIDDEN = "hidden or system files"


@dataclass(frozen=True)
class Listing:
    files: list[Path]
    passed_over: Counter[str]


def is_file(path: str | Path) -> bool:
    """`Path.is_file` raises for a name that is too long, or that lies in a closed folder."""
    return os.path.isfile(path)  # noqa: PTH113


def list_folder(folder: Path, depth: int | None = None) -> Listing:
    """Links are followed, and each folder is entered once."""
    files, seen = [], set()
    passed: Counter[str] = Counter()

    def count_unreadable(error: OSError) -> None:
        passed[f"the unreadable folder {error.filename}"] += 1

    linked = [folder]
    for root in linked:  # a folder goes under its own name before any link's
        for name, folders, names in os.walk(root, onerror=count_unreadable):
            here = Path(name)
            if (real := here.resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            passed[HIDDEN] += sum(map(is_hidden, (*folders, *names)))
            is_deepest = depth is not None and len(here.relative_to(folder).parts) >= depth
            folders[:] = [] if is_deepest else sorted(f for f in folders if not is_hidden(f))
            linked += [here / f for f in folders if (here / f).is_symlink()]
            paths = [here / file for file in names if not is_hidden(file)]
            files += (found := [path for path in paths if is_file(path)])
            passed["broken links or pipes"] += len(paths) - len(found)
    return Listing(sorted(files), passed)


def by_kind(names: Iterable[str | Path]) -> Counter[str]:
    """For a note on files that weren't read."""
    return Counter(f"{PurePath(name).suffix.lower() or 'other'} files" for name in names)
