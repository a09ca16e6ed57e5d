"""Which wikis forbid machine-written text."""

import os
from urllib.parse import urlsplit

from witcap.figure import is_url
from witcap.wiki.addresses import origin

_FORBIDDING = {"en.wikipedia.org": "English Wikipedia", "es.wikipedia.org": "Spanish Wikipedia"}
_ADVICE = "Use the checks and people's captions, and write your own."


def forbids_generated(page_url: str) -> bool:
    return bool(_forbidding(page_url))


def rule(page_url: str) -> str:
    """What to say beside suggestions for a page, whose wiki may not be known."""
    if wiki := _forbidding(page_url):
        return f"{wiki} forbids machine-written text, which these suggestions are. {_ADVICE}"
    return "Suggestions are machine-written. English Wikipedia and some other wikis forbid that."


def _forbidding(page_url: str) -> str:
    host = urlsplit(origin(page_url)).netloc.lower() if is_url(page_url) else ""
    named = os.environ.get("WITCAP_NO_GENERATED", "").lower().replace(",", " ").split()
    return _FORBIDDING.get(host) or (host if host in named else "")
