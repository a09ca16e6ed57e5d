"""Starting a generator from the weights of an earlier one."""

from dataclasses import replace

import torch
from torch import Tensor

from witcap.errors import UsageError
from witcap.generate.base import BaseGenerator
from witcap.generate.load import load_generator
from witcap.generate.settings import GeneratorSettings, SightedSettings, parse_generator
from witcap.generate.spans import trait_sizes
from witcap.store.checkpoint import Checkpoint

_SIZES = ("adapter_rank", "embedding", "hidden", "layers", "text_layers", "text_encoder")
_SHAPE = (*_SIZES, "writes_kinds")


def in_its_shape(settings: GeneratorSettings, start: Checkpoint) -> GeneratorSettings:
    """With the earlier model's sizes, text encoder and kinds, which its weights depend on."""
    earlier = start.parsed(parse_generator)
    if not isinstance(settings, SightedSettings):
        raise UsageError("--start-from: only the lstm and t5 presets take it; leave it out")
    if earlier.architecture != settings.architecture:
        raise UsageError(
            f"{start.folder}: its architecture is {earlier.architecture}, and this run's is "
            f"{settings.architecture}; give another --preset, or leave out --start-from"
        )
    return replace(settings, **{n: value for n, value in vars(earlier).items() if n in _SHAPE})


@torch.no_grad()
def take_weights(generator: BaseGenerator, start: Checkpoint) -> None:
    """What the earlier model didn't read, such as another encoder's features, starts at zero."""
    earlier = load_generator(start, generator.device)
    weights = earlier.model.state_dict()
    for name, parameter in generator.model.named_parameters():
        if name == "image.1.weight" and earlier.image_encoder is not generator.image_encoder:
            parameter.zero_()
        elif name == "traits.weight":
            _copy_traits(weights[name], parameter.zero_(), earlier.settings.reads_record)
        elif name in weights:
            parameter.copy_(weights[name])


def _copy_traits(old: Tensor, new: Tensor, read_record: bool) -> None:
    """Reading the record adds a last trait, and a last value to the first."""
    tables = zip(old.split(trait_sizes(read_record)), new.split(trait_sizes(True)), strict=False)
    for rows, places in tables:
        places[: len(rows)] = rows
