"""A run's whole state on disk, from which the same command goes on."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from witcap.errors import WitcapError
from witcap.progress import notes
from witcap.store import upgrade
from witcap.store.checkpoint import CONFIG, Checkpoint
from witcap.store.files import replacing
from witcap.train import team
from witcap.train.schedule import Schedule

RESUME = "resume.safetensors"


@dataclass
class Position:
    run: str  # a digest of everything that must stay the same for a run to resume
    epoch: int = 0
    step: int = 0  # batches of this epoch that are done
    best: float = -math.inf
    best_epoch: int = 0
    averaged_at: int = 0  # the last epoch whose weights were tried in a mean with the best


def start(
    model: nn.Module, optimizer: torch.optim.Optimizer, schedule: Schedule, checkpoint: Checkpoint
) -> Position:
    """Resume if the leader has a saved run, and give every process the same weights."""
    folder, facts = checkpoint.folder, _facts(checkpoint, asdict(schedule))
    run, resumes = _digest(facts), (folder / RESUME).exists()
    if team.leads():
        if not resumes:
            save(folder, model, optimizer, Position(run))
        team.meet()
    team.share_cores()
    resumes, leaders_run = team.leaders((resumes, run))
    if run != leaders_run:
        raise WitcapError("the processes read different rows; give each the same files and images")
    position = _position(folder / RESUME) if resumes else Position(run)
    digests = run, _digest(upgrade.run_in_format_2(facts))
    if position.run not in digests and not _continues_format_1(folder, facts):
        raise WitcapError(
            f"{folder}: it holds a run with other data or settings; "
            "repeat that run's command to resume it, or give a new folder"
        )
    if resumes:
        _restore(folder / RESUME, model, optimizer)
        notes.info("Resuming after %d epochs and %d batches.", position.epoch, position.step)
    team.copy_leaders_weights(model)
    return replace(position, run=run)


def save(
    folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer, position: Position
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{number}/{name}": tensor for name, tensor in state.items()}
    # Cloned because a GPU keeps an LSTM's weights in one buffer, which safetensors refuses.
    tensors = {name: tensor.cpu().clone().contiguous() for name, tensor in tensors.items()}
    with replacing(folder / RESUME) as partial:
        metadata = {"position": json.dumps(asdict(position))}
        partial.write_bytes(safetensors.torch.save(tensors, metadata))


def _facts(checkpoint: Checkpoint, schedule: dict[str, Any]) -> dict[str, Any]:
    """More epochs or minutes continue a run; any other change makes it a different one."""
    fixed = {k: v for k, v in schedule.items() if k not in ("epochs", "minutes", "averages")}
    data = checkpoint.training["data"]
    return {
        "kind": checkpoint.kind,
        "settings": checkpoint.settings,
        "data": data,
        "schedule": fixed,
    }


def _digest(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _continues_format_1(folder: Path, facts: dict[str, Any]) -> bool:
    """Its digest covered other facts, but its best model lists them."""
    if not (folder / CONFIG).exists():
        return False
    best = Checkpoint.read(folder)
    return upgrade.is_same_run(_facts(best, best.training["schedule"]), facts, best.format_version)


def _position(path: Path) -> Position:
    try:
        with safe_open(path, "pt") as file:
            return Position(**json.loads(file.metadata()["position"]))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise WitcapError(f"{path}: it is damaged; train into a new folder") from error


def _restore(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    weights, states = {}, dict[int, dict[str, Any]]()
    for name, tensor in safetensors.torch.load_file(path).items():
        owner, _, rest = name.partition("/")
        if owner == "model":
            weights[rest] = tensor
        else:
            number, _, part = rest.partition("/")
            states.setdefault(int(number), {})[part] = tensor.clone()
    model.load_state_dict(weights)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
