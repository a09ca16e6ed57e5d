"""What a Python caller gives, as figures."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from PIL import Image

from witcap.api.display import R, Results
from witcap.api.rows import Pace, in_batches
from witcap.errors import ImageError, UsageError, WitcapError
from witcap.figure import BadRow, Context, Figure, ImageRef, Row, text_of
from witcap.images import in_memory
from witcap.progress import notes
from witcap.sources.columns import Columns
from witcap.sources.formats import holds_figures
from witcap.sources.read import Sources
from witcap.sources.records import wit_figure
from witcap.store.reading import is_text
from witcap.text.words import mended
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import figure_for, with_embedded_record

# A path, a URL, bytes, an open file, a PIL image, an array, or `datasets`' {"bytes", "path"}.
AnyImage: TypeAlias = Any
AnyContext: TypeAlias = Context | str | float | None
_IN_MEMORY = "the image"


def image_of(image: AnyImage) -> ImageRef | None:
    if isinstance(image, ImageRef):
        return image
    if isinstance(image, str | os.PathLike):
        return ImageRef(os.fspath(image), os.fspath(image))
    if isinstance(image, Mapping) and {"bytes", "path"} & image.keys():
        return (
            _held(image["bytes"], image.get("path"))
            if image.get("bytes")
            else image_of(image.get("path"))
        )
    if isinstance(image, bytes | bytearray | memoryview):
        return _held(image)
    if isinstance(image, Image.Image):
        return _held(in_memory.encoded(image, _IN_MEMORY), getattr(image, "filename", ""))
    if hasattr(image, "read"):
        if hasattr(image, "getvalue"):  # a buffer that was just written stands at its end
            return _held(image.getvalue())
        return _held(image.read(), getattr(image, "name", ""))
    if getattr(image, "ndim", 0):
        return _held(in_memory.encoded(in_memory.from_array(image, _IN_MEMORY), _IN_MEMORY))
    if image is None or str(image) in ("nan", "<NA>"):
        return None
    raise ImageError(
        f"a {type(image).__name__} isn't an image; give a path, URL, bytes, PIL image or array"
    )


def _held(data: Any, name: object = "") -> ImageRef:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ImageError(f"{_IN_MEMORY}: it holds text, not bytes; open the file with `rb`")
    name = name if name and isinstance(name, str) else _IN_MEMORY
    return ImageRef(name, name, bytes(data))


def context_of(context: AnyContext) -> Context:
    """Plain text is the text around the image."""
    if not isinstance(context, Context):
        try:
            context = Context(section_text=text_of(context))
        except WitcapError as error:
            raise WitcapError(f"the context: {error} or a witcap.Context") from error
    return Context(**{name: mended(text) for name, text in vars(context).items()})


def figure_of(
    image: AnyImage,
    context: AnyContext,
    client: Client,
    without: Collection[str],
    with_uses: bool = False,
) -> Figure:
    given, ref = context_of(context), image_of(image)
    figure = figure_for(ref, given, client, without, with_uses)
    if ref and ref.name == _IN_MEMORY:  # which is no file's name
        return replace(figure, context=replace(figure.context, file_name=given.file_name))
    return figure


def caption_of(caption: object, name: str) -> str:
    if not isinstance(caption, str):
        raise WitcapError(f"{name} is {caption!r:.40}, not text; give text or leave it out")
    if not is_text(caption):
        raise WitcapError(f"{name}, {caption!r:.40}, holds half of a character; mend it")
    return caption


def as_list(items: Any) -> list[Any]:
    """One image or string, where a list could stand, is a list of one."""
    shape: Sequence[int] = getattr(items, "shape", ())
    is_one = (
        isinstance(items, str | bytes | bytearray | Mapping)
        or hasattr(items, "read")
        or not isinstance(items, Iterable)
        or len(shape) == 2
        or (len(shape) == 3 and shape[0] in (3, 4))
        or (len(shape) == 3 and shape[2] in (1, 3, 4))
    )
    return [items] if is_one else list(items)


@dataclass(frozen=True)
class Batch:
    """Rows: a DataFrame, `Sources`, a sheet's or folder's path, or a list of images or of dicts."""

    rows: Any
    contexts: Any
    columns: Mapping[str, str] | None
    client: Client
    without: Collection[str]
    captions: Any = None

    def run(
        self, work: Callable[[Figure], R], description: str, progress: bool, pace: Pace
    ) -> Results[R]:
        from tqdm.auto import tqdm

        is_frame = hasattr(self.rows, "itertuples")
        items = list(self._frame_rows()) if is_frame else self._items()
        contexts = _one_each(self.contexts, len(items), "contexts")
        captions = _one_each(self.captions, len(items), "captions")
        results: Results[R] = Results(given=self.rows if is_frame else None)

        def one(row: Row) -> R | BadRow:
            if isinstance(row, BadRow):
                return row
            try:
                return work(row)
            except UsageError:  # which every row would meet
                raise
            except WitcapError as error:
                return BadRow(row.image_name, str(error))

        rows = map(self._row, items, contexts, captions)
        done = in_batches(one, rows, pace, None if "image" in self.without else self.client.images)
        results.extend(tqdm(done, description, len(items), disable=not progress))
        if failed := [result.error for result in results if isinstance(result, BadRow)]:
            notes.warning("%d of %d rows failed. The first: %s", len(failed), len(items), failed[0])
        return results

    def _row(self, item: Any, context: AnyContext, caption: object) -> Row:
        if isinstance(item, BadRow):
            return item
        name = os.fspath(item) if isinstance(item, str | os.PathLike) else ""
        try:
            name = (figure := self._figure(item, context)).image_name
            if self.captions is None:
                return figure
            return replace(figure, caption=caption_of(caption, "the caption"))
        except UsageError:
            raise
        except WitcapError as error:
            return BadRow(name, str(error))

    def _items(self) -> list[Any]:
        rows = self.rows
        if isinstance(rows, str | Path) and (Path(rows).is_dir() or holds_figures(Path(rows))):
            rows = Sources([rows], "all", columns=self.columns or {})
        items: list[Any] = list(rows.rows()) if isinstance(rows, Sources) else as_list(rows)
        read = {keys: self._columns(keys) for keys in {tuple(i) for i in items if _is_record(i)}}
        return [
            _Fields(read[tuple(item)].fields(list(item.values()))) if _is_record(item) else item
            for item in items
        ]

    def _frame_rows(self) -> Iterator["_Fields"]:
        columns = self._columns(list(self.rows.columns))
        return (_Fields(columns.fields(row)) for row in self.rows.itertuples(False, None))

    def _columns(self, headers: Sequence[Any]) -> Columns:
        chosen = self.columns or {}
        columns = Columns.of([str(header) for header in headers], chosen)
        if missing := columns.missing(chosen):
            raise UsageError(f"there is no column “{missing[0]}”; choose from {columns.headers}")
        if "image" not in columns.places and "image" not in self.without:
            raise UsageError('no column holds the images; give columns={"image": HEADER}')
        if not columns.are_wits:
            notes.warning("The rows: %s", columns.account())
        return columns

    def _figure(self, item: Any, context: AnyContext) -> Figure:
        if isinstance(item, Figure):
            item = replace(item, context=context_of(context).over(item.context))
            return with_embedded_record(item, self.client)
        if not isinstance(item, _Fields):
            return figure_of(item, context, self.client, self.without)
        own = wit_figure(item, None)
        given = context_of(context).over(own.context)
        image = item.get("image_url")
        is_blank = isinstance(image, str) and not image.strip()
        figure = figure_of(None if is_blank else image, given, self.client, self.without)
        return replace(
            figure,
            caption=own.caption,
            alt_text=own.alt_text,
            page_url=own.page_url or figure.page_url,
            language=own.language or figure.language,
        )


class _Fields(dict[str, Any]):
    """A row under WIT's names."""


def _is_record(item: Any) -> bool:
    return isinstance(item, Mapping) and item.keys() != {"bytes", "path"}


def _one_each(values: Any, count: int, name: str) -> list[Any]:
    """A single value holds for every row."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values] * count
    if len(values := list(values)) != count:
        raise UsageError(f"there are {len(values)} {name} for {count} rows; give one for each")
    return values
