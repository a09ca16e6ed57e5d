"""Choosing the rows to train on, and caching their images' features."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Any

from witcap.corpus.set_aside import is_set_aside
from witcap.errors import ImageError, WitcapError
from witcap.evaluate.labels import Case, read_cases
from witcap.figure import Figure, ImageRef, is_url
from witcap.frozen.encoder import ImageEncoder
from witcap.frozen.features import image_features
from witcap.frozen.read_ahead import readable_images
from witcap.generate.kinds import Kind
from witcap.images.crop import Crop
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.progress import batched, notes, track
from witcap.sources.read import ALL_LANGUAGES, Failures, Sources
from witcap.wiki.client.cached import Client

_MOST_LABELLED_IN_VAL = 60
_MOST_ARTICLES_IN_VAL = 500
_NO_RECORD = ", file_description='', file_date='', file_creator=''"


@dataclass(frozen=True)
class TrainingData:
    train: Sources
    val: Sources | None = None  # otherwise a share of `train`'s articles
    exclude: Sources | None = None  # test sets: rows that share an article or a file are dropped
    all_articles: bool = False  # train on the tenth that is set aside for rankers too
    command: str = ""
    per_article: int | None = None  # rows at most
    labels: Sequence[Path] = ()
    val_share: float = 0.1

    @cached_property
    def loader(self) -> ImageLoader:
        return Client(self.train.offline).images

    def training_figures(self, set_aside: bool = False) -> Iterable[Figure]:
        """Rows with a caption: those set aside for rankers, or all the others."""
        return (f for f in self.train.figures() if f.caption and self._takes(f, set_aside))

    def labelled_cases(self) -> tuple[list[Case], list[Case]]:
        """Those to train on, whatever the limit on rows, and a few to validate their kinds with."""
        every = replace(self.train, limit=None, failures=Failures(), quiet=True)
        cases = [c for c in read_cases(every, self.labels) if c.kinds] if self.labels else []
        aside = [c for c in cases if is_set_aside(c.figure) and self._takes(c.figure, True)]
        val = aside[:_MOST_LABELLED_IN_VAL]
        return [c for c in cases if self._takes(c.figure, False) and c not in val], val

    def _takes(self, figure: Figure, set_aside: bool) -> bool:
        is_ours = self.all_articles or is_set_aside(figure) == set_aside
        return is_ours and self._banned.isdisjoint(_identities(figure))

    @cached_property
    def _banned(self) -> set[tuple[str, str]]:
        val = _every_figure(self.val) if self.val else self.validation_figures()
        return self._excluded | {key for figure in val for key in _identities(figure)}

    @cached_property
    def _excluded(self) -> set[tuple[str, str]]:
        tests = _every_figure(self.exclude) if self.exclude else ()
        return {key for figure in tests for key in _identities(figure)}

    def validation_figures(self) -> Iterable[Figure]:
        if self.val:
            return (figure for figure in self.val.figures() if figure.caption)
        return (figure for figure in self._splittable() if _group(figure) in self._val_groups)

    @cached_property
    def _val_groups(self) -> set[tuple[bool, str]]:
        """Those set aside for rankers go first, as other models don't train on them anyway."""
        groups = sorted({*map(_group, self._splittable(with_pixels=False))})
        count = min(max(round(len(groups) * self.val_share), 2), _MOST_ARTICLES_IN_VAL)
        notes.info(
            "Validating on %d of %d articles or pictures.", min(count, len(groups)), len(groups)
        )
        return {*groups[:count]}

    def _splittable(self, with_pixels: bool = True) -> Iterable[Figure]:
        rows = (row for row in self.train.rows(with_pixels) if isinstance(row, Figure))
        return (row for row in rows if row.caption and self._excluded.isdisjoint(_identities(row)))

    def spread(self, rows: Sequence["Row"]) -> list["Row"]:
        """At most `per_article` of each article, by chance but with the best informed first."""
        order = random.Random(self.train.seed).sample(range(len(rows)), len(rows))
        order.sort(key=lambda n: (not rows[n].figure.context.is_described, not rows[n].digest))
        taken: Counter[str] = Counter()
        kept = []
        for number in order:
            article = rows[number].figure.article
            taken[article] += 1
            if not (article and self.per_article) or taken[article] <= self.per_article:
                kept.append(number)
        return [rows[number] for number in sorted(kept)]

    def record(self, rows: Sequence["Row"], val: Sequence["Row"], **inputs: Any) -> dict[str, Any]:
        """What a checkpoint says of its training. It names files without their folders.

        `inputs` identify whatever else the run reads. A run resumes only if `data` is the same.
        """
        records = (row.figure.context.without(["title", "text"]) for row in (*rows, *val))
        data = {
            "sources": [Path(name).name for name in self.train.names],
            "val": [Path(name).name for name in (self.val.names if self.val else ())],
            "rows": len(rows),
            "rows_with_image": sum(bool(row.digest) for row in rows),
            "all_articles": self.all_articles,
            "digest": _digest(map(_as_in_format_1, rows)),
            "val_digest": _digest(map(_as_in_format_1, val)),
            "record_digest": _digest(map(repr, records)),
            **({"labels_digest": _digest(repr(row.kinds) for row in rows)} if self.labels else {}),
            **inputs,
        }
        return {"command": self.command, "data": data}


@dataclass(frozen=True)
class Row:
    """A figure whose image's features are in the cache under `digest`, or that has none."""

    figure: Figure
    digest: str = ""
    neighbours: tuple[str, ...] = ()
    kinds: Mapping[Kind, str] = field(default_factory=dict)  # its labelled captions


def cache_images(
    figures: Iterable[Figure],
    data: TrainingData,
    encoder: ImageEncoder,
    crops: Sequence[Crop | None] = (None,),
    retrieve: Callable[[Figure, ImageFile], tuple[str, ...]] = lambda figure, file: (),
    keep_pixels: bool = False,
) -> list[Row]:
    """Compute each image's features once. A row whose image can't be had keeps only its text."""
    rows, missing = [], 0
    ours, theirs = tee(figures)
    files = readable_images((figure.image for figure in theirs), data.loader)
    for batch in batched(track(zip(ours, files, strict=True), "Image features"), 64):
        for crop in crops:
            image_features(encoder, [f for _, f in batch if isinstance(f, ImageFile)], crop)
        for figure, file in batch:
            if isinstance(file, ImageError) and figure.image:
                is_unfetched = is_url(figure.image.location) and not figure.image.data
                if (data.train.offline and is_unfetched) or figure.can_spare_its_picture:
                    missing += 1
                else:
                    data.train.failures.add(file)
            # Dropping the pixels that a source carried keeps memory to the text's size.
            image = figure.image and ImageRef(figure.image.name, figure.image.location)
            row = Row(figure if keep_pixels else replace(figure, image=image))
            if isinstance(file, ImageFile):
                row = Row(row.figure, file.digest, retrieve(figure, file))
            rows.append(row)
    if missing:
        notes.info("%d images aren't cached or at hand; their rows count as text only.", missing)
    return rows


def require(rows: Sequence[Row], sources: Sources | None, what: str, minimum: int = 1) -> None:
    if len(rows) < minimum:
        raise WitcapError(
            f"{sources or 'the rows split off to validate'}: {len(rows)} usable rows; training "
            f"needs at least {minimum} with {what}, and none that share an article or image with "
            "--val"
        )


def _as_in_format_1(row: Row) -> str:
    """What format 1 hashed, so that its paused runs can go on."""
    context = repr(row.figure.context.without(["description"])).replace(_NO_RECORD, "")
    return f"{row.digest}{row.figure.caption}{context}"


def _digest(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode())
    return digest.hexdigest()[:16]


def _every_figure(sources: Sources) -> Iterable[Figure]:
    """In any language. Bad rows are reported when the source is read for its own sake."""
    whole = replace(sources, language=ALL_LANGUAGES, limit=None)
    return (row for row in whole.rows() if isinstance(row, Figure))


def _group(figure: Figure) -> tuple[bool, str]:
    """An article's rows stay together, and with no article a picture's."""
    name = figure.article or figure.image_name or figure.caption
    return not is_set_aside(figure), _digest(["val", name])


def _identities(figure: Figure) -> list[tuple[str, str]]:
    """A Wikipedia file keeps its name across data sets. Any image is known by its place."""
    keys = [("place", figure.image.location if figure.image else "")]
    if not (figure.image or figure.article):
        keys += [("caption", figure.caption)]
    if figure.article:
        name = "" if figure.catalogued else figure.context.file_name  # each roll has its `01.jpg`
        keys += [("article", figure.article), ("file", name)]
    return [key for key in keys if key[1]]
