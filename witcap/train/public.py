"""Training a generator from Python."""

from dataclasses import replace
from pathlib import Path

from witcap.frozen.devices import find_device
from witcap.sources.read import Sources
from witcap.store.checkpoint import Checkpoint
from witcap.train import generator, presets
from witcap.train.data import TrainingData
from witcap.train.warm_start import in_its_shape


def train_generator(
    rows: Sources | str | Path,
    output: str | Path,
    *,
    start_from: str | Path | None = None,
    preset: str | None = None,
    val: Sources | str | Path | None = None,
    epochs: int | None = None,
    device: str = "auto",
) -> Path:
    """As `witcap train generator`. It gives the folder, for `Captioner(generators=[…])`."""
    start = Checkpoint.find(start_from, "generator") if start_from else None
    settings, schedule = presets.generator(preset, start)
    data = TrainingData(_sources(rows, "train"), _sources(val, "val") if val else None)
    return generator.train_generator(
        data,
        in_its_shape(settings, start) if start else settings,
        schedule if epochs is None else replace(schedule, epochs=epochs),
        Path(output),
        find_device(device),
        start=start,
    ).folder.absolute()


def _sources(rows: Sources | str | Path, split: str) -> Sources:
    return rows if isinstance(rows, Sources) else Sources([rows], split=split)
