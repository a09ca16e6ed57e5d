"""A page's wikitext, and the form that opens the wiki's own “Show changes” for a new one."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlencode

from witcap.errors import FetchError
from witcap.progress import batched
from witcap.wiki.client import api
from witcap.wiki.client.cached import Client

_DIGEST = "sha1:"
_TITLES_AT_ONCE = 20  # a server refuses an address of over 8,000 characters


@dataclass(frozen=True)
class Form:
    """For a browser to post."""

    url: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Revision:
    wiki: str
    title: str
    number: int
    timestamp: str
    text: str

    @classmethod
    def newest(cls, wiki: str, title: str, client: Client) -> "Revision":
        return _revision(wiki, title, client, True, titles=title, redirects="1")

    @classmethod
    def numbered(cls, wiki: str, number: int, client: Client) -> "Revision":
        return _revision(wiki, f"revision {number}", client, False, revids=str(number))

    def show_changes(self, text: str, summary: str) -> Form:
        """It has no token, so it can't save. Naming this revision keeps later edits safe."""
        fields = {
            "wpTextbox1": text,
            "wpSummary": summary,
            "wpDiff": "1",
            "wpWatchthis": "1",  # or publishing would take the page off the editor's watchlist
            "editRevId": str(self.number),
            "wpEdittime": re.sub(r"\D", "", self.timestamp),
            "wpStarttime": f"{datetime.now(UTC):%Y%m%d%H%M%S}",
            "wpUltimateParam": "1",  # last, or the wiki takes the form for cut off
        }
        query = urlencode({"title": self.title, "action": "submit"})
        return Form(f"{self.wiki}/w/index.php?{query}", fields)


def newest_numbers(wiki: str, titles: Iterable[str], client: Client) -> dict[str, int]:
    """By title. A page that doesn't exist has 0."""
    numbers: dict[str, int] = {}
    for batch in batched(titles, _TITLES_AT_ONCE):
        pages = api.pages(wiki, batch, client, True, prop="info")
        numbers |= {title: page.get("lastrevid", 0) for title, page in pages.items()}
    return numbers


def digest(wikitext: str) -> str:
    """Stands for the revision of a saved file, however its lines end."""
    data = wikitext.replace("\r\n", "\n").rstrip().encode()
    return _DIGEST + hashlib.sha1(data, usedforsecurity=False).hexdigest()[:12]


def is_digest(revision: str) -> bool:
    return revision.startswith(_DIGEST)


def _revision(wiki: str, name: str, client: Client, fresh: bool, **asked: str) -> Revision:
    asked |= {"prop": "revisions", "rvprop": "ids|timestamp|content", "rvslots": "main"}
    with api.reading(wiki):
        page = api.query(wiki, client, fresh, **asked).get("pages", [{}])[0]
        found = page.get("revisions", [{}])[0]
        if "content" not in (slot := found.get("slots", {}).get("main", {})):
            raise FetchError(f"{name}: the wiki has no such page to edit; check the title")
        return Revision(wiki, page["title"], found["revid"], found["timestamp"], slot["content"])
