"""What a wiki says of its files: their records, and the pages that use them."""

from collections.abc import Sequence

import lxml.html

from witcap.figure import Context
from witcap.progress import batched
from witcap.text.language import ENGLISH, plain_code
from witcap.text.language_labels import labelled
from witcap.wiki.addresses import page_url
from witcap.wiki.client import api
from witcap.wiki.client.api import Json
from witcap.wiki.client.cached import Client
from witcap.wiki.read.record_markup import page_record

# The API's documentation asks for few titles with `extmetadata`.
TITLES_AT_ONCE = 10
# Never `DateTime`, which is the upload's.
_KEYS = "ImageDescription|ObjectName|DateTimeOriginal|Artist"
_HIDDEN = "//style | //script | //*[contains(translate(@style, ' ', ''), 'display:none')]"


def file_records(wiki: str, names: Sequence[str], client: Client) -> dict[str, Context]:
    """By name, for the files that the wiki at the origin `wiki` knows."""
    records = {}
    for batch in batched(dict.fromkeys(names), TITLES_AT_ONCE):
        with api.reading(wiki):
            pages = _pages(
                wiki, batch, client, prop="imageinfo|revisions", iiprop="extmetadata",
                iiextmetadatafilter=_KEYS, iiextmetadatamultilang="1",
                rvprop="content", rvslots="main",
            )  # fmt: skip
            for name, page in pages.items():
                if page.get("imageinfo"):
                    records[name] = _record_of(page)
    return records


def file_uses(wiki: str, name: str, client: Client) -> list[str]:
    """The addresses of articles that show a file: on every wiki if this is Commons."""
    with api.reading(wiki):
        page = _pages(
            wiki, [name], client, prop="fileusage|globalusage",
            funamespace="0", fulimit="50", gunamespace="0", gulimit="max",
        ).get(name, {})  # fmt: skip
        # Wikidata lists its items among them, which have no figures.
        uses = (use for use in page.get("globalusage", []) if "wikidata" not in use.get("wiki", ""))
        elsewhere = (str(use["url"]) for use in uses)
        return [*elsewhere, *(page_url(wiki, use["title"]) for use in page.get("fileusage", []))]


def _pages(wiki: str, names: list[str], client: Client, **asked: str) -> dict[str, Json]:
    found = api.pages(wiki, [f"File:{name}" for name in names], client, False, **asked)
    return {title.removeprefix("File:"): page for title, page in found.items()}


def _record_of(page: Json) -> Context:
    """A wiki without the CommonsMetadata extension gives only the page's wikitext."""
    metadata = page["imageinfo"][0].get("extmetadata") or {}
    is_read = any(value.get("source", "").startswith("commons-") for value in metadata.values())
    if is_read or not page.get("revisions"):
        return _record(metadata)
    wikitext = page["revisions"][0]["slots"]["main"].get("content", "")
    return page_record(wikitext).over(_record(metadata))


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
