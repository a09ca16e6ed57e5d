"""Any open_clip model as a backbone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from witcap.errors import UsageError, WitcapError
from witcap.frozen.description import FrozenModel, ImagePreprocessing, TextPreprocessing
from witcap.frozen.encoder import Backbone
from witcap.frozen.hub import ModelFiles, loading
from witcap.frozen.precision import torch_precision

_CONFIG = "open_clip_config.json"


@dataclass(frozen=True)
class _Weights:
    """What open_clip is given so that it loads one revision. By name it takes the newest."""

    model: str
    pretrained: str | None
    revision: str
    tag: dict[str, Any] = field(default_factory=dict)  # what open_clip lists for named weights


class OpenClipBackbone(Backbone):
    def describe(self, given: FrozenModel) -> FrozenModel:
        self._name = given.name.removeprefix("open_clip:")
        self._weights = weights = _find_weights(self._name, given.revision)
        # open_clip only warns when weights such as OpenAI's meet the architecture's usual GELU.
        wanted = bool(weights.tag.get("quick_gelu"))
        self._quick_gelu = wanted if given.quick_gelu is None else given.quick_gelu
        image = given.image or ImagePreprocessing()
        if not image.is_whole:
            own = self._model.visual.preprocess_cfg | weights.tag
            size = own["size"] if isinstance(own["size"], Sequence) else [own["size"]] * 2
            fit, mean, std = own["resize_mode"], tuple(own["mean"]), tuple(own["std"])
            image = image.over(
                ImagePreprocessing(tuple(size), fit, own["interpolation"], mean, std)
            )
        text = given.text or TextPreprocessing(self._tokenizer.context_length)
        return replace(
            given, revision=weights.revision, image=image, text=text, quick_gelu=self._quick_gelu
        )

    def prepare(self, picture: Image.Image) -> Tensor:
        return self._transform(picture)

    def encode_pixels(self, pixels: Tensor) -> Tensor:
        return self._encode(self._model.encode_image, pixels)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        return self._encode(self._model.encode_text, self._tokenizer(list(texts), self.text.length))

    def choose_precision(self, device: torch.device) -> str:
        return torch_precision(device)

    def _encode(self, tower: Any, inputs: Tensor) -> Tensor:
        with self.autocast():
            vectors = tower(inputs.to(self.device))
        return functional.normalize(vectors.float(), dim=-1)

    @cached_property
    def _model(self) -> Any:
        import open_clip

        with loading(self.name):
            return open_clip.create_model(
                self._weights.model,
                self._weights.pretrained,
                device=self.device,
                force_quick_gelu=self._quick_gelu,
                require_pretrained=True,
            ).eval()

    @cached_property
    def _transform(self) -> Any:
        import open_clip

        image = self.image
        return open_clip.image_transform(
            image.size, False, image.mean, image.std, image.fit, image.interpolation
        )

    @cached_property
    def _tokenizer(self) -> Any:
        import open_clip

        is_listed = self._weights.pretrained is not None
        with loading(self.name):
            return open_clip.get_tokenizer(self._weights.model if is_listed else self._name)


def _find_weights(name: str, revision: str) -> _Weights:
    # Without weights open_clip would go on with random ones, and only log a warning.
    if name.startswith("local-dir:"):
        folder = Path(name.removeprefix("local-dir:"))
        if not any(path.suffix in (".safetensors", ".bin", ".pth") for path in folder.glob("*")):
            raise WitcapError(f"{name}: there are no weights in {folder}; check the path")
        return _Weights(name, None, ModelFiles.find(str(folder), revision).revision)
    if name.startswith("hf-hub:"):
        files = ModelFiles.find(name.removeprefix("hf-hub:"), revision, _CONFIG)
        _download(f"{files.place}/", files.revision)
        return _Weights(f"local-dir:{files.path(_CONFIG).parent}", None, files.revision)
    model, _, pretrained = name.partition("/")
    if not pretrained:
        raise UsageError(f"{name}: name the weights too, as in open_clip:ViT-B-32/openai")
    import open_clip

    tag = open_clip.get_pretrained_cfg(model, pretrained)
    if tag.get("hf_hub"):
        path = _download(tag["hf_hub"], revision)
        return _Weights(model, str(path), path.parent.name, tag)
    if Path(pretrained).is_file():
        revision = ModelFiles.find(str(Path(pretrained).absolute()), revision).revision
    return _Weights(model, pretrained, revision, tag)


def _download(address: str, revision: str) -> Path:
    """open_clip writes `REPOSITORY/FILE`, and leaves out the file if it has the usual name."""
    from open_clip.pretrained import download_pretrained_from_hf

    repository, _, file = address.rpartition("/")
    with loading(repository):
        return Path(download_pretrained_from_hf(repository, file or None, revision or None))
