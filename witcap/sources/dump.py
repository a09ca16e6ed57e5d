"""MediaWiki's XML dumps."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from witcap.errors import WitcapError
from witcap.figure import BadRow, Row
from witcap.sources.choices import Choices, tally
from witcap.store.reading import open_bytes
from witcap.wiki.dialect import Dialect
from witcap.wiki.read.markup import Reader

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FILE_NAMESPACE = "6"


def read_dump(path: Path, choices: Choices) -> Iterator[Row]:
    reader, file_names = None, []
    passed: Counter[str] = Counter()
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
                    file_names.append(element.text or "")
                elif tag == "page":
                    reader = reader or Reader(Dialect.of(language, file_names))
                    yield from _rows(path, element, reader, passed)
                    root.clear()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise WitcapError(f"{path}: the XML is damaged ({error}); download it again") from error
    choices.left_out(path, passed)
    if reader and reader.captions.unknown:
        choices.note(f"{path}: captions lost the templates {tally(reader.captions.unknown)}.")


def _rows(path: Path, page: ElementTree.Element, reader: Reader, passed: Counter[str]) -> list[Row]:
    revisions, title = page.findall("{*}revision/{*}text"), page.findtext("{*}title", "")
    if not revisions or page.findtext("{*}ns", "0") != "0":
        passed["pages that aren't articles"] += 1
        return []
    try:
        figures = [figure for figure, _ in reader.figures(title, revisions[-1].text or "")]
    except WitcapError as error:
        return [BadRow("", f"{path}, page {title}: {error}; mend the page")]
    passed["images with no caption"] += sum(not figure.caption for figure in figures)
    return [figure for figure in figures if figure.caption]
