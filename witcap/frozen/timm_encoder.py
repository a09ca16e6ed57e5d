"""Any timm model, without its classifier, as an image encoder."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from PIL import Image
from torch import Tensor

from witcap.frozen.description import FrozenModel, ImagePreprocessing
from witcap.frozen.encoder import ImageEncoder
from witcap.frozen.hub import ModelFiles, loading
from witcap.frozen.runtime import Input, Pass


class TimmEncoder(ImageEncoder):
    def describe(self, given: FrozenModel) -> FrozenModel:
        self._name = given.name.removeprefix("timm:").removeprefix("timm/")
        self._revision, self._passes = given.revision, dict[tuple[int, ...], Pass]()
        source, _, place = self._name.partition(":")
        if source == "local-dir":
            self._revision = ModelFiles.find(place, given.revision).revision
        elif place:  # hf-hub:REPOSITORY, perhaps with @BRANCH
            repository, _, branch = place.partition("@")
            if branch and not given.revision:
                self._revision = ModelFiles(repository, branch).commit()
            self._revision = ModelFiles.find(repository, self._revision).revision
            self._name = f"{source}:{repository}@{self._revision}"
        elif not given.revision and self._repository:
            self._revision = ModelFiles.find(self._repository).revision
        image = given.image or ImagePreprocessing()
        if not image.is_whole:
            config = self._model.pretrained_cfg
            size, mean, std = (tuple(config[key]) for key in ("input_size", "mean", "std"))
            # Squashed, not cropped: the edges of maps and diagrams matter.
            image = image.over(ImagePreprocessing(size[1:], "squash", "bicubic", mean, std))
        return replace(given, revision=self._revision, image=image)

    def prepare_crop(self, crop: Image.Image) -> Tensor:
        is_fixed = self._model.pretrained_cfg.get("fixed_input_size")
        return self.prepare(crop) if is_fixed else self.normalised(crop)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        if (size := tuple(pixels.shape[2:])) not in self._passes:
            self._passes[size] = Pass(
                self,
                "images",
                lambda: self._model,
                lambda model, pixels: (model(pixels),),
                [Input(("batch", 3, *size))],
                rounds=False,  # convolutions would need sample images to be rounded well
                variant=size,
            )
        return self._passes[size](pixels)[0].float()

    @cached_property
    def _repository(self) -> str | None:
        """Where Hugging Face has a model that is named from timm's own list."""
        import timm

        with loading(self.name):
            config = None if ":" in self._name else timm.get_pretrained_cfg(self._name)
        return config and config.hf_hub_id

    @cached_property
    def _model(self) -> Any:
        import timm

        pinned = self._repository and {"hf_hub_id": f"{self._repository}@{self._revision}"}
        with loading(self.name):
            model = timm.create_model(
                self._name, pretrained=True, pretrained_cfg_overlay=pinned, num_classes=0
            )
        return model.eval().requires_grad_(False)
