"""Wikimedia's addresses. They are known by their shape, so mirrors and other wikis work too."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePath
from urllib.parse import parse_qs, quote, unquote, urlsplit

from witcap.figure import is_url

# Wikimedia serves only certain widths. The first leaves a landscape over 224 pixels tall.
THUMBNAIL_WIDTHS = (500, 330, 250)
# MediaWiki writes `thumbnail.<ext>` in place of a longer name.
_LONGEST_NAME_BYTES = 160

_UPLOAD = re.compile(
    r"(?P<repo>/wik[a-z]+/[\w-]+)(?:/thumb)?(?P<hash>/[0-9a-f]/[0-9a-f]{2})"
    r"/(?P<name>[^/]+)(?:/(?P<leaf>[^/]+))?"
)
# What stands before a thumbnail's width, and after it.
_LEAVES = {
    **dict.fromkeys(("jpg", "jpeg", "png", "gif"), ("", "{}")),
    **dict.fromkeys(("svg", "webp", "xcf", "stl"), ("", "{}.png")),
    **dict.fromkeys(("tif", "tiff"), ("lossy-page1-", "{}.jpg")),
    **dict.fromkeys(("pdf", "djvu"), ("page1-", "{}.jpg")),
    **dict.fromkeys(("ogg", "ogv", "webm", "mpg", "mpeg"), ("", "-{}.jpg")),
}
EXTENSION = rf"\.(?i:{'|'.join(_LEAVES)})"
# Names are localised (Datei:, Spezial:Dateipfad/), so a file is known by its extension.
_FILE_TITLE = re.compile(rf"[^:/]+:(?:[^/]+/(?:file/)?)?(?P<name>[^/]+{EXTENSION})")
_VIEWER = re.compile(r"(?:/media|mediaviewer)/(?P<title>.*?)(?:/(?P<use>\d{1,6}))?", re.S)
_LEAF = re.compile(r"(?P<before>(?:(?:loss|page|lang|qlow)[\w-]*?-)?)\d+px-(?P<after>.+)")
_NAMELESS = re.compile(
    r"(?:image|blob|download|thumbnail|untitled|clipboard|(?:pasted|screen ?shot).*)?"
    r"(?: ?\(\d+\))?(?:\.\w+)?",
    re.I,
)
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
    use: int = 1  # which of the file's uses in that article


def is_wikimedia(host: str) -> bool:
    return any(f".{host}".endswith(f".{domain}.org") for domain in _DOMAINS)


def is_on_wikimedia(url: str) -> bool:
    return is_wikimedia(urlsplit(url).hostname or "")


def wiki_file(url: str) -> WikiFile | None:
    """Read an upload, thumbnail, `File:` page, `Special:FilePath` or `#/media/File:` address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if upload := _UPLOAD.fullmatch(parts.path):
        return _uploaded(origin(url), upload)
    title, article_url, use = page_title(url), "", 1
    if viewer := _VIEWER.fullmatch(parts.fragment):
        article_url = "" if _FILE_TITLE.fullmatch(title) else url.partition("#")[0]
        title, use = unquote(viewer["title"]), int(viewer["use"] or 1)
    if not (found := _FILE_TITLE.fullmatch(title)):
        return None
    name = found["name"].replace(" ", "_")
    # The wiki's own redirect finds local and Commons files alike.
    redirect = f"{origin(url)}/wiki/Special:Redirect/file/{quote(name)}"
    addresses = [f"{redirect}?width={width}" for width in THUMBNAIL_WIDTHS]
    addresses += [redirect] * (_extension(name) in _DECODABLE)
    return WikiFile(name, tuple(addresses), origin(url), article_url, use)


def file_title(written: str) -> str:
    """The one spelling of a file's name that MediaWiki keeps."""
    name = "_".join(unicodedata.normalize("NFC", written).replace("_", " ").split())
    return name[:1].upper() + name[1:]


def file_name(location: str) -> str:
    """The name of the file that a path or URL points to."""
    if not is_url(location):
        return PurePath(location).name
    found = wiki_file(location)
    return found.name if found else unquote(re.split("[?#]", location)[0].rpartition("/")[2])


def wiki_name(name: str) -> str:
    """What a saved file is called on its wiki. Empty if a browser or a clipboard named it."""
    if leaf := _LEAF.fullmatch(name):
        name = re.sub(r"^(?:seek=[\d.:]+)?-", "", leaf["after"])
        name = re.sub(rf"({EXTENSION})(?:\.(?:png|jpg|webp))+$", r"\1", name)
    return "" if _NAMELESS.fullmatch(name) else name


def page_title(url: str) -> str:
    """The title in a `/wiki/Title` or `index.php?title=` address, or "" in any other."""
    parts = urlsplit(url)
    if parts.path.startswith("/wiki/"):
        return unquote(parts.path.removeprefix("/wiki/"))
    return parse_qs(parts.query).get("title", [""])[0] if parts.path.endswith("index.php") else ""


def wikipedia(language: str) -> str:
    return f"https://{language}.wikipedia.org"


def page_url(wiki: str, title: str) -> str:
    title = unicodedata.normalize("NFC", title).replace(" ", "_")
    return f"{wiki}/wiki/{quote(title, safe='/:(),')}"


def article_url(title: str, language: str = "en") -> str:
    return page_url(wikipedia(language), title)


def origin(url: str) -> str:
    parts = urlsplit(url)
    if is_wikimedia(parts.hostname or ""):
        return f"https://{parts.netloc.replace('.m.', '.')}"
    return f"{parts.scheme or 'https'}://{parts.netloc}"


def _extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _uploaded(host: str, upload: re.Match[str]) -> WikiFile:
    name = unquote(upload["name"])
    extension = _extension(name)
    short = name if len(name.encode()) <= _LONGEST_NAME_BYTES else f"thumbnail.{extension}"
    before, after = _LEAVES.get(extension, ("", "{}"))
    after = after.format(short)
    # A leaf may choose a page, a language or a moment, so only its width is changed.
    if leaf := _LEAF.fullmatch(unquote(upload["leaf"] or "")):
        before, after = leaf["before"], leaf["after"]
    # Thumbnails have a host of their own, and originals are only on the upload host.
    thumbs = host.replace("//upload.wikimedia.org", "//thumb.wikimedia.org")
    uploads = host.replace("//thumb.wikimedia.org", "//upload.wikimedia.org")
    path = f"{upload['hash']}/{quote(name)}"
    addresses = [
        f"{thumbs}{upload['repo']}/thumb{path}/{quote(f'{before}{width}px-{after}')}"
        for width in THUMBNAIL_WIDTHS
    ]
    # An image narrower than the thumbnail may be refused; its original is then small anyway.
    if extension in _DECODABLE and not re.search(r"page(?!1-)", before):
        addresses.append(f"{uploads}{upload['repo']}{path}")
    return WikiFile(name, tuple(addresses), _owner(host, upload["repo"]))


def _owner(host: str, repository: str) -> str:
    """The wiki behind an upload's folder, such as `/wikipedia/de`. A mirror serves both itself."""
    if not is_on_wikimedia(host):
        return host
    _, project, site = repository.split("/")
    return f"https://{site}.{'wikimedia' if site in ('commons', 'meta') else project}.org"
