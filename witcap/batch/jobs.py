"""The jobs that commands and the Python `_all` calls give to the runner."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from witcap.batch.journal import Resume
from witcap.batch.runner import Job, each
from witcap.caption.suggestions import Suggestions
from witcap.check.checker import Check, FigureChecker
from witcap.check.judge import Judge
from witcap.figure import Figure, FoundImage, is_url, listed
from witcap.images.loader import ImageLoader
from witcap.images.xmp import sidecar_of
from witcap.progress import notes
from witcap.rank.ranking import Ranking
from witcap.store.files import fingerprint
from witcap.text.language import is_english
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import with_embedded_record

if TYPE_CHECKING:  # checks may never need torch
    from witcap.caption.alt import AltPipeline
    from witcap.caption.pipeline import Pipeline
    from witcap.embed.embedder import Embedder
    from witcap.rank.pool import CaptionPool
    from witcap.rank.ranker import FigureRanker

IMAGES_AT_ONCE = 32


def captioning(
    pipeline: "Pipeline",
    count: int = 5,
    without: Collection[str] = (),
    references: Mapping[Figure, Collection[str]] | None = None,
) -> Job[Figure, Suggestions]:
    """`references` are the captions that each row will be scored against, and must not retrieve."""
    without = sorted(listed(without))

    def known(figure: Figure) -> list[str]:
        return sorted((references or {}).get(figure, ()))

    def work(rows: Sequence[Figure]) -> list[Suggestions]:
        return pipeline.caption_figures([*map(prepared, rows)], count, without, [*map(known, rows)])

    prepared = _preparing(pipeline.client)
    # Opening the index now makes a damaged one stop the run, and not fail each row.
    settings = pipeline.key, "retrieval" in without or pipeline.index.key, count, without
    return Job(
        "Captioning",
        work,
        pipeline.batch_size,
        None if "image" in without else pipeline.client.images,
        resume=Resume(
            Suggestions, settings, lambda f: (_identity(f), known(f)), _is_whole(pipeline.judge)
        ),
    )


def describing(
    pipeline: "AltPipeline", count: int = 3, without: Collection[str] = ()
) -> Job[Figure, Suggestions]:
    pipeline.load()
    without, prepared = sorted(listed(without)), _preparing(pipeline.client)
    settings = pipeline.key, pipeline.retrieves(without) and pipeline.index.key, count, without
    return Job(
        "Describing",
        each(lambda figure: pipeline.alt_figure(prepared(figure), count=count, without=without)),
        loader=pipeline.client.images,
        resume=Resume(Suggestions, settings, _identity, _is_whole(pipeline.judge)),
    )


def checking(checker: FigureChecker, without: Collection[str] = ()) -> Job[Figure, Check]:
    without, client = sorted(listed(without)), checker.client
    return Job(
        "Checking",
        each(lambda row: checker.check_figure(with_embedded_record(row, client), without=without)),
        loader=None if "image" in without else client.images,
        resume=Resume(Check, (checker.key, without), _identity, _is_whole(checker.judge)),
    )


def ranking(
    ranker: "FigureRanker", captions: Sequence[str], top: int | None, without: Collection[str]
) -> Job[Figure, Ranking]:
    without = listed(without)

    def work(figures: Sequence[Figure]) -> list[Ranking]:
        return [_cut(whole, top) for whole in ranker.rank_figures(figures, captions, without)]

    loader = None if "image" in without else ranker.client.images
    return Job("Ranking", work, IMAGES_AT_ONCE, loader)


def matching(
    pool: "CaptionPool", top: int, without: Collection[str], keeps_shortlists: bool
) -> Job[Figure, Ranking]:
    def work(figures: Sequence[Figure]) -> list[Ranking]:
        kept = None if keeps_shortlists else top
        return [_cut(whole, kept) for whole in pool.match(figures, top, without)]

    lines = hashlib.sha256(repr(pool.lines).encode()).hexdigest()
    settings = pool.ranker.key, lines, top, sorted(without), keeps_shortlists
    loader = None if "image" in without else pool.ranker.client.images
    return Job(
        "Matching", work, IMAGES_AT_ONCE, loader, resume=Resume(Ranking, settings, _identity)
    )


def searching(text: str, embedder: "Embedder", loader: ImageLoader) -> Job[Figure, FoundImage]:
    (vector,) = embedder.captions([text])

    def work(figures: Sequence[Figure]) -> list[FoundImage]:
        images = embedder.images([loader.load(figure.image) for figure in figures])
        found = zip(figures, images, strict=True)
        return [FoundImage(f.image_name, round(float(image @ vector), 4)) for f, image in found]

    return Job("Embedding images", work, IMAGES_AT_ONCE, loader)


def _cut(whole: Ranking, top: int | None) -> Ranking:
    return replace(whole, ranking=whole.ranking[:top])


def _is_whole(judge: Judge) -> Callable[[object], bool]:
    """What was judged without the model isn't kept for a later run."""
    return lambda _: not judge.shortfall


def _preparing(client: Client) -> Callable[[Figure], Figure]:
    """For rows that a generator will write about."""
    note = cache(
        lambda: notes.warning("Some rows aren't English; their notes say what that means.")
    )

    def prepared(figure: Figure) -> Figure:
        if not is_english(figure):
            note()
        return with_embedded_record(figure, client)

    return prepared


def _identity(figure: Figure) -> tuple[Figure, str]:
    """With its file's contents, which hold the pixels and may hold a record."""
    if figure.image and figure.image.data is not None:
        return figure, hashlib.sha256(figure.image.data).hexdigest()
    if figure.image and not is_url(figure.image.location):
        with suppress(OSError, ValueError):  # the row's work reports that
            files = (path := Path(figure.image.location)), sidecar_of(path)
            return figure, " ".join(map(fingerprint, filter(None, files)))
    return figure, ""
