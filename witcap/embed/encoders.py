"""The frozen encoders' interfaces, and finding one by name. Each loads on first real use."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from witcap.embed.hub import cache_key, portable_name
from witcap.embed.precision import DTYPES, find_precision


class Encoder:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name = name
        self.device = device
        self.precision = self.choose_precision()
        self.key = f"{cache_key(name)}/{self.precision}"

    def choose_precision(self) -> str:
        """Of the encoders, only SigLIP is known to keep its accuracy in int8."""
        precision = find_precision(self.device)
        return "float32" if precision == "int8" else precision

    def autocast(self) -> torch.autocast:
        dtype = DTYPES[self.precision]
        return torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)


class ImageEncoder(Encoder, ABC):
    @abstractmethod
    def prepare(self, picture: Image.Image) -> Tensor:
        """The (3, side, side) input for a whole picture."""

    def prepare_crop(self, crop: Image.Image) -> Tensor:
        """The input for a square crop, which keeps its size if the model takes any."""
        return self.prepare(crop)

    @abstractmethod
    def encode_pixels(self, pixels: Tensor) -> Tensor:
        """(batch, 3, side, side) to (batch, width)."""


class Backbone(ImageEncoder):
    """An image-text model. Both of its towers give unit vectors."""

    @abstractmethod
    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        """Texts to (batch, width). One longer than the model's window is shortened."""


def normalised(picture: Image.Image, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    pixels = torch.from_numpy(np.array(picture)) / 255  # (height, width, 3)
    return ((pixels - torch.tensor(mean)) / torch.tensor(std)).permute(2, 0, 1)


def find_backbone(name: str, device: torch.device) -> Backbone:
    return _backbone(portable_name(name), device)


def find_image_encoder(name: str, device: torch.device) -> ImageEncoder:
    """`timm:MODEL` or a bare timm name, or anything that names a backbone."""
    from witcap.embed.timm_encoder import TimmEncoder

    is_timm = name.startswith(("timm:", "timm/")) or not any(mark in name for mark in ":/\\")
    return TimmEncoder(portable_name(name), device) if is_timm else find_backbone(name, device)


@cache  # the index, the generator and the rankers then share one copy in memory
def _backbone(name: str, device: torch.device) -> Backbone:
    from witcap.embed.open_clip_backbone import OpenClipBackbone
    from witcap.embed.siglip import SiglipBackbone

    is_open_clip = name.startswith(("open_clip:", "hf-hub:", "local-dir:"))
    return (OpenClipBackbone if is_open_clip else SiglipBackbone)(name, device)
