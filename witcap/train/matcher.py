"""Training the weights that `rank` and `match` give the context, and calibrating them on `val`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from witcap.embed.embedder import Embedder
from witcap.evaluate.retrieval import Pairs
from witcap.frozen.features import known_image_features
from witcap.frozen.load import find_bert
from witcap.progress import batched, track
from witcap.rank import context_match
from witcap.rank.matcher import Matcher, MatchModel
from witcap.rank.settings import MatcherSettings
from witcap.store import caches
from witcap.store.checkpoint import Checkpoint
from witcap.train.calibration import calibrated
from witcap.train.data import Row, TrainingData, cache_images, require
from witcap.train.loop import Task, fit, output_folder
from witcap.train.schedule import Schedule

_PARTS = (("file-name", "description"), ("title",), ("text",))
_WITHHELD = [
    sum(some, ()) for size in range(len(_PARTS) + 1) for some in combinations(_PARTS, size)
]
# Rows are compared within groups of this size, so the work grows with the rows, not their square.
_GROUP = 400
# The softmax starts at about SigLIP's own temperature.
_SHARPNESS = 100.0
# Training pairs are often chosen for how well the backbone matches them, which flatters the image.
# This much noise on its scores leaves more weight to the context.
_IMAGE_NOISE = 0.02


@dataclass(frozen=True)
class Lists:
    """For each figure and mix of inputs, every caption of its group."""

    image_scores: Tensor  # (lists, captions)
    signals: Tensor  # (lists, captions, signals)
    is_own: Tensor  # (lists, captions)
    situations: Tensor  # (lists,)

    def only(self, chosen: list[int]) -> "Lists":
        return Lists(*(tensor[chosen] for tensor in vars(self).values()))

    def scores(self, model: MatchModel) -> Tensor:
        return model(self.image_scores, self.signals.float(), self.situations)

    def log_likelihoods(self, model: MatchModel) -> Tensor:
        scores = self.scores(model)
        chance = None if model.training else torch.Generator().manual_seed(0)
        scores = scores + _IMAGE_NOISE * torch.randn(scores.shape, generator=chance)
        logits = (scores * _SHARPNESS * model.log_sharpness.exp()).log_softmax(dim=1)
        return logits.masked_fill(~self.is_own, -torch.inf).logsumexp(dim=1)


class MatcherTask(Task[tuple[Lists, list[int]]]):
    metric = "log-likelihood"
    model: MatchModel

    def batches(self, epoch: int) -> list[tuple[Lists, list[int]]]:
        chance = self.chance(epoch)
        batches = []
        for lists in self.train:
            order = chance.sample(range(len(lists.situations)), len(lists.situations))
            batches += [(lists, chosen) for chosen in batched(order, self.schedule.batch_size)]
        return chance.sample(batches, len(batches))

    def loss(self, batch: tuple[Lists, list[int]]) -> Tensor:
        lists, chosen = batch
        return -lists.only(chosen).log_likelihoods(self.model).mean()

    def validate(self) -> float:
        """Also calibrates, so that whichever epoch is kept has its own probabilities."""
        scores = self.val.scores(self.model)
        for situation in range(len(context_match.SITUATIONS)):
            rows = self.val.situations == situation
            rows = rows if rows.any() else torch.ones_like(rows)
            self.model.calibration[situation] = calibrated(scores[rows], self.val.is_own[rows])
        return self.val.log_likelihoods(self.model).mean().item()


@caches.pinned()
def train_matcher(
    data: TrainingData,
    embedder: Checkpoint,
    text_encoder: str,
    schedule: Schedule,
    output: Path,
    device: torch.device,
) -> Checkpoint:
    figures = (figure for figure in data.training_figures(set_aside=True) if figure.image)
    val_figures = data.validation_figures()
    with output_folder(output):
        settings = MatcherSettings(
            signals=context_match.SIGNALS,
            situations=context_match.SITUATIONS,
            embedder_digest=embedder.digest(),
            text_encoder=find_bert(text_encoder, device).description,
        )
        matcher = Matcher(Embedder.load(embedder, device), settings, None)
        encoder = matcher.embedder.image_encoder
        train = data.spread([row for row in cache_images(figures, data, encoder) if row.digest])
        require(train, data.train, "a caption and an image, from articles that are set aside", 2)
        val = [row for row in cache_images(val_figures, data, encoder) if row.digest]
        require(val, data.val, "a caption and an image", 2)
        # An article's captions stay together, as they are each other's hardest negatives.
        train.sort(key=lambda row: row.figure.article)
        groups = [_lists(group, matcher) for group in batched(train, _GROUP)]
        task = MatcherTask(MatchModel(), groups, _lists(val[: 2 * _GROUP], matcher), schedule)
        checkpoint = Checkpoint(output, "matcher", settings.stored(), data.record(train, val))
        return fit(task, checkpoint, half=False, embedder=embedder)


@torch.no_grad()
def _lists(rows: Sequence[Row], matcher: Matcher) -> Lists:
    embedder = matcher.embedder
    pairs = Pairs.of((row.digest, row.figure.caption) for row in rows)
    features = torch.from_numpy(known_image_features(embedder.image_encoder, pairs.images))
    images = embedder.model.images(features.to(embedder.device)).cpu().numpy()
    image_scores = images @ embedder.captions(pairs.captions).T
    contexts = {row.digest: row.figure.context for row in rows}
    caption_vectors = matcher.caption_vectors(pairs.captions)
    owners, tables, situations = [], [], []
    for number, digest in enumerate(track(pairs.images, "Reading contexts")):
        variants = {context_match.situation(c): c for c in map(contexts[digest].without, _WITHHELD)}
        for situation, context in variants.items():
            table = context_match.measure(matcher.bert, context, pairs.captions, caption_vectors)
            owners.append(number)
            tables.append(table.astype(np.float16))
            situations.append(situation)
    arrays = (image_scores[owners], np.stack(tables), pairs.table()[owners], np.array(situations))
    return Lists(*map(torch.from_numpy, arrays))
