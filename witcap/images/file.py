"""An image's bytes, and reading them from disk."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from PIL import Image

from witcap.errors import ImageError
from witcap.figure import ImageRef
from witcap.images.decode import decode


@dataclass
class ImageFile:
    """An image's bytes. They are decoded at most once, and only when a model needs the pixels."""

    name: str
    data: bytes = field(repr=False)
    _picture: Image.Image | None = field(default=None, repr=False, compare=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def picture(self) -> Image.Image:
        if self._picture is None:
            self._picture = decode(self.data, self.name)
        return self._picture


def read_image(image: ImageRef) -> ImageFile:
    try:
        return ImageFile(image.name, Path(image.location).read_bytes())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ImageError(f"{image.name}: {cause}; give an image file's path or URL") from error
