"""Random vectors put into the feature cache, so that a command has millions without embedding."""

import hashlib
import os
from pathlib import Path

import numpy as np
import torch

from witcap.frozen import catalogue
from witcap.frozen.cache import feature_cache
from witcap.frozen.features import cache_name, image_view, text_digests
from witcap.frozen.load import find_backbone, find_bert
from witcap.progress import batched


def fill(home: Path, view: str, contents: list[bytes]) -> None:
    """`view` is SigLIP's `text` or `image`, or MiniLM's `sentence`."""
    os.environ["WITCAP_HOME"] = str(home)
    encoder, width = find_backbone(catalogue.SIGLIP, torch.device("cpu")), 768
    if view == "sentence":
        encoder, width = find_bert(catalogue.MINILM, torch.device("cpu")), 384
    chance = np.random.default_rng(width + len(contents))
    for batch in batched(contents, 5000):
        vectors = chance.standard_normal((len(batch), width), np.float32) / width**0.5
        if view == "image":
            name, digests = image_view(), [hashlib.sha256(image).hexdigest() for image in batch]
        else:
            name, digests = view, text_digests(text.decode() for text in batch)
        feature_cache().put(cache_name(encoder, name), dict(zip(digests, vectors, strict=True)))
