"""The interface of every frozen model: its description, its preprocessing and its forward pass."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from witcap.errors import WitcapError
from witcap.frozen.description import FrozenModel, ImagePreprocessing, TextPreprocessing
from witcap.frozen.hub import WEIGHTS, ModelFiles, last_written
from witcap.frozen.precision import DTYPES, find_precision
from witcap.frozen.tensor_file import TensorFile


class Encoder:
    """With a whole description, the weights load only on first real use."""

    own_text: TextPreprocessing | None = None  # for a description that gives none

    def __init__(self, model: FrozenModel, device: torch.device, precision: str = "") -> None:
        self.name = model.name
        self.device = device
        self.precision = precision or self.choose_precision(device)
        self.description = self.describe(model)
        state = repr((self.description, last_written(self.name)))
        # Two encoders with one key give the same features.
        self.key = f"{hashlib.sha256(state.encode()).hexdigest()[:16]}/{self.precision}"

    def describe(self, given: FrozenModel) -> FrozenModel:
        """Find the model's files, and fill in what `given` leaves to them."""
        self._files = ModelFiles.find(given.name, given.revision)
        return replace(given, revision=self._files.revision, text=given.text or self.own_text)

    def choose_precision(self, device: torch.device) -> str:
        return find_precision(device)

    def autocast(self) -> torch.autocast:
        dtype = DTYPES[self.precision]
        return torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)

    @cached_property
    def tensors(self) -> TensorFile:
        return TensorFile(self._files.path(WEIGHTS))

    @property
    def text(self) -> TextPreprocessing:
        assert self.description.text
        return self.description.text


class ImageEncoder(Encoder, ABC):
    @property
    def image(self) -> ImagePreprocessing:
        assert self.description.image
        return self.description.image

    def prepare(self, picture: Image.Image) -> Tensor:
        """The (3, height, width) input for a whole picture."""
        if self.image.fit != "squash":
            raise WitcapError(f"{self.name}: this witcap can't fit by {self.image.fit}; upgrade")
        height, width = self.image.size
        filter_ = Image.Resampling[self.image.interpolation.upper()]
        return self.normalised(picture.resize((width, height), filter_))

    def prepare_crop(self, crop: Image.Image) -> Tensor:
        """The input for a square crop, which keeps its size if the model takes any."""
        return self.prepare(crop)

    def normalised(self, picture: Image.Image) -> Tensor:
        pixels = torch.from_numpy(np.array(picture)) / 255  # (height, width, 3)
        mean, std = torch.tensor(self.image.mean), torch.tensor(self.image.std)
        return ((pixels - mean) / std).permute(2, 0, 1)

    @abstractmethod
    def encode_pixels(self, pixels: Tensor) -> Tensor:
        """(batch, 3, height, width) to (batch, width)."""


class Backbone(ImageEncoder):
    """An image-text model. Both of its towers give unit vectors."""

    @property
    def is_multilingual(self) -> bool:
        return False

    @abstractmethod
    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        """Texts to (batch, width). One longer than the model's window is shortened."""
