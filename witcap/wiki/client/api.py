"""Queries to a wiki's Action API. They only read."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode, urlsplit

from witcap.errors import FetchError
from witcap.wiki.client.cached import Client

Json = dict[str, Any]

_PASSING = ("maxlag", "ratelimited", "readonly", "internal_api_error")
_UNKNOWN = ("badvalue", "unknown_action")


class UnknownCall(FetchError):
    """The wiki lacks the extension that would answer."""


def query(wiki: str, client: Client, fresh: bool = False, **asked: str) -> Json:
    """The first reply's `query`. `wiki` is an origin, and `fresh` passes over the cache."""
    return next(replies(wiki, client, fresh, **asked))


def pages(
    wiki: str, titles: Sequence[str], client: Client, fresh: bool = False, **asked: str
) -> dict[str, Json]:
    """By the titles as they are given, with redirects followed."""
    found = query(wiki, client, fresh, titles="|".join(titles), redirects="1", **asked)
    with reading(wiki):
        targets = {title: title for title in titles}
        for kind in ("normalized", "redirects"):
            changes = {change["from"]: change["to"] for change in found.get(kind, [])}
            targets = {title: changes.get(target, target) for title, target in targets.items()}
        named = {page["title"]: page for page in found.get("pages", [])}
    return {title: named[target] for title, target in targets.items() if target in named}


def replies(wiki: str, client: Client, fresh: bool = False, **asked: str) -> Iterator[Json]:
    """Each part of a long answer."""
    place = None
    while place != {}:
        reply = call(wiki, client, fresh, **asked | {"action": "query"} | (place or {}))
        with reading(wiki):
            place = {} if reply.get("continue") == place else dict(reply.get("continue", {}))
            part = reply["query"]
        yield part


def call(wiki: str, client: Client, fresh: bool = False, **asked: str) -> Json:
    url = f"{wiki}/w/api.php?{urlencode(asked | {'format': 'json', 'formatversion': '2'})}"
    name = urlsplit(wiki).netloc
    with reading(wiki):
        reply = json.loads(client.page(url, name, fresh))
        if "error" in reply:
            client.forget(url)
            code = reply["error"]["code"]
            passing = code.startswith(_PASSING)
            advice = "try again later" if passing else "check the title or the link"
            said = f"{name}: the wiki says “{reply['error'].get('info') or code}”; {advice}"
            raise (UnknownCall if code in _UNKNOWN else FetchError)(said, passing)
    return reply


@contextmanager
def reading(wiki: str) -> Iterator[None]:
    """Around code that picks a reply apart."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FetchError(f"{wiki}: its reply isn't a MediaWiki API's; check the link") from error
