"""Training a joint embedder with the pairwise hinge loss."""

import hashlib
import random
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from witcap.embed.embedder import Embedder
from witcap.embed.hinge import hinge_loss
from witcap.embed.settings import EmbedderSettings, HeadsSettings, VseSettings
from witcap.evaluate.retrieval import Pairs
from witcap.frozen.catalogue import GLOVE
from witcap.frozen.features import known_image_features
from witcap.frozen.load import find_backbone, find_image_encoder
from witcap.frozen.word_vectors import is_file, load_word_vectors
from witcap.progress import batched, track
from witcap.store import caches
from witcap.store.checkpoint import Checkpoint
from witcap.text.words import words
from witcap.train.data import Row, TrainingData, cache_images, require
from witcap.train.loop import Task, fit, output_folder
from witcap.train.schedule import Schedule

# vse keeps the vectors of its training words and of this many common ones, so that its
# checkpoint stands alone and still reads words that training never showed it.
_COMMON_WORDS = 40_000
_MEAN_OF_IMAGES = 10_000  # vse centres the features on the mean of this many
# Validation compares every image with every caption.
_MAX_VAL_ROWS = 5000


class EmbedderTask(Task[list[Row]]):
    metric = "mean reciprocal rank"

    def __init__(
        self, embedder: Embedder, train: list[Row], val: list[Row], schedule: Schedule
    ) -> None:
        pairs = Pairs.of((row.digest, row.figure.caption) for row in val[:_MAX_VAL_ROWS])
        super().__init__(embedder.model, train, pairs, schedule)
        self.embedder = embedder

    def loss(self, batch: list[Row]) -> Tensor:
        digests, captions = [row.digest for row in batch], [row.figure.caption for row in batch]
        same_image, same_caption = _equal(digests), _equal([tuple(words(c)) for c in captions])
        # An image matches every caption that any copy of it has in the batch.
        matches = (same_image @ same_caption).bool().to(self.embedder.device)
        settings = self.embedder.settings
        return hinge_loss(
            self._scores(digests, captions), matches, settings.margin, settings.hardest
        )

    def validate(self) -> float:
        scores = self._scores(self.val.images, self.val.captions).cpu().numpy()
        return float(np.mean([np.mean(1 / ranks.best) for ranks in self.val.ranks(scores)]))

    def _scores(self, digests: Sequence[str], captions: Sequence[str]) -> Tensor:
        embedder = self.embedder
        images = torch.from_numpy(known_image_features(embedder.image_encoder, digests))
        inputs = embedder.caption_inputs(captions)
        # bfloat16 rounds a score by a good part of the margin, and these models are small.
        with torch.autocast(embedder.device.type, enabled=False):
            vectors = embedder.model.captions(inputs)
            return embedder.model.images(images.to(embedder.device)) @ vectors.T


@caches.pinned()
def train_embedder(
    data: TrainingData,
    settings: EmbedderSettings,
    schedule: Schedule,
    output: Path,
    device: torch.device,
    vectors: str | Path = GLOVE,
) -> Checkpoint:
    figures = (figure for figure in data.training_figures() if figure.image)
    val_figures, is_vse = data.validation_figures(), isinstance(settings, VseSettings)
    with output_folder(output):
        # A file is an input, and is read first. A download waits until the rows have been checked.
        given = load_word_vectors(vectors) if is_vse and is_file(vectors) else None
        encoder = (find_image_encoder if is_vse else find_backbone)(settings.backbone, device)
        train = [row for row in cache_images(figures, data, encoder) if row.digest]
        require(train, data.train, "a caption and an image", minimum=2)
        val = [row for row in cache_images(val_figures, data, encoder) if row.digest]
        require(val, data.val, "a caption and an image", minimum=2)

        digests = list(dict.fromkeys(row.digest for row in train))
        count = settings.prototypes if isinstance(settings, HeadsSettings) else _MEAN_OF_IMAGES
        chosen = random.Random(0).sample(digests, min(len(digests), count))
        images = torch.from_numpy(known_image_features(encoder, chosen))
        settings, inputs = replace(settings, backbone=encoder.description), {}
        torch.manual_seed(schedule.seed)
        if isinstance(settings, VseSettings):
            known, table = _word_table(given or load_word_vectors(vectors), train)
            sizes = {"image_width": images.shape[1], "word_width": table.shape[1]}
            embedder = Embedder(replace(settings, vocabulary=" ".join(known), **sizes), device)
            start = {"image_mean": images.mean(dim=0), "words.weight": torch.from_numpy(table)}
            inputs["vectors"] = hashlib.sha256(table.tobytes()).hexdigest()[:16]
        else:
            assert isinstance(settings, HeadsSettings)
            settings = replace(settings, width=images.shape[1], prototypes=len(images))
            embedder, start = Embedder(settings, device), {"prototypes": images}
            for rows in batched(track([*train, *val], "Caption features"), 96):
                embedder.caption_inputs([row.figure.caption for row in rows])
        embedder.model.load_state_dict(start, strict=False)
        training = data.record(train, val, **inputs)
        checkpoint = Checkpoint(output, "embedder", embedder.settings.stored(), training)
        return fit(EmbedderTask(embedder, train, val, schedule), checkpoint)


def _word_table(vectors: Any, rows: Sequence[Row]) -> tuple[list[str], np.ndarray]:
    """vse's words and their vectors, after a row of zeros for padding."""
    used = {word for row in rows for word in words(row.figure.caption)}
    known = [
        word
        for number, word in enumerate(vectors.index_to_key)
        if word in used or (number < _COMMON_WORDS and words(word) == [word])
    ]
    table = np.array([np.zeros(vectors.vector_size), *map(vectors.get_vector, known)])
    return ["<pad>", *known], table


def _equal(keys: Sequence[Hashable]) -> Tensor:
    """(keys, keys), 1 where two are equal."""
    numbers: dict[Hashable, int] = {}
    ids = torch.tensor([numbers.setdefault(key, len(numbers)) for key in keys])
    return (ids[:, None] == ids).float()
