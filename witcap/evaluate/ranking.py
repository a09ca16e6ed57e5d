"""Ranking in both directions, with the whole set as the pool, beside the plain backbone."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from witcap.batch.jobs import IMAGES_AT_ONCE
from witcap.batch.runner import Job, run
from witcap.errors import WitcapError
from witcap.evaluate.retrieval import Pairs, Ranks, RetrievalScores
from witcap.figure import BadRow, Figure
from witcap.frozen.features import known_image_features, text_features
from witcap.progress import track
from witcap.rank.ranker import FigureRanker
from witcap.sources.read import Failures
from witcap.store import caches


@dataclass(frozen=True)
class Directions:
    image_to_caption: RetrievalScores
    caption_to_image: RetrievalScores


@dataclass(frozen=True)
class RankingReport:
    images: int
    captions: int
    chance_r10: float  # from image to caption
    systems: dict[str, Directions]
    fit_auc: dict[str, float | None]  # true captions against other articles' and their own's


@caches.pinned()
def evaluate_ranking(
    figures: Iterable[Figure],
    ranker: FigureRanker,
    failures: Failures,
    without: Collection[str] = (),
) -> RankingReport:
    embedder, matcher = ranker.embedder, ranker.matcher
    listed = [figure for figure in figures if figure.caption and figure.image]
    first: dict[str, Figure] = {}
    vectors: dict[str, np.ndarray] = {}
    loader, rows = ranker.client.images, []

    def embed(batch: Sequence[Figure]) -> list[str]:
        files = [loader.load(figure.image) for figure in batch]
        digests = [file.digest for file in files]
        vectors.update(zip(digests, embedder.images(files), strict=True))
        return digests

    job = Job("Embedding images", embed, IMAGES_AT_ONCE, loader)
    for figure, digest in zip(listed, track(run(job, listed), job.doing, len(listed)), strict=True):
        if isinstance(digest, BadRow):
            failures.add(digest.error)
        else:
            first.setdefault(digest, figure)
            rows.append((digest, figure.caption))
    pairs = Pairs.of(rows)
    if min(len(pairs.images), len(pairs.captions)) < 2:
        raise WitcapError("ranking needs two rows or more with an image and a caption; give more")

    captions = ranker.caption_vectors(pairs.captions)
    scores = {}
    if embedder.backbone:
        plain = known_image_features(embedder.backbone, pairs.images)
        scores["plain backbone"] = plain @ text_features(embedder.backbone, pairs.captions).T
    best = scores["embedder"] = np.stack([vectors[digest] for digest in pairs.images]) @ captions.T
    contexts = [first[digest].context.without(without) for digest in pairs.images]
    if any(map(matcher.reads, contexts)):
        by_image = best * ("image" not in without)
        rescored = zip(by_image, track(contexts, "Reading contexts"), strict=True)
        meanings = matcher.caption_vectors(pairs.captions)
        best = np.stack([matcher.scores(row, c, pairs.captions, meanings) for row, c in rescored])
        scores["context alone" if "image" in without else "embedder and context"] = best

    pool = len(pairs.captions)
    misses = [
        np.prod(1 - len(own) / np.arange(pool, max(pool - 10, len(own) - 1), -1))
        for own in pairs.captions_of
    ]
    chance_r10 = round(100 * (1 - float(np.mean(misses))), 1)
    systems = {name: Directions(*map(Ranks.scores, pairs.ranks(s))) for name, s in scores.items()}
    fit_auc = {}
    if matcher.model is not None and "image" not in without:
        fits = [matcher.fits(s, c) for s, c in zip(best, contexts, strict=True)]
        fit_auc = _fit_auc(np.array(fits), [first[d].article for d in pairs.images], pairs)
    return RankingReport(len(pairs.images), pool, chance_r10, systems, fit_auc)


def _fit_auc(fits: np.ndarray, articles: list[str], pairs: Pairs) -> dict[str, float | None]:
    is_true = pairs.table()
    names = np.array(articles)
    owners = names[[min(images) for images in pairs.images_of]]
    same = (names[:, None] == owners) & (owners != "")
    return {
        "other_articles": auc(fits[is_true], fits[~is_true & ~same]),
        "same_article": auc(fits[is_true], fits[~is_true & same]),
    }


def auc(positives: np.ndarray, negatives: np.ndarray) -> float | None:
    """The chance that a positive outscores a negative, with ties as half."""
    if not len(negatives):
        return None
    ordered = np.sort(negatives)
    below, up_to = (np.searchsorted(ordered, positives, side) for side in ("left", "right"))
    return round(float((below + up_to).mean()) / 2 / len(ordered), 4)
