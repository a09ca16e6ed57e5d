"""Starting a generator from the weights of an earlier one."""

from dataclasses import replace

import torch
from torch import Tensor

from witcap.errors import UsageError
from witcap.generate.base import BaseGenerator
from witcap.generate.load import load_generator
from witcap.generate.settings import GeneratorSettings, SightedSettings, parse_generator
from witcap.generate.spans import trait_sizes
from witcap.generate.vocabulary import Vocabulary
from witcap.store.checkpoint import Checkpoint
from witcap.text.words import fold

_SIZES = ("adapter_rank", "embedding", "hidden", "layers", "text_layers", "text_encoder")
_SHAPE = (*_SIZES, "writes_kinds", "max_tags")
_SIGHT = ("image_mean", "tag_vectors", "tag_offsets", "tag_ids")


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


def vocabulary(start: Checkpoint, own: Vocabulary) -> Vocabulary:
    """`lstm` has weights for each word, so only `t5` can add the rows' own to those it had."""
    earlier = Vocabulary(start.settings["vocabulary"].split())
    if start.settings["architecture"] == "lstm":
        return earlier
    return Vocabulary([*earlier.tokens, *(t for t in own.tokens if fold(t) not in earlier.ids)])


@torch.no_grad()
def take_weights(generator: BaseGenerator, start: Checkpoint) -> bool:
    """What the earlier model didn't read, such as another encoder's features, starts at zero.

    It says whether what that model knew of images came too. A few rows couldn't tell it again.
    """
    earlier = load_generator(start, generator.device)
    weights, own = earlier.model.state_dict(), generator.model.state_dict()
    sees_alike = earlier.image_encoder is generator.image_encoder
    for name, parameter in generator.model.named_parameters():
        if name == "image.1.weight" and not sees_alike:
            parameter.zero_()
        elif name == "traits.weight":
            _copy_traits(weights[name], parameter.zero_(), earlier.settings.reads_record)
        elif name in weights:
            parameter.copy_(weights[name])
    has_sight = sees_alike and all(own[name].shape == weights[name].shape for name in _SIGHT)
    for name in (*_SIGHT * has_sight, *{"common_pieces"} & own.keys()):
        own[name].copy_(weights[name])
    return has_sight


def _copy_traits(old: Tensor, new: Tensor, read_record: bool) -> None:
    """Reading the record adds a last trait, and a last value to the first."""
    tables = zip(old.split(trait_sizes(read_record)), new.split(trait_sizes(True)), strict=False)
    for rows, places in tables:
        places[: len(rows)] = rows
