"""Random vectors put into the feature cache, so that a command has millions without embedding."""

import hashlib
import os
from pathlib import Path

import numpy as np
import torch

from witcap import presets
from witcap.corpus.features import feature_cache
from witcap.embed.bert import find_bert
from witcap.embed.encoders import find_backbone
from witcap.embed.features import cache_name
from witcap.progress import batched


def fill(home: Path, view: str, contents: list[bytes]) -> None:
    """`view` is SigLIP's `text` or `image`, or MiniLM's `sentence`."""
    os.environ["WITCAP_HOME"] = str(home)
    encoder, width = find_backbone(presets.SIGLIP, torch.device("cpu")), 768
    if view == "sentence":
        encoder, width = find_bert(presets.MINILM, torch.device("cpu")), 384
    chance = np.random.default_rng(width + len(contents))
    for batch in batched(contents, 5000):
        vectors = chance.standard_normal((len(batch), width), np.float32) / width**0.5
        digests = (hashlib.sha256(content).hexdigest() for content in batch)
        feature_cache().put(cache_name(encoder, view), dict(zip(digests, vectors, strict=True)))
