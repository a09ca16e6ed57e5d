"""What a Python caller gives, as figures."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from PIL import Image

from witcap.errors import ImageError, WitcapError
from witcap.figure import Context, Figure, ImageRef, listed, text_of
from witcap.images import in_memory
from witcap.store.reading import is_text
from witcap.text.words import mended
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import figure_for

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
    figure = figure_for(ref, given, client, listed(without), with_uses)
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
