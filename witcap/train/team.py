"""Data-parallel training: the processes that torchrun or `accelerate launch` started."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

from witcap.progress import notes, show_with, silent

T = TypeVar("T")

# The others wait while the first process downloads and encodes every image.
_PATIENCE = timedelta(days=7)


def is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Join the launcher's other processes, if there are any. Only the first one reports."""
    if not is_launched():
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    if not leads():
        notes.setLevel(logging.ERROR)
        show_with(silent)
    _use_cores(1 if leads() else _local_size())  # the others wait while it encodes the images
    try:
        yield
    finally:
        distributed.destroy_process_group()


def share_cores() -> None:
    if _is_joined():
        _use_cores(_local_size())


def size() -> int:
    return distributed.get_world_size() if _is_joined() else 1


def rank() -> int:
    return distributed.get_rank() if _is_joined() else 0


def leads() -> bool:
    return rank() == 0


def meet() -> None:
    if _is_joined():
        distributed.barrier()


def leaders(value: T) -> T:
    """The first process's `value`, in every process."""
    values = [value]
    if _is_joined():
        distributed.broadcast_object_list(values)
    return values[0]


def copy_leaders_weights(model: nn.Module) -> None:
    if _is_joined():
        for tensor in model.state_dict().values():
            distributed.broadcast(tensor, 0)


def average(loss: Tensor, parameters: Sequence[Tensor]) -> float:
    """Replace each gradient with the processes' mean, and give their mean loss."""
    if not _is_joined():
        return loss.item()
    gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    flat = torch.cat([loss.detach().float().flatten(), *(g.flatten() for g in gradients)])
    distributed.all_reduce(flat)
    mean_loss, *means = flat.div_(size()).split([1, *(p.numel() for p in parameters)])
    for parameter, mean in zip(parameters, means, strict=True):
        parameter.grad = mean.view_as(parameter)
    return mean_loss.item()


def _is_joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def _local_size() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", size()))


def _use_cores(sharers: int) -> None:
    """torchrun sets `$OMP_NUM_THREADS` to 1 unless its user has set it. Other values stand."""
    if os.environ.get("OMP_NUM_THREADS") == "1" and "TORCHELASTIC_RUN_ID" in os.environ:
        cores = torch.cpu.get_capabilities().get("num_physical_cores") or os.cpu_count() or 1
        if hasattr(os, "sched_getaffinity"):
            cores = min(cores, len(os.sched_getaffinity(0)))
        torch.set_num_threads(max(1, cores // sharers))
