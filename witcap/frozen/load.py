"""Finding a frozen model, with its preprocessing, by its name or a checkpoint's description."""

from collections import deque
from collections.abc import Callable, Hashable, MutableMapping
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import torch

from witcap.frozen.bert import Bert
from witcap.frozen.description import FrozenModel
from witcap.frozen.encoder import Backbone, Encoder, ImageEncoder
from witcap.frozen.entailment import Entailment
from witcap.frozen.hub import portable_name
from witcap.frozen.open_clip_backbone import OpenClipBackbone
from witcap.frozen.siglip import SiglipBackbone
from witcap.frozen.t5 import FrozenT5
from witcap.frozen.timm_encoder import TimmEncoder
from witcap.frozen.vlm import Vlm

T = TypeVar("T")
Found = TypeVar("Found", bound=Encoder)

# The index, the generators, the rankers and the checkers share one copy of each model in memory.
_loaded: MutableMapping[Hashable, Any] = WeakValueDictionary()
# Only the latest outlive their users.
_latest: deque[object] = deque(maxlen=8)


def find_backbone(model: FrozenModel | str, device: torch.device, precision: str = "") -> Backbone:
    model = _described(model)
    is_open_clip = model.name.startswith(("open_clip:", "hf-hub:", "local-dir:"))
    return _shared((OpenClipBackbone if is_open_clip else SiglipBackbone)(model, device, precision))


def find_image_encoder(model: FrozenModel | str, device: torch.device) -> ImageEncoder:
    """`timm:MODEL` or a bare timm name, or anything that names a backbone."""
    name = model if isinstance(model, str) else model.name
    if name.startswith(("timm:", "timm/")) or not any(mark in name for mark in ":/\\"):
        return _shared(TimmEncoder(_described(model), device))
    return find_backbone(model, device)


def find_bert(model: FrozenModel | str, device: torch.device, layers: int | None = None) -> Bert:
    return _shared(Bert(_described(model), device, layers))


def find_entailment(model: FrozenModel | str, device: torch.device) -> Entailment:
    return _shared(Entailment(_described(model), device))


def find_t5(model: FrozenModel | str, device: torch.device) -> FrozenT5:
    return _shared(FrozenT5(_described(model), device))


def find_vlm(model: FrozenModel | str, device: torch.device) -> Vlm:
    return _shared(Vlm(_described(model), device))


def _described(model: FrozenModel | str) -> FrozenModel:
    """A name that has a revision is settled, whatever folders lie in the working one."""
    model = FrozenModel(model) if isinstance(model, str) else model
    return model if model.revision else replace(model, name=portable_name(model.name))


def _shared(encoder: Found) -> Found:
    return shared((encoder.key, encoder.device), lambda: encoder)


def shared(key: Hashable, load: Callable[[], T]) -> T:
    """The model that is in memory under `key`, which `load` gives if there is none."""
    found = _loaded.get(key) or _loaded.setdefault(key, load())
    if found not in _latest:
        _latest.append(found)
    return found
