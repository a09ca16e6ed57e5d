"""What a checkpoint records of a frozen model: which weights, and how inputs reach them.

An empty value is one that the model supplies when it is found. A new checkpoint has none.
"""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class ImagePreprocessing:
    size: tuple[int, ...] = ()  # height and width
    fit: str = ""  # "squash", or open_clip's "shortest" (crop) and "longest" (pad)
    interpolation: str = ""
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()

    @property
    def is_whole(self) -> bool:
        return all(vars(self).values())

    def over(self, own: "ImagePreprocessing") -> "ImagePreprocessing":
        return replace(own, **{name: value for name, value in vars(self).items() if value})


@dataclass(frozen=True)
class TextPreprocessing:
    length: int = 0  # tokens that the model reads at most
    pad: str = ""  # the token that fills every text up to that, for a model that pools its last
    strips_punctuation: bool = False
    lower_case: bool = False  # for a tokenizer that leaves case alone


@dataclass(frozen=True)
class FrozenModel:
    name: str
    revision: str = ""  # a commit on Hugging Face, or a fingerprint of local files
    image: ImagePreprocessing | None = None
    text: TextPreprocessing | None = None
    quick_gelu: bool | None = None  # open_clip's: whether it replaces the architecture's GELU

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> "FrozenModel":
        values = dict(stored)
        if image := values.get("image"):
            fields: dict[str, Any] = {
                name: tuple(value) if isinstance(value, list) else value
                for name, value in image.items()
            }
            values["image"] = ImagePreprocessing(**fields)
        if text := values.get("text"):
            values["text"] = TextPreprocessing(**text)
        return cls(**values)
