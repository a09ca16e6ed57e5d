"""Vectors waiting on disk to be indexed, so that memory holds little but the index."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_CHUNK = 20_000


@dataclass(frozen=True)
class Spool:
    path: Path
    width: int

    def __len__(self) -> int:
        return self.path.stat().st_size // (2 * self.width) if self.path.exists() else 0

    def append(self, vectors: np.ndarray) -> None:
        with self.path.open("ab") as file:
            file.write(vectors.astype(np.float16).tobytes())

    def chunks(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self), _CHUNK):
            yield self._read(start, _CHUNK)

    def sample(self, count: int) -> np.ndarray:
        """Up to `count` of them, the same ones each time."""
        chosen = np.random.default_rng(0).choice(len(self), min(count, len(self)), replace=False)
        rows = np.empty((len(chosen), self.width), np.float32)
        for place, number in enumerate(np.sort(chosen).tolist()):
            rows[place] = self._read(number, 1)
        return rows

    def _read(self, start: int, count: int) -> np.ndarray:
        values = np.fromfile(
            self.path, np.float16, count * self.width, offset=2 * self.width * start
        )
        return values.reshape(-1, self.width).astype(np.float32)
