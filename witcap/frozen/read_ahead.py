"""Loading and decoding images on other threads, while a model works on earlier ones."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from witcap.errors import ImageError
from witcap.figure import ImageRef
from witcap.frozen.cache import feature_cache
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader

_READ_AHEAD = 32


def readable_images(
    images: Iterable[ImageRef | None], loader: ImageLoader
) -> Iterator[ImageFile | ImageError]:
    """Each image or the reason it can't be had, in order, decoded ahead of the model."""

    def read(image: ImageRef | None) -> ImageFile | ImageError:
        try:
            file = loader.load(image)
            if not feature_cache().knows(file.digest):
                file.picture()
        except ImageError as error:
            return error
        return file

    pool = ThreadPoolExecutor(max(2, min(8, torch.get_num_threads())))
    pending: deque[Future[ImageFile | ImageError]] = deque()
    try:
        for image in images:
            pending.append(pool.submit(read, image))
            if len(pending) > _READ_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
