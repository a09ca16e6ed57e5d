"""Captions in their order for an image."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Ranked:
    text: str
    score: float
    line: int
    probability: float | None  # that this is the image's own caption; None if it can't be told


@dataclass(frozen=True)
class Ranking:
    image: str
    ranking: list[Ranked]
    fits: bool | None  # whether any candidate does
    none_of_these: float | None = None  # the chance that the image's own caption isn't among them

    def cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for number, line in enumerate(self.ranking, 1):
            cells[f"match_{number}"] = line.text
            cells[f"score_{number}"] = line.score
            cells[f"probability_{number}"] = line.probability
        return cells | {"fits": self.fits}
