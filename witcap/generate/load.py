"""Building a generator from its settings, and loading one from its checkpoint."""

from collections.abc import Callable
from pathlib import Path

import torch

from witcap.generate.base import BaseGenerator
from witcap.generate.lstm.generator import LstmGenerator
from witcap.generate.published.generator import PublishedGenerator
from witcap.generate.settings import GeneratorSettings, parse_generator
from witcap.generate.t5.generator import T5Generator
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
    return generator
