"""An image's path or link as a figure, with what its file or its wiki says of it."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from witcap.errors import FetchError, ImageError, WitcapError
from witcap.figure import Context, ExistingCaption, Figure, ImageRef, article_key, is_url
from witcap.progress import notes
from witcap.text.language import figure_language
from witcap.wiki import addresses
from witcap.wiki.addresses import WikiFile
from witcap.wiki.client.cached import Client

# The API gives no captions, so each other use of a file costs a whole article.
_USES_READ = 4


def figure_for(
    image: str | Path | ImageRef | None,
    given: Context,
    client: Client,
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
    is_link = ref.data is None and is_url(ref.location)
    link = addresses.wiki_file(ref.location) if is_link else None
    if not link:
        return with_embedded_record(figure, client)
    figure = replace(figure, page_url=link.article_url, use=link.use)
    steps = (
        (_in_its_article, "the article's text", bool(link.article_url)),
        (_with_record, "the file's description", not {"description", "context"} & set(without)),
        (_with_other_uses, "the file's other captions", with_uses and "retrieval" not in without),
    )
    for step, what, is_wanted in steps:
        try:
            figure = step(figure, link, client) if is_wanted else figure
        except WitcapError as error:
            notes.warning("%s", note := f"Going on without {what}. {error}")
            figure = replace(figure, notes=(*figure.notes, note))
    title = addresses.page_title(link.article_url).replace("_", " ")
    context = figure.context.over(Context("" if "Special:" in title else title))
    return replace(figure, context=context)


def with_embedded_record(figure: Figure, client: Client) -> Figure:
    """For a local or uploaded file. One that can't be read is reported when its pixels are."""
    if not figure.image or is_url(figure.image.location):
        return figure
    from witcap.images.metadata import embedded_record

    try:
        data = client.images.load(figure.image).data
    except ImageError:
        return figure
    sidecar = client.images.sidecar(figure.image)
    try:
        record = embedded_record(data, sidecar.read_bytes() if sidecar else b"")
    except (WitcapError, OSError) as error:
        note = f"Going on without {sidecar}: {getattr(error, 'strerror', error)}"
        notes.warning("%s", note)
        figure = replace(figure, notes=tuple(dict.fromkeys((*figure.notes, note))))
        record = embedded_record(data)
    return figure.with_record(record)


def other_captions(
    figure: Figure, wiki: str, name: str, client: Client
) -> tuple[ExistingCaption, ...]:
    """Pages in the article's language come first. Only Wikimedia and `wiki` are asked."""
    from witcap.wiki.read.file_page import file_uses
    from witcap.wiki.read.reading import read_article

    own = {figure.article, article_key(addresses.page_title(figure.page_url))}
    pages = [
        url
        for url in dict.fromkeys(file_uses(wiki, name, client))
        if (url.startswith(f"{wiki}/") or addresses.is_on_wikimedia(url))
        and article_key(addresses.page_title(url)) not in own
    ]
    pages.sort(key=lambda url: f"//{figure_language(figure)}.wikipedia." not in url)
    found, errors = [], []
    for url in pages[:_USES_READ]:
        try:
            article = read_article(url, client)
        except WitcapError as error:
            # A page that has gone, or is no article, has no caption to miss.
            errors += [error] * (isinstance(error, FetchError) and error.passing)
            continue
        captions = [use.caption for use in article.uses(name) if use.caption]
        found += [ExistingCaption(text, article.title, url, article.language) for text in captions]
    if errors and not found:
        raise errors[0]
    return tuple(found)


def _in_its_article(figure: Figure, link: WikiFile, client: Client) -> Figure:
    from witcap.wiki.read.reading import read_article

    if figure.context.text:
        return figure
    article = read_article(link.article_url, client)
    lead, uses = Context(article.title, page_description=article.lead), article.uses(link.name)
    placed = uses[min(link.use, len(uses)) - 1].context if uses else lead
    context = figure.context.over(placed)
    return replace(figure, context=context, page_url=article.url, language=article.language)


def _with_record(figure: Figure, link: WikiFile, client: Client) -> Figure:
    from witcap.wiki.read.file_page import file_records

    record = file_records(link.wiki, [link.name], client).get(link.name, Context())
    return replace(figure, context=figure.context.over(record))


def _with_other_uses(figure: Figure, link: WikiFile, client: Client) -> Figure:
    return replace(figure, existing=other_captions(figure, link.wiki, link.name, client))
