"""Which page a link, a title or a saved file stands for."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from witcap.errors import FetchError, UsageError
from witcap.figure import is_url
from witcap.store.reading import inner_suffix, is_text
from witcap.wiki import addresses
from witcap.wiki.client import api
from witcap.wiki.client.cached import Client
from witcap.wiki.client.site import Site
from witcap.wiki.dialect import Dialect

WIKITEXT_SUFFIXES = (".wiki", ".wikitext", ".mediawiki")
_LIST_SUFFIXES = (".json", ".tsv", ".csv", ".xlsx")
# A name that ends so is a file even if there is none, and isn't sent to a wiki as a title.
_SAVED_SUFFIXES = (*WIKITEXT_SUFFIXES, ".html", ".htm", ".txt", ".xml", *_LIST_SUFFIXES)
_PERMANENT = re.compile(
    r"special:(?:perma(?:nent)?link|redirect/revision|diff(?:/\d+)?)/(\d+)", re.I | re.A
)
_MAY_BE_PERMANENT = re.compile(r"[^:/]+:[^:]+/\d+")


@dataclass(frozen=True)
class Home:
    """The wiki that titles and saved wikitext belong to."""

    language: str = "en"
    address: str = ""  # of any page, on a wiki other than that language's Wikipedia

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z-]+", self.language):
            raise UsageError(f"--language {self.language}: give a Wikipedia's code, such as de")
        if self.address and not is_url(self.address):
            raise UsageError(f"--wiki {self.address}: give its address, from https://")

    @classmethod
    def at(cls, wiki: str) -> "Home":
        found = re.fullmatch(r"https://([a-z][a-z-]+)\.wikipedia\.org", wiki)
        return cls(found[1]) if found else cls(address=wiki)

    @property
    def wiki(self) -> str:
        return _origin(self.address) if self.address else addresses.wikipedia(self.language)

    def dialect(self, client: Client) -> Dialect:
        return Site.of(self.wiki, client).dialect if self.address else Dialect.of(self.language)

    def located(self, name: str) -> str:
        """A title becomes a link. Links and paths stay as they are."""
        if is_url(name) or _is_a_path(name):
            return name
        if not is_text(name):
            raise UsageError(f"{name}: this isn't UTF-8 text; set the terminal to UTF-8")
        return addresses.page_url(self.wiki, name.partition("#")[0].strip())


@dataclass(frozen=True)
class PageLink:
    """It names a title, a revision or both."""

    wiki: str
    title: str = ""
    revision: int | None = None

    @classmethod
    def of(cls, url: str, client: Client) -> "PageLink | None":
        """None for an address that isn't of a wiki's page."""
        wiki, title = _origin(url), addresses.page_title(url).replace("_", " ")
        fields = parse_qs(urlsplit(url).query)
        numbers = {
            key: int(own[0]) for key, own in fields.items() if re.fullmatch("[0-9]+", own[0])
        }
        if _MAY_BE_PERMANENT.fullmatch(title) and not _PERMANENT.fullmatch(title):
            title = Site.of(wiki, client).in_english(title)
        if permanent := _PERMANENT.fullmatch(title):
            return cls(wiki, "", int(permanent[1]))
        if revision := numbers.get("diff") or numbers.get("oldid"):
            return cls(wiki, title, revision)
        if "curid" in numbers:
            with api.reading(wiki):
                (page,) = api.query(wiki, client, pageids=str(numbers["curid"]))["pages"]
            if "title" not in page:
                raise FetchError(f"{url}: there is no such page; check the address")
            return cls(wiki, page["title"])
        return cls(wiki, title) if title else None


def _origin(url: str) -> str:
    try:
        return addresses.origin(url)
    except ValueError as error:
        raise FetchError(f"{url}: not a valid address; check it") from error


def _is_a_path(name: str) -> bool:
    # `Path` raises for a name that is too long for a file.
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112
        return True
    return name.startswith(("/", "./", "../")) or inner_suffix(Path(name or "_")) in _SAVED_SUFFIXES
