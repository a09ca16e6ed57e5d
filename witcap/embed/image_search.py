"""Scoring image files for a caption. The vectors of unchanged files come from the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from witcap.embed.embedder import Embedder
from witcap.figure import BadRow, ImageRef
from witcap.frozen.read_ahead import readable_images
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.progress import batched, track


@dataclass(frozen=True)
class FoundImage:
    image: str
    score: float
    caption: str = ""  # known for an index's images
    page_url: str = ""


def score_images(
    text: str, images: Sequence[ImageRef], embedder: Embedder, loader: ImageLoader
) -> Iterator[FoundImage | BadRow]:
    """In the order given."""
    (vector,) = embedder.captions([text])
    files = track(readable_images(images, loader), "Embedding images", len(images))
    for batch in batched(zip(images, files, strict=True), 16):
        good = [file for _, file in batch if isinstance(file, ImageFile)]
        scores = iter((embedder.images(good) @ vector).tolist())
        for image, file in batch:
            if isinstance(file, ImageFile):
                yield FoundImage(image.name, round(next(scores), 4))
            else:
                yield BadRow(image.name, str(file))
