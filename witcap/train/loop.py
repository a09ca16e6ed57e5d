"""The training loop of every model: it validates, keeps the best checkpoint and resumes."""

import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from witcap.errors import WitcapError
from witcap.frozen.precision import wide_range_precision
from witcap.progress import batched, notes, progress
from witcap.store.checkpoint import CONFIG, EMBEDDER, TENSORS, Checkpoint
from witcap.store.files import own_folder
from witcap.train import resume, team
from witcap.train.resume import RESUME
from witcap.train.schedule import Schedule

Batch = TypeVar("Batch")

SAVE_SECONDS = 120
_WARM_UP = 0.04
_MAX_GRADIENT_NORM = 2.0
_DIVERGED = "training diverged; start again in a new folder with a lower --learning-rate"


class Task(ABC, Generic[Batch]):
    metric: str  # what `validate` measures

    def __init__(self, model: nn.Module, train: Sequence[Any], val: Any, schedule: Schedule):
        self.model, self.train, self.val, self.schedule = model, train, val, schedule

    def chance(self, epoch: int) -> random.Random:
        return random.Random(f"{self.schedule.seed}/{epoch}")

    def batches(self, epoch: int) -> Sequence[Any]:
        """The same batches whenever it is asked for the same epoch."""
        shuffled = self.chance(epoch).sample(self.train, len(self.train))
        return list(batched(shuffled, self.schedule.batch_size))

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def validate(self) -> float:
        """Higher is better."""


@contextmanager
def output_folder(folder: Path) -> Iterator[None]:
    """Claim a folder for training. A checkpoint that no run of ours left there is kept safe."""
    if not team.leads():
        team.meet()  # in `fit`, once the leader has downloaded the images and cached the features
        yield
        return
    with own_folder(folder, (CONFIG, TENSORS, RESUME, EMBEDDER)):
        if not (folder / RESUME).exists() and any((folder / n).exists() for n in (CONFIG, TENSORS)):
            raise WitcapError(f"{folder}: it already holds a model; give a new or empty folder")
        yield


def fit(
    task: Task[Batch], checkpoint: Checkpoint, half: bool = True, embedder: Checkpoint | None = None
) -> Checkpoint:
    """Train until the schedule ends. The folder always holds the best model so far.

    With several processes, each step averages one batch from each, and the first one writes.
    A ranker's `embedder` is copied beside it, once the folder is known to be this run's.
    """
    model, schedule, folder = task.model, task.schedule, checkpoint.folder
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, weight_decay=schedule.weight_decay, fused=True)
    position = resume.start(model, optimizer, schedule, checkpoint)
    if embedder:
        embedder.copy_to(folder / EMBEDDER)

    def validate(**facts: int) -> float:
        model.eval()
        with torch.no_grad():
            score = task.validate()
        if not math.isfinite(score):
            raise WitcapError(_DIVERGED)
        if score > position.best:
            # A run that pauses partway through an epoch counts that epoch, as its log does.
            position.best, position.best_epoch = score, position.epoch + bool(position.step)
            result = {"best_epoch": position.best_epoch, f"val {task.metric}": round(score, 4)}
            training = checkpoint.training | {"schedule": asdict(schedule)} | result | facts
            replace(checkpoint, training=training).write(model.state_dict(), half)
        return score

    def is_late() -> bool:
        return schedule.minutes is not None and team.leaders(
            time.monotonic() - started > 60 * schedule.minutes
        )

    if position.epoch == position.step == 0 and team.leads():
        notes.info("Before training: val %s %.4f", task.metric, validate())
    started = saved = time.monotonic()
    while position.epoch < schedule.epochs and not is_late():
        batches, losses, number = task.batches(position.epoch), [], position.epoch + 1
        model.train()
        with progress(f"Epoch {number} of {schedule.epochs}", len(batches)) as advance:
            advance(position.step)
            while position.step < len(batches):
                own = (position.step + team.rank()) % len(batches)
                taken = min(team.size(), len(batches) - position.step)
                done = (position.epoch + (position.step + taken) / len(batches)) / schedule.epochs
                # Seeding each step makes a resumed run equal to an unbroken one.
                torch.manual_seed(hash((schedule.seed, position.epoch, own)))
                losses.append(_step(task, batches[own], optimizer, _learning_rate(schedule, done)))
                position.step += taken
                advance(taken)
                if is_late():
                    break
                if time.monotonic() - saved > SAVE_SECONDS and team.leads():
                    resume.save(folder, model, optimizer, position)
                    saved = time.monotonic()
        if position.step == len(batches):
            position.epoch, position.step = number, 0
        if team.leads():
            loss = sum(losses) / max(len(losses), 1)
            notes.info("Epoch %d: loss %.4f, val %s %.4f", number, loss, task.metric, validate())
            resume.save(folder, model, optimizer, position)
    is_done = position.epoch == schedule.epochs > position.averaged_at
    if schedule.averages and is_done and position.best_epoch < position.epoch and team.leads():
        last = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        best = load_file(folder / TENSORS)
        for name, parameter in model.named_parameters():
            parameter.data.lerp_(best[name].to(parameter), 0.5)
        score = validate(averaged_with_epoch=position.best_epoch)
        notes.info("The mean of the best and the last weights: val %s %.4f", task.metric, score)
        model.load_state_dict(last)
        position.averaged_at = position.epoch
        resume.save(folder, model, optimizer, position)
    return team.leaders(Checkpoint.read(folder) if team.leads() else checkpoint)


def _step(task: Task[Batch], batch: Batch, optimizer: torch.optim.Optimizer, rate: float) -> float:
    (group,) = optimizer.param_groups
    group["lr"] = rate
    device = group["params"][0].device
    is_mixed = device.type == "cuda" and wide_range_precision(device) == "bfloat16"
    with torch.autocast("cuda", torch.bfloat16, enabled=is_mixed):
        loss = task.loss(batch)
    optimizer.zero_grad()
    loss.backward()
    if not math.isfinite(mean_loss := team.average(loss, group["params"])):
        raise WitcapError(_DIVERGED)
    nn.utils.clip_grad_norm_(group["params"], _MAX_GRADIENT_NORM)
    optimizer.step()
    return mean_loss


def _learning_rate(schedule: Schedule, done: float) -> float:
    share = min(done / _WARM_UP, (1.02 - done) / (1.02 - _WARM_UP)) if schedule.decays else 1.0
    return schedule.learning_rate * share
