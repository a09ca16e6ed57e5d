"""What a wiki says of its files: their records, and the pages that use them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import lxml.html

from witcap.errors import FetchError
from witcap.figure import Context
from witcap.progress import batched
from witcap.text.language import ENGLISH, plain_code
from witcap.text.language_labels import labelled
from witcap.wiki.loader import ImageLoader

Json = dict[str, Any]

# The API's documentation asks for few titles with `extmetadata`.
_TITLES_AT_ONCE = 10
# Never `DateTime`, which is the upload's.
_KEYS = "ImageDescription|ObjectName|DateTimeOriginal|Artist"
_HIDDEN = "//style | //script | //*[contains(translate(@style, ' ', ''), 'display:none')]"


def file_records(wiki: str, names: Sequence[str], loader: ImageLoader) -> dict[str, Context]:
    """By name, for the files that the wiki at the origin `wiki` knows."""
    records = {}
    for batch in batched(dict.fromkeys(names), _TITLES_AT_ONCE):
        with _reading(wiki):
            pages = _pages(
                wiki, batch, loader, prop="imageinfo", iiprop="extmetadata",
                iiextmetadatafilter=_KEYS, iiextmetadatamultilang="1",
            )  # fmt: skip
            for name, page in pages.items():
                if page.get("imageinfo"):
                    records[name] = _record(page["imageinfo"][0].get("extmetadata") or {})
    return records


def file_uses(wiki: str, name: str, loader: ImageLoader) -> list[str]:
    """The addresses of articles that show a file: on every wiki if this is Commons."""
    with _reading(wiki):
        page = _pages(
            wiki, [name], loader, prop="fileusage|globalusage",
            funamespace="0", fulimit="50", gunamespace="0", gulimit="max",
        ).get(name, {})  # fmt: skip
        here = (use["title"].replace(" ", "_") for use in page.get("fileusage", []))
        elsewhere = (str(use["url"]) for use in page.get("globalusage", []))
        return [*elsewhere, *(f"{wiki}/wiki/{quote(title, safe='/:(),')}" for title in here)]


def _pages(wiki: str, names: list[str], loader: ImageLoader, **asked: str) -> dict[str, Json]:
    titles = {f"File:{name}": name for name in names}
    asked |= {"action": "query", "format": "json", "formatversion": "2", "redirects": "1"}
    url = f"{wiki}/w/api.php?{urlencode(asked | {'titles': '|'.join(titles)})}"
    reply = json.loads(loader.page(url, wiki))
    if "error" in reply:
        raise FetchError(f"{wiki}: its API says {reply['error']['code']}; try again later", True)
    query = reply["query"]
    for change in (*query.get("normalized", []), *query.get("redirects", [])):
        if change["from"] in titles:
            titles[change["to"]] = titles[change["from"]]
    return {titles[page["title"]]: page for page in query["pages"] if page["title"] in titles}


@contextmanager
def _reading(wiki: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise FetchError(f"{wiki}: its reply isn't a MediaWiki API's; check the link") from error


def _record(metadata: Json) -> Context:
    def by_language(key: str) -> dict[str, str]:
        value = metadata.get(key, {}).get("value", "")
        values = value if isinstance(value, dict) else {"": value}
        texts = {plain_code(code): _text(v) for code, v in values.items() if code != "_type"}
        return {code: text for code, text in texts.items() if text}

    def one(key: str) -> str:
        texts = by_language(key)
        return texts.get(ENGLISH) or next(iter(texts.values()), "")

    # An artwork has a title. For any other file this key repeats the name.
    is_titled = metadata.get("ObjectName", {}).get("source") != "mediawiki-metadata"
    described = (by_language("ObjectName") if is_titled else {}) | by_language("ImageDescription")
    return Context(
        file_description=labelled(described),
        file_date=one("DateTimeOriginal"),
        file_creator=one("Artist"),
    )


def _text(markup: object) -> str:
    """As a browser shows it, a line for each block."""
    root = lxml.html.fragment_fromstring(str(markup), create_parent=True)
    for element in root.xpath(_HIDDEN):
        element.drop_tree()
    for element in root.xpath("//br | //p | //div | //li | //tr"):
        element.text, element.tail = f"\n{element.text or ''}", f"\n{element.tail or ''}"
    lines = (" ".join(line.split()) for line in root.text_content().splitlines())
    return "\n".join(filter(None, lines))
