"""Images and captions embedded each second, file to vector, against plain float32 transformers.

usage: embedding.py ROWS
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoProcessor, SiglipModel

from witcap.frozen.catalogue import SIGLIP
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone
from witcap.frozen.read_ahead import readable_images
from witcap.progress import batched
from witcap.sources.read import Sources
from witcap.wiki.loader import ImageLoader

BATCH = 32


def main(rows: str) -> None:
    figures = [figure for figure in Sources([rows]).figures() if figure.image and figure.caption]
    model, processor = SiglipModel.from_pretrained(SIGLIP), AutoProcessor.from_pretrained(SIGLIP)
    backbone = find_backbone(SIGLIP, torch.device("cpu"))

    def plain_images(images: Sequence[Any]) -> np.ndarray:
        pictures = [on_white(Image.open(image.location)) for image in images]
        inputs = processor(images=pictures, return_tensors="pt")
        return model.get_image_features(**inputs).pooler_output.numpy()

    def plain_captions(texts: Sequence[str]) -> np.ndarray:
        padding = {"padding": "max_length", "max_length": 64, "truncation": True}
        inputs = processor(text=[text.lower() for text in texts], return_tensors="pt", **padding)
        return model.get_text_features(inputs.input_ids).pooler_output.numpy()

    def our_images(images: Sequence[Any]) -> np.ndarray:
        files: Any = readable_images(images, ImageLoader())
        return np.vstack([image_features(backbone, batch) for batch in batched(files, 8)])

    images = compare("images", [f.image for f in figures], plain_images, our_images)
    texts = [figure.caption for figure in figures]
    captions = compare("captions", texts, plain_captions, lambda t: text_features(backbone, t))
    for name, pictures, words in zip(
        ("float32", backbone.precision), images, captions, strict=True
    ):
        best = (pictures @ (words / np.linalg.norm(words, axis=1, keepdims=True)).T).argmax(axis=1)
        print(f"R@1 in {name}: {100 * np.mean(np.array(texts)[best] == texts):.1f}")


def on_white(picture: Image.Image) -> Image.Image:
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def compare(label: str, items: list[Any], *ways: Callable[..., np.ndarray]) -> list[np.ndarray]:
    """The two take turns, so that a change in the machine's load touches both."""
    seconds, parts = [0.0, 0.0], [[], []]
    for way in ways:
        way(items[:1])
    for batch in batched(items, BATCH):
        for number, way in enumerate(ways):
            started = time.perf_counter()
            parts[number].append(way(batch))
            seconds[number] += time.perf_counter() - started
    plain, ours = (len(items) / total for total in seconds)
    print(f"{label}: {ours:.1f} a second against {plain:.1f}, {ours / plain:.2f}×")
    return [np.vstack(part) for part in parts]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, torch.inference_mode():
        os.environ["WITCAP_HOME"] = home
        main(sys.argv[1])
