"""An article from its link, its saved Parsoid HTML or its saved wikitext."""

import io
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from witcap.errors import WitcapError
from witcap.figure import ImageRef, is_url
from witcap.store.reading import as_text, inner_suffix, open_text
from witcap.wiki import addresses
from witcap.wiki.client.cached import Client
from witcap.wiki.client.pages import WIKITEXT_SUFFIXES, Home, PageLink
from witcap.wiki.client.revisions import digest
from witcap.wiki.read.article import Article, Uses
from witcap.wiki.read.markup import Reader
from witcap.wiki.read.parsoid import Redirect, parse_article

MAX_WIKITEXT_CHARACTERS = 5_000_000  # a wiki takes 2 MB


def read_article(
    source: str | Path, client: Client, home: Home | None = None, fresh: bool = False
) -> Article:
    """`fresh` passes over the cache, for an editor who may just have saved."""
    name = str(source)
    if not is_url(name):
        if (wikitext := saved_wikitext(Path(name))) is not None:
            return _from_wikitext(Path(name), wikitext, home or Home(), client)
        with open_text(Path(name)) as file:
            return parse_article(file.read(), name)
    url = name.partition("#")[0]
    if not (link := PageLink.of(url, client)):
        return parse_article(_fetched(url, name, client), name, url)
    try:
        article = _from_wiki(link, name, client, fresh)
    except Redirect as redirect:  # which only newer wikis follow themselves
        return _from_wiki(PageLink(link.wiki, redirect.target), name, client, fresh)
    if link.revision:
        note = f"This is revision {link.revision}, which may be old. Edits go into the newest."
        return replace(article, notes=(note,))
    return article


def saved_wikitext(path: Path) -> str | None:
    """None if the file is HTML."""
    if (suffix := inner_suffix(path)) not in (*WIKITEXT_SUFFIXES, ".txt"):
        return None
    with open_text(path) as file:
        text = file.read(MAX_WIKITEXT_CHARACTERS + 1)
    if suffix == ".txt" and "data-mw-section-id" in text:
        return None
    if len(text) > MAX_WIKITEXT_CHARACTERS:
        raise WitcapError(f"{path}: it is longer than any wiki's page; give one article")
    return text


def saved_title(path: Path) -> str:
    return path.name[: path.name.lower().rfind(inner_suffix(path))].replace("_", " ")


def _from_wiki(link: PageLink, name: str, client: Client, fresh: bool) -> Article:
    title = quote(link.title.replace(" ", "_"), safe="")
    route = f"revision/{link.revision}" if link.revision else f"page/{title}"
    html = _fetched(f"{link.wiki}/w/rest.php/v1/{route}/html", name, client, fresh)
    return parse_article(html, name, addresses.page_url(link.wiki, link.title))


def _fetched(url: str, name: str, client: Client, fresh: bool = False) -> str:
    with as_text(io.BytesIO(client.page(url, name, fresh)), name) as file:
        return file.read()


def _from_wikitext(path: Path, wikitext: str, home: Home, client: Client) -> Article:
    reader, title, uses = Reader(home.dialect(client)), saved_title(path), Uses()
    url, figures, passed_over = addresses.page_url(home.wiki, title), [], 0
    try:
        found = list(reader.figures(title, wikitext))
    except WitcapError as error:
        raise WitcapError(f"{path}: {error}; close them") from error
    for figure, place in found:
        if not place.is_figure or place.is_inline:
            passed_over += 1
        else:
            # The file's page leads to a local file as well as to one on Commons.
            address = addresses.page_url(home.wiki, f"File:{place.file_name}")
            caption = figure.caption or reader.caption(wikitext, place.footer)
            own = replace(figure, image=ImageRef(address, address), caption=caption, page_url=url)
            figures.append(uses.counted(own))
    unknown = ", ".join(sorted(reader.captions.unknown))
    notes = [f"Captions are read without these templates' words: {unknown}."] * bool(unknown)
    language = reader.dialect.language
    return Article(title, url, language, "", figures, [], passed_over, digest(wikitext), (*notes,))
