"""What a person gives on the command line or the web page, as an article or a figure."""

import io
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from witcap.errors import ImageError, WitcapError
from witcap.figure import Context, ExistingCaption, Figure, ImageRef, article_key
from witcap.progress import notes
from witcap.store.reading import as_text, open_text
from witcap.text.language import figure_language
from witcap.wiki import addresses
from witcap.wiki.addresses import WikiFile
from witcap.wiki.loader import ImageLoader

if TYPE_CHECKING:
    from witcap.wiki.parsoid import Article

# The API gives no captions, so each other use of a file costs a whole article.
_USES_READ = 4


def read_article(source: str | Path, loader: ImageLoader) -> "Article":
    """An article from its URL, or from saved Parsoid HTML."""
    from witcap.wiki.parsoid import parse_article

    name = str(source)
    if not addresses.is_url(name):
        with open_text(Path(source)) as file:
            return parse_article(file.read(), name)
    page_url = name.partition("#")[0]
    url = addresses.parsoid_url(page_url) if addresses.page_title(page_url) else page_url
    with as_text(io.BytesIO(loader.page(url, name)), name) as file:
        return parse_article(file.read(), name, page_url)


def figure_for(
    image: str | Path | ImageRef | None,
    given: Context,
    loader: ImageLoader,
    without: Collection[str] = (),
    with_uses: bool = False,
) -> Figure:
    """A path or URL as a figure. The file, or its wiki, fills in the context that isn't given.

    What can't be fetched becomes a note. Nothing is fetched for what `without` withholds.
    `with_uses` also asks the wiki for the file's captions on other pages.
    """
    given.check_size("the context")
    if image is None:
        return Figure(context=given)
    ref = image if isinstance(image, ImageRef) else ImageRef(str(image), str(image))
    figure = Figure(ref, context=given.over(Context(file_name=addresses.file_name(ref.name))))
    is_link = ref.data is None and addresses.is_url(ref.location)
    link = addresses.wiki_file(ref.location) if is_link else None
    if not link:
        return with_embedded_record(figure, loader)
    steps = (
        (_in_its_article, "the article's text", bool(link.article_url)),
        (_with_record, "the file's description", not {"description", "context"} & set(without)),
        (_with_other_uses, "the file's other captions", with_uses and "retrieval" not in without),
    )
    for step, what, is_wanted in steps:
        try:
            figure = step(figure, link, loader) if is_wanted else figure
        except WitcapError as error:
            notes.warning("%s", note := f"Going on without {what}. {error}")
            figure = replace(figure, notes=(*figure.notes, note))
    title = addresses.page_title(link.article_url).replace("_", " ")
    return replace(figure, context=figure.context.over(Context(title)))


def with_embedded_record(figure: Figure, loader: ImageLoader) -> Figure:
    """For a local or uploaded file. One that can't be read is reported when its pixels are."""
    if figure.image and not addresses.is_url(figure.image.location):
        from witcap.images.metadata import embedded_record

        with suppress(ImageError):
            record = embedded_record(loader.load(figure.image).data)
            return replace(figure, context=figure.context.over(record))
    return figure


def _in_its_article(figure: Figure, link: WikiFile, loader: ImageLoader) -> Figure:
    if figure.context.text:
        return figure
    article = read_article(link.article_url, loader)
    lead = Figure(context=Context(article.title, page_description=article.lead))
    placed = next(iter(_uses(article, link)), lead).context
    context = figure.context.over(placed)
    return replace(figure, context=context, page_url=article.url, language=article.language)


def _with_record(figure: Figure, link: WikiFile, loader: ImageLoader) -> Figure:
    from witcap.wiki.file_page import file_records

    record = file_records(link.wiki, [link.name], loader).get(link.name, Context())
    return replace(figure, context=figure.context.over(record))


def _with_other_uses(figure: Figure, link: WikiFile, loader: ImageLoader) -> Figure:
    """Pages in the article's language come first. Only Wikimedia and the link's wiki are asked."""
    from witcap.wiki.file_page import file_uses

    own = {figure.article, article_key(addresses.page_title(link.article_url))}
    pages = [
        url
        for url in dict.fromkeys(file_uses(link.wiki, link.name, loader))
        if (url.startswith(f"{link.wiki}/") or addresses.is_wikimedia(urlsplit(url).hostname or ""))
        and article_key(addresses.page_title(url)) not in own
    ]
    pages.sort(key=lambda url: f"//{figure_language(figure)}.wikipedia." not in url)
    found, errors = [], []
    for url in pages[:_USES_READ]:
        try:
            article = read_article(url, loader)
        except WitcapError as error:
            errors.append(error)
            continue
        captions = [use.caption for use in _uses(article, link) if use.caption]
        found += [ExistingCaption(text, article.title, url, article.language) for text in captions]
    if errors and not found:
        raise errors[0]
    return replace(figure, existing=tuple(found))


def _uses(article: "Article", link: WikiFile) -> list[Figure]:
    figures = (*article.figures, *article.in_templates)
    return [figure for figure in figures if figure.context.file_name == link.name]
