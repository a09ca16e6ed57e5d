"""Images and captions embedded each second, file to vector, beside other ways to run SigLIP.

It needs the `benchmarks` extra. The first rows only calibrate and warm up.

usage: embedding.py ROWS [COUNT]
"""

import os
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from measure import processor
from runtimes import Run, runtimes
from transformers import AutoProcessor, SiglipModel

from witcap.frozen.catalogue import SIGLIP
from witcap.frozen.devices import find_device
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone
from witcap.frozen.read_ahead import readable_images
from witcap.progress import batched
from witcap.sources.read import Sources
from witcap.wiki.client.cached import Client

BATCH = 32
PLAIN = "transformers, float32"


def main(rows: str, count: int, folder: Path) -> None:
    figures = [figure for figure in Sources([rows]).figures() if figure.image and figure.caption]
    figures = figures[: BATCH + min(count, len(figures) - BATCH) // BATCH * BATCH]
    images, texts = [f.image for f in figures], [f.caption for f in figures]
    model, prepare = SiglipModel.from_pretrained(SIGLIP), AutoProcessor.from_pretrained(SIGLIP)
    backbone = find_backbone(SIGLIP, find_device("cpu"))
    ours = f"witcap, {backbone.precision}"

    def files(images: Sequence[Any]) -> list[Any]:
        return list(readable_images(images, Client().images))

    def pixels(images: Sequence[Any]) -> np.ndarray:
        """Every way gets witcap's decoding."""
        return np.stack([backbone.prepare(file.picture()) for file in files(images)])

    def from_files(run: Run, images: Sequence[Any]) -> np.ndarray:
        return run(pixels(images))

    def plain_images(batch: np.ndarray) -> np.ndarray:
        return model.vision_model(torch.from_numpy(batch)).pooler_output.numpy()

    def plain_captions(texts: Sequence[str]) -> np.ndarray:
        padding = {"padding": "max_length", "max_length": 64, "truncation": True}
        inputs = prepare(text=[text.lower() for text in texts], return_tensors="pt", **padding)
        return model.get_text_features(inputs.input_ids).pooler_output.numpy()

    others = {PLAIN: plain_images} | runtimes(model.vision_model, pixels(images[:BATCH]), folder)
    ways = {name: partial(from_files, run) for name, run in others.items()}
    pictures = race(images, ways | {ours: lambda some: image_features(backbone, files(some))})
    captions = race(texts, {PLAIN: plain_captions, ours: partial(text_features, backbone)})
    wanted = np.array(texts[BATCH:])
    print(processor())
    for label, found in (("images", pictures), ("captions", captions)):
        for name, (rate, vectors) in found.items():
            plain_rate, exact = found[PLAIN]
            scores = pictures[name][1] @ captions.get(name, captions[PLAIN])[1].T
            print(
                f"{label}, {name}: {rate:.1f} a second, {rate / plain_rate:.2f}×, "
                f"cosine with float32 {(vectors * exact).sum(axis=1).mean():.4f}, "
                f"R@1 {100 * np.mean(wanted[scores.argmax(axis=1)] == wanted):.1f}"
            )
    nearest = {n: (-v @ captions[PLAIN][1].T).argsort()[:, :10] for n, (_, v) in pictures.items()}
    for name, found in nearest.items():
        recall = np.mean([*map(np.isin, nearest[PLAIN], found)])
        print(f"images, {name}: recall@10 among float32 captions {recall:.3f}")


def race(
    items: list[Any], ways: dict[str, Callable[..., np.ndarray]]
) -> dict[str, tuple[float, np.ndarray]]:
    """Each one's rate and unit vectors. They take turns, so a change in the load touches all."""
    seconds, parts = Counter(), defaultdict(list)
    for way in ways.values():
        way(items[:8])
    for batch in batched(items[BATCH:], BATCH):
        for name, way in ways.items():
            started = time.perf_counter()
            vectors = way(batch)
            seconds[name] += time.perf_counter() - started
            parts[name].append(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    return {name: ((len(items) - BATCH) / seconds[name], np.vstack(parts[name])) for name in ways}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, torch.no_grad():
        os.environ["WITCAP_HOME"] = home
        main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else sys.maxsize, Path(home))
