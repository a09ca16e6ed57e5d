"""The articles that an editor names: one by one, by category, or in a list such as PetScan's."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from witcap.errors import FetchError, WitcapError
from witcap.figure import is_url, text_of
from witcap.store import sheets
from witcap.store.delimited import split_lines
from witcap.store.reading import inner_suffix, lines_in, parse_json, read_lines
from witcap.wiki import addresses
from witcap.wiki.client.cached import Client
from witcap.wiki.client.categories import is_category, members
from witcap.wiki.client.pages import Home, PageLink
from witcap.wiki.client.site import CATEGORY, Site
from witcap.wiki.dialect import folded, namespace_of

_HEADERS = ("page url", "url", "link", "title", "page title", "article", "page")
_LINES_BEFORE_HEADER = 10
_LISTED = re.compile(r"[*#:\s]*\[\[:?([^\]|]+)")  # as in a wiki's own list


class WorkList:
    def __init__(self, client: Client, home: Home, depth: int = 0) -> None:
        self._client, self._home, self._depth = client, home, depth
        self._left_out: Counter[str] = Counter()
        self._site = cache(lambda wiki: Site.of(wiki, client))

    @property
    def notes(self) -> list[str]:
        return [f"Left out {what}: {count}." for what, count in self._left_out.items()]

    def articles(self, names: Iterable[str]) -> list[str]:
        """Links and paths, each once. A category gives its members'."""
        found = []
        for source in map(self._home.located, names):
            if category := self._category(source):
                found += members(category, self._depth, self._client, self._left_out)
            else:
                found.append(source)
        return list(dict.fromkeys(found))

    def listed(self, name: str) -> list[str]:
        """The names in a file, or at a PetScan or PagePile address."""
        if is_url(name):
            lines = list(lines_in(io.BytesIO(self._fetched(name)), name))
        elif inner_suffix(Path(name)) in sheets.SUFFIXES:
            book = sheets.Workbook(Path(name))
            rows = [list(map(text_of, row)) for row in book.rows(book.names[0])]
            found = self._in_table(rows)
            return [row[0] for row in rows if row and row[0].strip()] if found is None else found
        else:
            lines = list(read_lines(Path(name)))
        text = "".join(lines).strip()
        if text.startswith("<"):
            raise WitcapError(f"{name}: this is a web page; save the list as plain text or CSV")
        if inner_suffix(Path(name)) == ".json" or re.match(r"\{|\[\s*[\"{\]]", text):
            return self._in_json(name, text)
        if lines and lines[0].startswith('"number"'):  # PetScan's CSV
            lines = [line.replace('\\"', '""') for line in lines]
        is_table = inner_suffix(Path(name)) in (".csv", ".tsv")
        readings = ([line.cells for line in split_lines(name, lines, d)] for d in "\t,;")
        for rows in sorted(readings, key=lambda rows: -max(map(len, rows[:1]), default=0)):
            if (found := self._in_table(rows, least=1 if is_table else 2)) is not None:
                return found
        if is_table:  # of one column, with quotes around a title that has a comma
            lines = [",".join(line.cells).strip(",") for line in split_lines(name, lines, ",")]
        titles = (link[1] if (link := _LISTED.match(line)) else line for line in lines)
        return [title.strip() for title in titles if title.strip()[:1] not in ("", "#")]

    def _fetched(self, url: str) -> bytes:
        """PetScan tells of a fault, or of its maintenance, in a reply that passes for a list."""
        data = self._client.page(address := _as_data(url), url)
        if address != url and not re.match(rb'\s*\{(?!\s*"error")', data):
            self._client.forget(address)
            said = shorten(re.sub("<[^<>]*>", " ", data[:2000].decode(errors="replace")), 200)
            raise FetchError(f"{url}: it gave no list, but “{said}”; try again later", True)
        return data

    def _category(self, source: str) -> PageLink | None:
        # Whatever is wrong with a link is told when its article is read.
        with suppress(FetchError):
            link = PageLink.of(source, self._client) if is_url(source) else None
            return link if link and is_category(link, self._client) else None
        return None

    def _in_table(self, rows: Sequence[Sequence[str]], least: int = 1) -> list[str] | None:
        for number, row in enumerate(rows[:_LINES_BEFORE_HEADER]):
            headers = list(map(folded, row))
            if len(row) >= least and (own := next((h for h in _HEADERS if h in headers), "")):
                pages = (dict(zip(headers, cells, strict=False)) for cells in rows[number + 1 :])
                return list(self._titles((p.get(own, ""), p.get("namespace")) for p in pages))
        return None

    def _in_json(self, name: str, text: str) -> list[str]:
        try:
            listing = parse_json(text)
            pages = listing["*"][0]["a"]["*"] if "*" in listing else listing
            pages = pages["pages"] if isinstance(pages, dict) else pages
            pairs = [*map(_listed_page, pages)]
            language = _language_of(listing) if isinstance(listing, dict) else ""
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise WitcapError(
                f"{name}: this JSON isn't PetScan's or PagePile's; give one title on each line"
            ) from error
        if language is None and not self._home.address:
            raise WitcapError(f"{name}: its wiki isn't a Wikipedia; give its address with --wiki")
        home = self._home if self._home.address or not language else Home(language)
        split = (self._split(title, home) if n is None else (title, n) for title, n in pairs)
        titles = list(self._titles(split))
        return titles if home is self._home else [addresses.page_url(home.wiki, t) for t in titles]

    def _split(self, title: str, home: Home) -> tuple[str, int]:
        """A whole title as its name and its namespace. A category stays one, for its members."""
        if ": " in title.replace("_", " ") or not (prefix := namespace_of(title)) or is_url(title):
            return title, 0
        number = self._site(home.wiki).namespaces.get(prefix, 0)
        return (title, 0) if number in (0, CATEGORY) else (title.partition(":")[2], number)

    def _titles(self, pages: Iterable[tuple[str, Any]]) -> Iterator[str]:
        """PetScan's titles have no prefix, so a talk page's is its article's."""
        for title, namespace in pages:
            if not re.fullmatch(r"([01]([.,]0+)?|talk)?", folded(text_of(namespace))):
                self._left_out["pages that aren't articles"] += 1
            elif title.strip():
                yield title.strip()


def _listed_page(page: Any) -> tuple[str, Any]:
    """Its title, and its namespace unless the title has that."""
    if isinstance(page, str):
        return page, None
    prefix = "" if "title" in page else "page_"
    return page[f"{prefix}title"].strip(), page.get(f"{prefix}namespace", 0)


def _language_of(listing: dict[str, Any]) -> str | None:
    """Empty if it isn't said. PagePile names a database, and PetScan repeats its query."""
    asked = dict(parse_qsl(urlsplit(listing.get("a", listing).get("query", "")).query))
    project = asked.get("project", "wikipedia").replace("wikipedia", "wiki")
    other, manual = asked.get("common_wiki_other"), asked.get("manual_list_wiki")
    chosen = {
        "auto": None if "categories" in asked else manual or asked.get("search_wiki"),
        "manual": manual or other,
        "other": other,
        "wikidata": "wikidatawiki",
    }.get(asked.get("common_wiki", "auto"))
    database = chosen or listing.get("wiki") or asked.get("language", "") + project
    found = re.fullmatch(r"(?!commons|meta|species|wikidata)([a-z_-]*)wiki", database)
    return found[1].replace("_", "-") if found else None


def _as_data(url: str) -> str:
    """A tool's page as its list."""
    fields = dict(parse_qsl(urlsplit(url).query))
    if "psid" in fields:
        fields |= {"format": "json", "doit": "1"}
    elif "pagepile" in url and "id" in fields:
        fields = {"id": fields["id"], "action": "get_data", "format": "json", "doit": "1"}
    else:
        return url
    return f"{url.partition('?')[0]}?{urlencode(fields)}"
