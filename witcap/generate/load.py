"""Building a generator from its settings, and loading one by its name or checkpoint."""

from collections.abc import Callable
from pathlib import Path

import torch

from witcap.frozen.catalogue import VLM
from witcap.frozen.load import find_vlm
from witcap.generate.base import BaseGenerator
from witcap.generate.lstm.generator import LstmGenerator
from witcap.generate.published.generator import PublishedGenerator
from witcap.generate.settings import GeneratorSettings, parse_generator
from witcap.generate.t5.generator import T5Generator
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.vlm.local import LocalModel
from witcap.generate.vlm.names import SMALL, check_name
from witcap.store.checkpoint import Checkpoint

_ARCHITECTURES: dict[str, Callable[..., BaseGenerator]] = {
    "lstm": LstmGenerator,
    "t5": T5Generator,
    "published": PublishedGenerator,
}


def build_generator(name: str, settings: GeneratorSettings, device: torch.device) -> BaseGenerator:
    return _ARCHITECTURES[settings.architecture](name, settings, device)


def load_generator(source: str | Path | Checkpoint, device: torch.device) -> BaseGenerator:
    checkpoint = source if isinstance(source, Checkpoint) else Checkpoint.find(source, "generator")
    generator = build_generator(checkpoint.name, checkpoint.parsed(parse_generator), device)
    checkpoint.load_into(generator.model)
    generator.freeze(checkpoint)
    return generator


def load_chat(name: str, device: torch.device) -> ChatGenerator:
    """A local model's weights wait until they are needed."""
    check_name(name)
    kind, _, model = name.partition(":")
    if kind == "api":
        from witcap.generate.vlm.server import ServerModel

        return ChatGenerator(name, ServerModel(model))
    place = str(Path(model).expanduser()) if model.startswith("~") else model or VLM
    return ChatGenerator(name, LocalModel(find_vlm(place, device)), is_small=name == SMALL)
