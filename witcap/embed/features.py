"""Frozen features of images and texts, each computed once and then read from the cache.

Fresh features are rounded to the cache's precision too, so a first run and a later one agree.
"""

import hashlib
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from witcap.corpus.features import feature_cache
from witcap.embed.bert import Bert
from witcap.embed.encoders import Backbone, Encoder, ImageEncoder
from witcap.errors import ImageError
from witcap.figure import ImageRef
from witcap.images.loader import ImageFile, ImageLoader
from witcap.progress import batched

T = TypeVar("T")

# The published generator's augmentation: resize to 356 and crop to 299.
RESIZED_SIDE, CROP_SIDE = 356, 299
# Small batches stay in a CPU's cache; a GPU wants large ones.
_CPU_BATCH = {"image": 4, "text": 12, "bert": 48}
_GPU_BATCH_FACTOR = 16
_READ_AHEAD = 32


def image_features(
    encoder: ImageEncoder, files: Sequence[ImageFile], crop: int | None = None, cached: bool = True
) -> np.ndarray:
    """(images, width). `crop` is None for the whole picture, 0 for its centre, or a random one."""

    def prepare(file: ImageFile) -> Tensor:
        if crop is None:
            return encoder.prepare(file.picture())
        return encoder.prepare_crop(cropped(file, crop))

    def compute(batch: list[ImageFile]) -> Tensor:
        return encoder.encode_pixels(torch.stack([prepare(file) for file in batch]))

    digests = [file.digest for file in files]
    return _matrix(_cached(encoder, _image_view(crop), files, digests, compute, "image", cached))


def known_image_features(
    encoder: ImageEncoder, digests: Sequence[str], crop: int | None = None
) -> np.ndarray:
    """Features that `image_features` has already cached, without touching the files."""
    found = feature_cache().get(cache_name(encoder, _image_view(crop)), digests)
    return _matrix([found[digest] for digest in digests])


def cropped(file: ImageFile, crop: int) -> Image.Image:
    """The centre for crop 0; otherwise a place drawn from the image's digest and the number."""
    slack = RESIZED_SIDE - CROP_SIDE
    draws = random.Random(f"{file.digest}/{crop}")
    left, top = (draws.randint(0, slack) if crop else slack // 2 for _ in range(2))
    resized = file.picture().resize((RESIZED_SIDE, RESIZED_SIDE), Image.Resampling.BILINEAR)
    return resized.crop((left, top, left + CROP_SIDE, top + CROP_SIDE))


def text_features(backbone: Backbone, texts: Sequence[str], cached: bool = True) -> np.ndarray:
    """(texts, width)."""
    return _matrix(
        _cached(backbone, "text", texts, text_digests(texts), backbone.encode_texts, "text", cached)
    )


def sentence_features(bert: Bert, texts: Sequence[str]) -> np.ndarray:
    """(texts, width) unit vectors."""
    return _matrix(
        _cached(bert, "sentence", texts, text_digests(texts), bert.sentence_vectors, "bert")
    )


def token_features(bert: Bert, texts: Sequence[str], length: int) -> np.ndarray:
    """(texts, length, width)."""

    def compute(batch: list[str]) -> Tensor:
        return bert.token_states(batch, length)

    flat = _cached(bert, f"tokens{length}", texts, text_digests(texts), compute, "text")
    return _matrix(flat).reshape(len(texts), length, -1)


def word_features(bert: Bert, spans: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """For each span of words, (words, width) in half precision."""
    digests = text_digests(" ".join(span) for span in spans)
    flat = _cached(bert, "words", spans, digests, bert.word_states, "bert")
    return [values.reshape(len(span), -1) for values, span in zip(flat, spans, strict=True)]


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


def _cached(
    encoder: Encoder,
    view: str,
    items: Sequence[T],
    digests: Sequence[str],
    compute: Callable[[list[T]], Iterable[Tensor]],
    batch_kind: str,
    cached: bool = True,
) -> list[np.ndarray]:
    key = cache_name(encoder, view)
    found = feature_cache().get(key, digests) if cached else {}
    missing = {d: item for d, item in zip(digests, items, strict=True) if d not in found}
    # Texts of one length waste the least padding.
    order = sorted(missing, key=lambda d: len(str(missing[d])) if batch_kind == "bert" else 0)
    size = _CPU_BATCH[batch_kind] * (1 if encoder.device.type == "cpu" else _GPU_BATCH_FACTOR)
    for batch in batched(order, size):
        with torch.inference_mode():
            outputs = compute([missing[digest] for digest in batch])
        fresh = {d: o.half().flatten().cpu().numpy() for d, o in zip(batch, outputs, strict=True)}
        if cached:
            feature_cache().put(key, fresh)
        found |= fresh
    return [found[digest] for digest in digests]


def cache_name(encoder: Encoder, view: str) -> str:
    return f"{encoder.key}|{view}"


def _image_view(crop: int | None) -> str:
    return "image" if crop is None else f"crop{crop}"


def text_digests(texts: Iterable[str]) -> list[str]:
    return [hashlib.sha256(text.encode()).hexdigest() for text in texts]


def _matrix(rows: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(rows, dtype=np.float32)
