"""MediaWiki's XML dumps."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.store.reading import open_bytes
from witcap.wiki.markup import figures_in

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FILE_NAMESPACE = "6"


def read_dump(path: Path) -> Iterator[Figure]:
    prefixes = {"file", "image"}
    with open_bytes(path) as file:
        try:
            events = ElementTree.iterparse(file, events=("start", "end"))
            _, root = next(events)
            if root.tag.rpartition("}")[2] != "mediawiki":
                raise WitcapError(f"{path}: this XML isn't a MediaWiki dump; give pages-articles")
            language = root.get(_LANGUAGE, "en")
            for event, element in events:
                tag = element.tag.rpartition("}")[2] if event == "end" else ""
                if tag == "namespace" and element.get("key") == _FILE_NAMESPACE:
                    prefixes.add((element.text or "").casefold())
                elif tag == "page":
                    revisions = element.findall("{*}revision/{*}text")
                    if revisions and element.findtext("{*}ns", "0") == "0":
                        title = element.findtext("{*}title", "")
                        yield from figures_in(title, revisions[-1].text or "", language, prefixes)
                    root.clear()
        except ElementTree.ParseError as error:
            raise WitcapError(f"{path}: the XML is damaged ({error}); download it again") from error
