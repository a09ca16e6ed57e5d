"""Building a generator from its settings, and loading one from its checkpoint."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from witcap.checkpoint import Checkpoint
from witcap.generate.base import BaseGenerator
from witcap.generate.copy_generator import CopyGenerator
from witcap.generate.plain_generator import PlainGenerator
from witcap.generate.t5_generator import T5Generator
from witcap.generate.vocabulary import Vocabulary
from witcap.presets import GeneratorSettings

_KINDS: dict[str, Callable[..., BaseGenerator]] = {
    "plain": PlainGenerator,
    "copy": CopyGenerator,
    "t5": T5Generator,
}


def build_generator(
    name: str, settings: GeneratorSettings, vocabulary: Vocabulary, device: torch.device
) -> BaseGenerator:
    return _KINDS[settings.architecture](name, settings, vocabulary, device)


def stored_settings(generator: BaseGenerator) -> dict[str, Any]:
    return asdict(generator.settings) | {"vocabulary": " ".join(generator.vocabulary.tokens)}


def load_generator(name: str | Path, device: torch.device) -> BaseGenerator:
    checkpoint = Checkpoint.find(name, "generator")
    settings = dict(checkpoint.settings)
    vocabulary = Vocabulary(settings.pop("vocabulary").split())
    generator = build_generator(
        checkpoint.folder.resolve().name, GeneratorSettings(**settings), vocabulary, device
    )
    checkpoint.load_into(generator.model)
    return generator
