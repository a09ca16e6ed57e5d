"""What an embedder's checkpoint records, for each architecture."""

from dataclasses import dataclass, field
from typing import Any

from witcap.frozen.description import FrozenModel
from witcap.frozen.settings import Settings


@dataclass(frozen=True, kw_only=True)
class EmbedderSettings(Settings):
    architecture: str
    backbone: FrozenModel  # for vse, any image encoder
    margin: float
    hardest: bool
    dropout: float  # of the frozen features
    width: int = 0  # heads take the backbone's when training starts


@dataclass(frozen=True, kw_only=True)
class HeadsSettings(EmbedderSettings):
    prototypes: int  # training images kept to measure how generic a caption is
    hub_weight: float


@dataclass(frozen=True, kw_only=True)
class VseSettings(EmbedderSettings):
    # Training sets these.
    image_width: int = 0
    word_width: int = 0
    vocabulary: str = field(default="", repr=False)  # its first word stands for padding


_ARCHITECTURES: dict[str, type[EmbedderSettings]] = {"heads": HeadsSettings, "vse": VseSettings}


def parse_embedder(stored: dict[str, Any]) -> EmbedderSettings:
    return _ARCHITECTURES[stored["architecture"]].parse(stored)
