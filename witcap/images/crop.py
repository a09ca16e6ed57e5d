"""The published generator's augmentation: resize to a square, then cut a smaller one out."""

import random
from dataclasses import dataclass
from typing import TYPE_CHECKING

# The presets name crops, and `--help` reads the presets: it shouldn't wait for Pillow and NumPy.
if TYPE_CHECKING:
    from PIL.Image import Image

    from witcap.images.file import ImageFile


@dataclass(frozen=True)
class Crop:
    number: int  # 0 is the centre. Any other is a place drawn from it and the image's digest.
    side: int
    of: int  # the side of the resized picture

    def out_of(self, file: "ImageFile") -> "Image":
        from PIL.Image import Resampling

        slack = self.of - self.side
        draws = random.Random(f"{file.digest}/{self.number}")
        left, top = (draws.randint(0, slack) if self.number else slack // 2 for _ in range(2))
        resized = file.picture().resize((self.of, self.of), Resampling.BILINEAR)
        return resized.crop((left, top, left + self.side, top + self.side))
