"""Building a generator from its settings, and loading one from its checkpoint."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from witcap.checkpoint import Checkpoint
from witcap.generate.copy_generator import CopyGenerator
from witcap.generate.lstm_generator import LstmGenerator
from witcap.generate.plain_generator import PlainGenerator
from witcap.generate.vocabulary import Vocabulary
from witcap.presets import GeneratorSettings


def build_generator(
    name: str, settings: GeneratorSettings, vocabulary: Vocabulary, device: torch.device
) -> LstmGenerator:
    kind = CopyGenerator if settings.architecture == "copy" else PlainGenerator
    return kind(name, settings, vocabulary, device)


def stored_settings(generator: LstmGenerator) -> dict[str, Any]:
    return asdict(generator.settings) | {"vocabulary": " ".join(generator.vocabulary.tokens)}


def load_generator(name: str | Path, device: torch.device) -> LstmGenerator:
    checkpoint = Checkpoint.find(name, "generator")
    settings = dict(checkpoint.settings)
    vocabulary = Vocabulary(settings.pop("vocabulary").split())
    generator = build_generator(
        checkpoint.folder.resolve().name, GeneratorSettings(**settings), vocabulary, device
    )
    checkpoint.load_into(generator.model)
    return generator
