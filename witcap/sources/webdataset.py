"""Tar archives of images and their sidecars, in any order."""

import tarfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import ImageRef, Row
from witcap.sources import sidecars
from witcap.sources.choices import Choices
from witcap.sources.listing import HIDDEN, by_kind
from witcap.store.reading import is_hidden, open_bytes

SUFFIXES = (".tar", ".tgz")


def read_webdataset(path: Path, choices: Choices) -> Iterator[Row]:
    """The archive streams past twice: for the names and the text, then for the pixels."""

    def text_size(name: str) -> int:
        return sidecars.MAX_BYTES + 1 if name.lower().endswith(sidecars.SUFFIXES) else 0

    passed: Counter[str] = Counter()
    texts = {}
    for name, data in _members(path, text_size):
        if data is None or is_hidden(name):
            passed["links" if data is None else HIDDEN] += 1
        else:
            texts[name] = data
    paired = sidecars.pair(texts)
    for name, data in _members(path, lambda name: -1 if name in paired else 0):
        if data is not None and name in paired:
            image = ImageRef(f"{path.name}/{name}", str(Path(f"{path}/{name}").absolute()), data)
            own = {f"{path}/{sidecar}": texts[sidecar] for sidecar in paired[name]}
            yield from sidecars.figures(image, own, passed)
    used = {*paired, *(name for own in paired.values() for name in own)}
    choices.left_out(path, passed + by_kind(name for name in texts if name not in used))


def _members(path: Path, size: Callable[[str], int]) -> Iterator[tuple[str, bytes | None]]:
    """Each with as many of its bytes as `size` asks for, or with None if it is a link."""
    try:
        with open_bytes(path) as file, tarfile.open(fileobj=file, mode="r|*") as archive:
            for member in archive:
                if member.isfile() and (content := archive.extractfile(member)):
                    yield member.name, content.read(size(member.name))
                elif not member.isdir():
                    yield member.name, None
    except tarfile.TarError as error:
        raise WitcapError(f"{path}: the archive is cut off or damaged; write it again") from error
