"""Any timm model, without its classifier, as an image encoder."""

from functools import cached_property
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from witcap.embed.encoders import ImageEncoder, normalised
from witcap.embed.hub import loading


class TimmEncoder(ImageEncoder):
    def prepare(self, picture: Image.Image) -> Tensor:
        # Squashed, not cropped: the edges of maps and diagrams matter.
        _, height, width = self._model.pretrained_cfg["input_size"]
        return self._normalised(picture.resize((width, height), Image.Resampling.BICUBIC))

    def prepare_crop(self, crop: Image.Image) -> Tensor:
        is_fixed = self._model.pretrained_cfg.get("fixed_input_size")
        return self.prepare(crop) if is_fixed else self._normalised(crop)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        model = self._model  # loaded outside autocast
        with self.autocast():
            return model(pixels.to(self.device, memory_format=torch.channels_last)).float()

    def _normalised(self, picture: Image.Image) -> Tensor:
        config = self._model.pretrained_cfg
        return normalised(picture, config["mean"], config["std"])

    @cached_property
    def _model(self) -> Any:
        import timm

        name = self.name.removeprefix("timm:").removeprefix("timm/")
        with loading(self.name):
            model = timm.create_model(name, pretrained=True, num_classes=0)
        return model.eval().to(self.device, memory_format=torch.channels_last)
