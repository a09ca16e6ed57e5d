"""A safetensors file from which only what is in use stays in memory."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from safetensors import safe_open
from torch import Tensor


class TensorFile(Mapping[str, Tensor]):
    """Each tensor is mapped by itself, and is let go with its last use.

    One map of the whole file would keep every page that was ever read: a matrix beside its
    converted copy, and in time all of a token table.
    """

    def __init__(self, path: Path, rename: Callable[[str], str] = str) -> None:
        self._path = path
        with safe_open(path, "pt") as file:
            self._names = {rename(name): name for name in file.keys()}  # noqa: SIM118
            self.shapes = {own: file.get_slice(n).get_shape() for own, n in self._names.items()}

    def __getitem__(self, name: str) -> Tensor:
        with safe_open(self._path, "pt") as file:
            return file.get_tensor(self._names[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
