"""What a generator's checkpoint records, for each architecture."""

from dataclasses import dataclass, field
from typing import Any

from witcap.frozen.description import FrozenModel
from witcap.frozen.settings import ContextSettings
from witcap.images.crop import Crop


@dataclass(frozen=True, kw_only=True)
class GeneratorSettings(ContextSettings):
    architecture: str
    image_encoder: FrozenModel
    text_encoder: FrozenModel | None = None  # with none, the context isn't read
    dropout: float
    max_words: int  # for t5, pieces
    max_vocabulary: int
    min_count: int  # rarer words of the training captions are left out of the vocabulary
    samples: int  # captions drawn at random for each figure, beside the beam's
    target: str = "caption"
    leans: bool = False  # towards the words of near captions, when it writes
    # Training sets these, and each architecture's `text_width` and `tag_count`.
    image_width: int = 0
    vocabulary: str = field(default="", repr=False)

    def crop(self, number: int) -> Crop | None:
        """The centre for 0, else one of `training_crops`. None stands for the whole picture."""
        return None

    def training_crops(self) -> list[Crop | None]:
        return [None]


@dataclass(frozen=True, kw_only=True)
class SightedSettings(GeneratorSettings):
    text_encoder: FrozenModel
    max_tags: int  # words that the backbone may see in an image, offered for copying
    tag_count: int = 0
    writes_kinds: bool = False  # besides the usual one, which it learns from real captions


@dataclass(frozen=True, kw_only=True)
class LstmSettings(SightedSettings):
    embedding: int
    hidden: int
    layers: int
    samples: int = 64
    text_layers: int | None = None  # None: all of them
    text_width: int = 0


@dataclass(frozen=True, kw_only=True)
class T5Settings(SightedSettings):
    adapter_rank: int
    samples: int = 32
    neighbours: int = 2  # retrieved captions that it reads


@dataclass(frozen=True, kw_only=True)
class PublishedSettings(GeneratorSettings):
    embedding: int
    hidden: int
    layers: int
    resized_side: int
    crop_side: int
    crops: int  # random ones that are cached for each image
    samples: int = 12
    context_tokens: int = 64
    text_width: int = 0

    def crop(self, number: int) -> Crop:
        return Crop(number, self.crop_side, self.resized_side)

    def training_crops(self) -> list[Crop | None]:
        return [self.crop(number) for number in range(1, self.crops + 1)]


_ARCHITECTURES: dict[str, type[GeneratorSettings]] = {
    "lstm": LstmSettings,
    "t5": T5Settings,
    "published": PublishedSettings,
}


def parse_generator(stored: dict[str, Any]) -> GeneratorSettings:
    return _ARCHITECTURES[stored["architecture"]].parse(stored)
