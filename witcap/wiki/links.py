"""What a person gives on the command line or the web page, as an article or a figure."""

import hashlib
import io
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from witcap.errors import FetchError, WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.progress import notes
from witcap.store.files import cache_folder, replacing
from witcap.store.reading import as_text, open_text
from witcap.wiki import addresses
from witcap.wiki.loader import ImageLoader

if TYPE_CHECKING:
    from witcap.wiki.parsoid import Article

# An editor who has just changed a caption expects to see the change.
_FRESH_SECONDS = 60


def read_article(source: str | Path, loader: ImageLoader) -> "Article":
    """An article from its URL, or from saved Parsoid HTML."""
    from witcap.wiki.parsoid import parse_article

    name = str(source)
    if not addresses.is_url(name):
        with open_text(Path(source)) as file:
            return parse_article(file.read(), name)
    page_url = name.partition("#")[0]
    url = addresses.parsoid_url(page_url) if addresses.page_title(page_url) else page_url
    cached = cache_folder("articles") / hashlib.sha256(url.encode()).hexdigest()
    if not cached.exists() and loader.offline:
        raise FetchError(f"{name}: it isn't cached; run once without --offline", True)
    if not cached.exists() or not (
        loader.offline or time.time() - cached.stat().st_mtime < _FRESH_SECONDS
    ):
        with replacing(cached) as partial:
            partial.write_bytes(loader.fetcher.get(url))
    with as_text(io.BytesIO(cached.read_bytes()), name) as file:
        return parse_article(file.read(), name, page_url)


def figure_for(image: str | Path | ImageRef | None, given: Context, loader: ImageLoader) -> Figure:
    """A path or URL as a figure. A `#/media/File:` link fills in the context that isn't given."""
    given.check_size("the context")
    if image is None:
        return Figure(context=given)
    ref = image if isinstance(image, ImageRef) else ImageRef(str(image), str(image))
    figure = Figure(ref, context=given.over(Context(file_name=addresses.file_name(ref.name))))
    is_link = ref.data is None and addresses.is_url(ref.location)
    link = addresses.wiki_file(ref.location) if is_link else None
    if not link or not link.article_url:
        return figure
    title = addresses.page_title(link.article_url).replace("_", " ")
    if given.text:
        return replace(figure, context=figure.context.over(Context(title)))
    try:
        article = read_article(link.article_url, loader)
    except WitcapError as error:
        notes.warning("Going on without the article's text. %s", error)
        return replace(figure, context=figure.context.over(Context(title)))
    known = (
        f for f in (*article.figures, *article.in_templates) if f.context.file_name == link.name
    )
    placed = next(known, Figure(context=Context(article.title, page_description=article.lead)))
    context = figure.context.over(placed.context)
    return replace(figure, context=context, page_url=article.url, language=article.language)
