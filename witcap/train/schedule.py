"""How long and how fast a run trains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    decays: bool = True  # a short warm-up, then linearly down to zero
    averages: bool = False  # at the end, try the mean of the best and the last weights
    seed: int = 0
    minutes: float | None = None  # stop early, as if killed, once this long has passed
