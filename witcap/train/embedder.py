"""Training a joint embedder with the pairwise hinge loss."""

import random
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from witcap.checkpoint import Checkpoint
from witcap.embed.embedder import Embedder
from witcap.embed.embedder_models import Heads
from witcap.embed.encoders import find_backbone, find_image_encoder
from witcap.embed.features import known_image_features
from witcap.embed.hinge import hinge_loss
from witcap.embed.word_vectors import load_word_vectors
from witcap.evaluate.retrieval import Pairs
from witcap.presets import GLOVE, EmbedderSettings, Schedule
from witcap.progress import batched, track
from witcap.train.data import Row, TrainingData, cache_images, require
from witcap.train.loop import fit, output_folder
from witcap.words import words

# vse keeps the vectors of its training words and of this many common ones, so that its
# checkpoint stands alone and still reads words that training never showed it.
_COMMON_WORDS = 40_000
# Validation compares every image with every caption.
_MAX_VAL_ROWS = 5000


class EmbedderTask:
    metric = "mean reciprocal rank"

    def __init__(
        self, embedder: Embedder, train: list[Row], val: list[Row], schedule: Schedule
    ) -> None:
        self.embedder = embedder
        self.model = embedder.model
        self.train = train
        self.val = Pairs.of((row.digest, row.figure.caption) for row in val[:_MAX_VAL_ROWS])
        self.schedule = schedule

    def batches(self, epoch: int) -> list[list[Row]]:
        rows = random.Random(f"{self.schedule.seed}/{epoch}").sample(self.train, len(self.train))
        return list(batched(rows, self.schedule.batch_size))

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
        vectors = embedder.model.captions(embedder.caption_inputs(captions))
        return embedder.model.images(images.to(embedder.device)) @ vectors.T


def train_embedder(
    data: TrainingData,
    settings: EmbedderSettings,
    schedule: Schedule,
    output: Path,
    device: torch.device,
    vectors: str | Path = GLOVE,
) -> Checkpoint:
    figures = (figure for figure in data.training_figures() if figure.image)
    val_figures = data.validation_figures()
    is_vse = settings.architecture == "vse"
    with output_folder(output):
        word_vectors = load_word_vectors(vectors) if is_vse else None
        encoder = (find_image_encoder if is_vse else find_backbone)(settings.backbone, device)
        train = [row for row in cache_images(figures, data, encoder) if row.digest]
        require(train, data.train, "a caption and an image", minimum=2)
        val = [row for row in cache_images(val_figures, data, encoder) if row.digest]
        require(val, data.val, "a caption and an image", minimum=2)

        digests = list(dict.fromkeys(row.digest for row in train))
        chosen = random.Random(0).sample(digests, min(len(digests), settings.prototypes or 10_000))
        images = torch.from_numpy(known_image_features(encoder, chosen))
        settings = replace(settings, backbone=encoder.name, image_width=images.shape[1])
        torch.manual_seed(schedule.seed)
        if word_vectors is not None:
            used = {word for row in train for word in words(row.figure.caption)}
            known = [
                word
                for number, word in enumerate(word_vectors.index_to_key)
                if word in used or (number < _COMMON_WORDS and words(word) == [word])
            ]
            settings = replace(settings, word_width=word_vectors.vector_size)
            embedder = Embedder(settings, device, ["<pad>", *known])
            table = np.array([np.zeros(settings.word_width), *map(word_vectors.get_vector, known)])
            start = {"image_mean": images.mean(dim=0), "words.weight": torch.from_numpy(table)}
            embedder.model.load_state_dict(start, strict=False)
        else:
            count = min(settings.prototypes, len(images))
            embedder = Embedder(replace(settings, width=images.shape[1], prototypes=count), device)
            assert isinstance(embedder.model, Heads)
            embedder.model.prototypes.copy_(images[:count])
            for rows in batched(track([*train, *val], "Caption features"), 96):
                embedder.caption_inputs([row.figure.caption for row in rows])
        checkpoint = Checkpoint(output, "embedder", embedder.stored_settings(), data.record(train))
        return fit(EmbedderTask(embedder, train, val, schedule), schedule, checkpoint)


def _equal(keys: Sequence[Hashable]) -> Tensor:
    """(keys, keys), 1 where two are equal."""
    numbers: dict[Hashable, int] = {}
    ids = torch.tensor([numbers.setdefault(key, len(numbers)) for key in keys])
    return (ids[:, None] == ids).float()
