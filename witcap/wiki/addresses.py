"""Wikimedia's addresses. They are known by their shape, so mirrors and other wikis work too."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from urllib.parse import parse_qs, quote, unquote, urlsplit

# Wikimedia serves only a fixed list of widths. This one leaves a landscape over 224 pixels tall.
THUMBNAIL_WIDTH = 500
# MediaWiki writes `thumbnail.<ext>` in place of a longer name.
_LONGEST_NAME_BYTES = 160

_UPLOAD = re.compile(
    r"(?P<repo>/wik[a-z]+/[\w-]+)(?:/thumb)?(?P<hash>/[0-9a-f]/[0-9a-f]{2})/(?P<name>[^/]+)(?:/[^/]+)?"
)
# The namespace is localised (Datei:, Fichier:), so a file is known by its extension.
_FILE_TITLE = re.compile(
    r"[^:/]+:(?P<name>[^/]+\.(?:jpe?g|png|gif|svg|tiff?|webp|pdf|djvu|xcf|og[gv]|webm))", re.I
)
_LEAVES = {
    "svg": "{width}px-{name}.png",
    "webp": "{width}px-{name}.png",
    "xcf": "{width}px-{name}.png",
    "tif": "lossy-page1-{width}px-{name}.jpg",
    "tiff": "lossy-page1-{width}px-{name}.jpg",
    "pdf": "page1-{width}px-{name}.jpg",
    "djvu": "page1-{width}px-{name}.jpg",
    "ogg": "{width}px--{name}.jpg",
    "ogv": "{width}px--{name}.jpg",
    "webm": "{width}px--{name}.jpg",
}
_DECODABLE = ("jpg", "jpeg", "png", "gif", "webp", "tif", "tiff")
_DOMAINS = (
    *("wikipedia", "wikimedia", "wikibooks", "wikidata", "wikinews", "wikiquote", "wikisource"),
    *("wikiversity", "wikivoyage", "wiktionary", "mediawiki"),
)


@dataclass(frozen=True)
class WikiFile:
    name: str
    addresses: tuple[str, ...]  # tried in order; the first is also the cache key
    wiki: str  # the origin of the wiki that has its record
    article_url: str = ""  # set for a `#/media/File:` link


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://", "//"))


def is_wikimedia(host: str) -> bool:
    return any(f".{host}".endswith(f".{domain}.org") for domain in _DOMAINS)


def wiki_file(url: str) -> WikiFile | None:
    """Read an upload, thumbnail, `File:` page or `#/media/File:` address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if upload := _UPLOAD.fullmatch(parts.path):
        return _uploaded(origin(url), upload)
    if parts.fragment.startswith("/media/"):
        title = unquote(parts.fragment.removeprefix("/media/"))
        article_url = "" if _FILE_TITLE.fullmatch(page_title(url)) else url.partition("#")[0]
    else:
        title, article_url = page_title(url), ""
    if not (found := _FILE_TITLE.fullmatch(title)):
        return None
    name = found["name"].replace(" ", "_")
    # The wiki's own redirect finds local and Commons files alike.
    redirect = f"{origin(url)}/wiki/Special:Redirect/file/{quote(name)}?width={THUMBNAIL_WIDTH}"
    return WikiFile(name, (redirect,), origin(url), article_url)


def file_name(location: str) -> str:
    """The name of the file that a path or URL points to."""
    if not is_url(location):
        return PurePath(location).name
    found = wiki_file(location)
    return found.name if found else unquote(re.split("[?#]", location)[0].rpartition("/")[2])


def page_title(url: str) -> str:
    """The title in a `/wiki/Title` or `index.php?title=` address, or "" in any other."""
    parts = urlsplit(url)
    if parts.path.startswith("/wiki/"):
        return unquote(parts.path.removeprefix("/wiki/"))
    return parse_qs(parts.query).get("title", [""])[0] if parts.path.endswith("index.php") else ""


def parsoid_url(article_url: str) -> str:
    title = quote(page_title(article_url).replace(" ", "_"), safe="")
    return f"{origin(article_url)}/w/rest.php/v1/page/{title}/html"


def article_url(title: str, language: str = "en") -> str:
    return f"https://{language}.wikipedia.org/wiki/{quote(title.replace(' ', '_'), safe='/:(),')}"


def origin(url: str) -> str:
    parts = urlsplit(url)
    if is_wikimedia(parts.hostname or ""):
        return f"https://{parts.netloc.replace('.m.', '.')}"
    return f"{parts.scheme or 'https'}://{parts.netloc}"


def _uploaded(host: str, upload: re.Match[str]) -> WikiFile:
    name = unquote(upload["name"])
    extension = name.rpartition(".")[2].lower()
    short = name if len(name.encode()) <= _LONGEST_NAME_BYTES else f"thumbnail.{extension}"
    leaf = _LEAVES.get(extension, "{width}px-{name}").format(width=THUMBNAIL_WIDTH, name=short)
    # Thumbnails have a host of their own, and originals are only on the upload host.
    thumbs = host.replace("//upload.wikimedia.org", "//thumb.wikimedia.org")
    uploads = host.replace("//thumb.wikimedia.org", "//upload.wikimedia.org")
    path = f"{upload['hash']}/{quote(name)}"
    thumbnail = f"{thumbs}{upload['repo']}/thumb{path}/{quote(leaf)}"
    # An image narrower than the thumbnail may be refused; its original is then small anyway.
    original = (f"{uploads}{upload['repo']}{path}",) if extension in _DECODABLE else ()
    return WikiFile(name, (thumbnail, *original), _owner(host, upload["repo"]))


def _owner(host: str, repository: str) -> str:
    """The wiki behind an upload's folder, such as `/wikipedia/de`. A mirror serves both itself."""
    if not is_wikimedia(urlsplit(host).hostname or ""):
        return host
    _, project, site = repository.split("/")
    return f"https://{site}.{'wikimedia' if site in ('commons', 'meta') else project}.org"
