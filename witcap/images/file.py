"""An image's bytes."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from PIL import Image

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
