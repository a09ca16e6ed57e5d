"""Frozen features of images and texts, each computed once and then read from the cache.

Fresh features are rounded to the cache's precision too, so a first run and a later one agree.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from witcap.errors import WitcapError
from witcap.frozen.bert import Bert
from witcap.frozen.cache import feature_cache
from witcap.frozen.encoder import Backbone, Encoder, ImageEncoder
from witcap.images.crop import Crop
from witcap.images.decode import DECODING_VERSION
from witcap.images.file import ImageFile

T = TypeVar("T")

# Small batches stay in a CPU's cache; a GPU wants large ones.
_CPU_BATCH = {"image": 4, "text": 12, "bert": 12}
_GPU_BATCH_FACTOR = 16


def image_features(
    encoder: ImageEncoder, files: Sequence[ImageFile], crop: Crop | None = None, cached: bool = True
) -> np.ndarray:
    """(images, width). With no `crop` they are the whole picture's."""

    def prepare(file: ImageFile) -> Tensor:
        if crop is None:
            return encoder.prepare(file.picture())
        return encoder.prepare_crop(crop.out_of(file))

    def compute(batch: list[ImageFile]) -> Tensor:
        return encoder.encode_pixels(torch.stack([prepare(file) for file in batch]))

    digests = [file.digest for file in files]
    return _matrix(_cached(encoder, image_view(crop), files, digests, compute, "image", cached))


def known_image_features(
    encoder: ImageEncoder, digests: Sequence[str], crop: Crop | None = None
) -> np.ndarray:
    """Features that `image_features` has cached within `caches.pinned`, without the files."""
    found = feature_cache().get(cache_name(encoder, image_view(crop)), digests)
    return _matrix([found[digest] for digest in digests])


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
    digests = text_digests(json.dumps(list(span)) for span in spans)
    flat = _cached(bert, "words", spans, digests, bert.word_states, "bert")
    return [values.reshape(len(span), -1) for values, span in zip(flat, spans, strict=True)]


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
    for part in _computed(encoder, missing, compute, batch_kind) if missing else ():
        if cached:
            feature_cache().put(key, part)
        found |= part
    return [found[digest] for digest in digests]


def _computed(
    encoder: Encoder,
    items: dict[str, T],
    compute: Callable[[list[T]], Iterable[Tensor]],
    batch_kind: str,
) -> Iterator[dict[str, np.ndarray]]:
    # Texts of one length waste the least padding.
    order = sorted(items, key=lambda d: len(str(items[d])) if batch_kind == "bert" else 0)
    size = _CPU_BATCH[batch_kind] * (1 if encoder.device.type == "cpu" else _GPU_BATCH_FACTOR)
    for digests in np.array_split(order, -(-len(order) // size)):  # even, as a small one is slow
        with torch.inference_mode():
            outputs = zip(digests.tolist(), compute([items[d] for d in digests]), strict=True)
            fresh = {digest: output.half().flatten().cpu().numpy() for digest, output in outputs}
        if not all(np.isfinite(values).all() for values in fresh.values()):
            raise WitcapError(
                f"{encoder.name}: it gave NaN or infinite features in {encoder.precision}; "
                "check its weights, or set WITCAP_PRECISION=float32"
            )
        yield fresh


def cache_name(encoder: Encoder, view: str) -> str:
    return f"{encoder.key}|{view}"


def image_view(crop: Crop | None = None) -> str:
    return f"image{DECODING_VERSION}" + (f"/{crop.number}/{crop.side}/{crop.of}" if crop else "")


def text_digests(texts: Iterable[str]) -> list[str]:
    """They differ from an image's digest, even that of a file which holds the same text."""
    return [f"t{hashlib.sha256(text.encode()).hexdigest()}" for text in texts]


def _matrix(rows: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(rows, dtype=np.float32)
