"""The rows of an `_all` call: a DataFrame, `Sources`, a sheet's or folder's path, or a list of
images or of dicts."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from witcap.api.display import R, Results
from witcap.api.inputs import AnyContext, as_list, caption_of, context_of, figure_of, image_of
from witcap.batch.runner import Job, each, run
from witcap.errors import UsageError
from witcap.figure import BadRow, Figure, ImageRef, listed
from witcap.progress import bar, notes, silent, track
from witcap.sources.catalogue import fields_of, language_of_rows
from witcap.sources.columns import Chosen, Columns
from witcap.sources.formats import holds_figures
from witcap.sources.read import Sources
from witcap.sources.records import wit_figure
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import with_embedded_record


def run_all(
    job: Job[Figure, Any],
    shown: type[R],
    rows: Any,
    contexts: Any,
    columns: Chosen | None,
    client: Client,
    without: Collection[str],
    progress: bool,
    captions: Any = None,
) -> Results[R]:
    def as_figure(row: tuple[Any, AnyContext, object]) -> Figure:
        item, context, caption = row
        figure = _figure(item, context, client, without)
        if captions is None:
            return figure
        return replace(figure, caption=caption_of(caption, "the caption"))

    items = _items(rows, columns or {}, "image" not in listed(without))
    beside = (
        _one_each(contexts, len(items), "contexts"),
        _one_each(captions, len(items), "captions"),
    )
    given = (
        row[0] if isinstance(row[0], BadRow) else row for row in zip(items, *beside, strict=True)
    )
    figures = run(Job("Reading", each(as_figure), image_of=lambda row: _named(row[0])), given)
    done = run(replace(job, work=lambda rows: map(shown.of, job.work(rows), rows)), figures)
    frame = rows if hasattr(rows, "itertuples") else None
    results = Results[R](track(done, job.doing, len(items), bar if progress else silent), frame)
    if failed := [result.error for result in results if isinstance(result, BadRow)]:
        notes.warning("%d of %d rows failed. The first: %s", len(failed), len(items), failed[0])
    return results


@dataclass(frozen=True)
class _Fields:
    columns: Columns
    cells: Sequence[Any]
    language: str = ""

    @property
    def image(self) -> Any:
        return self.columns.fields(self.cells).get("image_url")


def _items(rows: Any, chosen: Chosen, needs_images: bool) -> list[Any]:
    if hasattr(rows, "itertuples"):
        columns = _columns(list(rows.columns), chosen, needs_images)
        language = language_of_rows(columns, rows.itertuples(False, None))
        return [_Fields(columns, row, language) for row in rows.itertuples(False, None)]
    if isinstance(rows, str | Path) and (Path(rows).is_dir() or holds_figures(Path(rows))):
        rows = Sources([rows], "all", columns=chosen)
    items: list[Any] = list(rows.rows()) if isinstance(rows, Sources) else as_list(rows)
    headers = {tuple(item) for item in items if _is_record(item)}
    read = {keys: _columns(keys, chosen, needs_images) for keys in headers}
    return [
        _Fields(read[tuple(item)], list(item.values())) if _is_record(item) else item
        for item in items
    ]


def _columns(headers: Sequence[Any], chosen: Chosen, needs_images: bool) -> Columns:
    columns = Columns.of([str(header) for header in headers], chosen)
    if missing := columns.missing(chosen):
        raise UsageError(f"there is no column “{missing[0]}”; choose from {columns.headers}")
    if needs_images and "image" not in columns.places:
        raise UsageError('no column holds the images; give columns={"image": HEADER}')
    if not columns.are_wits:
        notes.warning("The rows: %s", columns.account())
    return columns


def _figure(item: Any, context: AnyContext, client: Client, without: Collection[str]) -> Figure:
    if isinstance(item, Figure):
        item = replace(item, context=context_of(context).over(item.context))
        return with_embedded_record(item, client)
    if not isinstance(item, _Fields):
        return figure_of(item, context, client, without)
    own, image = wit_figure(fields_of(item.columns, item.cells, item.language), None), item.image
    image = None if isinstance(image, str) and not image.strip() else image
    figure = figure_of(image, context_of(context).over(own.context), client, without)
    return replace(
        figure,
        caption=own.caption,
        alt_text=own.alt_text,
        page_url=own.page_url or figure.page_url,
        language=own.language or figure.language,
        catalogued=own.catalogued,
        notes=(*figure.notes, *own.notes),
    )


def _named(item: Any) -> ImageRef | None:
    """What a row that can't be read is known by."""
    if isinstance(item, Figure):
        return item.image
    image = item.image if isinstance(item, _Fields) else item
    return image_of(image) if isinstance(image, str | os.PathLike) else None


def _is_record(item: Any) -> bool:
    return isinstance(item, Mapping) and item.keys() != {"bytes", "path"}


def _one_each(values: Any, count: int, name: str) -> list[Any]:
    """A single value holds for every row."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values] * count
    if len(values := list(values)) != count:
        raise UsageError(f"there are {len(values)} {name} for {count} rows; give one for each")
    return values
