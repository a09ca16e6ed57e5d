"""Commons' categories and files, as a table like any catalogue's."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from witcap.errors import FetchError, UsageError, WitcapError
from witcap.figure import Context, is_url
from witcap.progress import batched, track
from witcap.sources.tables import Table, table_of
from witcap.store.reading import first_line, read_lines
from witcap.text.description import description_sentences
from witcap.text.language import ENGLISH, plain_code
from witcap.text.language_labels import by_language, labelled
from witcap.wiki import addresses
from witcap.wiki.client import api
from witcap.wiki.client.cached import Client
from witcap.wiki.client.categories import is_category, members
from witcap.wiki.client.pages import PageLink
from witcap.wiki.read import structured
from witcap.wiki.read.structured import COMMONS, Structured

Wanted = Literal["uncaptioned", "captioned", "all"]

_TITLE = re.compile(r"(?i):?(?:category|file|image):|(?:https?:)?//\S+/wiki/[^/\s]+:")
_HEADERS = (
    *("file_name", "image", "commons_id", "language", "caption", "description", "other_captions"),
    *("date", "creator", "depicts"),
)
_NONE = Structured({}, [])


def wiki_names(name: str) -> list[str]:
    """A title or a link itself, or a text file's lines if they are such. Otherwise none."""
    if not os.path.exists(name):  # noqa: PTH110
        return [name] * bool(is_url(name) or _TITLE.match(name))
    path = Path(name)
    if path.suffix.lower() == ".txt" and path.is_file() and _TITLE.match(first_line(path)):
        return [line.strip() for line in read_lines(path) if line.strip()]
    return []


@dataclass
class CommonsFiles:
    client: Client
    wiki: str = COMMONS  # that titles belong to
    language: str = ENGLISH
    depth: int = 0
    wanted: Wanted = "uncaptioned"
    _left_out: Counter[str] = field(default_factory=Counter)
    _remarks: dict[str, None] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        counts = (+self._left_out).items()
        return [*(f"Left out {what}: {count}." for what, count in counts), *self._remarks]

    def table(self, names: Sequence[str]) -> Table:
        """A row for each file. Then come those for their descriptions' other languages."""
        by_wiki: dict[str, dict[str, None]] = defaultdict(dict)
        for wiki, name in (file for given in names for file in self._files(given)):
            by_wiki[wiki][name] = None
        rows = [
            row
            for wiki, own in by_wiki.items()
            for batch in batched(track([*own], "Reading files"), structured.IDS_AT_ONCE)
            for row in self._rows(wiki, batch)
        ]
        name = ", ".join(names[:3]) + ", …" * (len(names) > 3)
        if not rows:
            raise WitcapError(" ".join([f"{name}: there are no files to work on.", *self.notes]))
        rows.sort(key=lambda row: row["language"] != self.language)
        if others := sum(row["language"] != self.language for row in rows):
            self._remarks[f"Rows for descriptions in other languages come last: {others}."] = None
        headers = [h for h in _HEADERS if h != "caption" or self.wanted != "uncaptioned"]
        return table_of(name, [headers, *([row[header] for header in headers] for row in rows)])

    def _files(self, given: str) -> list[tuple[str, str]]:
        url = given if is_url(given) else addresses.page_url(self.wiki, given.lstrip(":"))
        link = PageLink.of(url, self.client)
        if link and not urlsplit(url).fragment and is_category(link, self.client):
            urls = members(link, self.depth, self.client, self._left_out, files=True)
            titles = (addresses.page_title(url).partition(":")[2] for url in urls)
            return [(link.wiki, addresses.file_title(title)) for title in titles]
        if not (file := addresses.wiki_file(url)):
            raise UsageError(f"{given}: this is no category or picture; give Category:… or File:…")
        return [(file.wiki, addresses.file_title(file.name))]

    def _rows(self, wiki: str, names: list[str]) -> Iterator[dict[str, str]]:
        from witcap.wiki.read.file_page import file_records  # slow to import

        pages = api.pages(wiki, [f"File:{name}" for name in names], self.client, prop="imageinfo")
        is_a_sister = wiki != COMMONS and addresses.is_on_wikimedia(wiki)
        ids, shared = {}, []
        for name in names:
            page = pages.get(f"File:{name}", {})
            if is_a_sister and page.get("imagerepository") == "shared":
                shared.append(name)
            elif page.get("pageid") and page.get("imageinfo") and not is_a_sister:
                ids[name] = f"M{page['pageid']}"
            else:
                self._left_out["files that aren't on Commons"] += 1
        yield from self._rows(COMMONS, shared) if shared else ()
        data = self._structured(wiki, [*ids.values()])
        own = {name: data.get(ids[name], _NONE) for name in ids}
        own = {name: facts for name, facts in own.items() if self._takes(facts)}
        records, depicted = file_records(wiki, [*own], self.client), self._depicted(wiki, own)
        for name, facts in own.items():
            record = records.get(name, Context())
            others = {plain_code(c): t for c, t in facts.captions.items()}
            others.pop(plain_code(self.language), "")
            row = {
                "file_name": name.replace("_", " "),
                "image": addresses.page_url(wiki, f"File:{name}"),
                "commons_id": ids[name] if data else "",
                "language": self.language,
                "caption": facts.captions.get(self.language, ""),
                "description": record.file_description,
                "other_captions": labelled(others),
                "date": record.file_date,
                "creator": record.file_creator,
                "depicts": "; ".join(filter(None, map(depicted.get, facts.depicts))),
            }
            yield row
            for code in self._other_languages(record.file_description, others):
                # Commons files Norwegian under Bokmål's code.
                yield row | {"language": "nb" if code == "no" else code, "depicts": ""}

    def _takes(self, facts: Structured) -> bool:
        has_one = self.language in facts.captions
        if self.wanted == "all" or has_one == (self.wanted == "captioned"):
            return True
        self._left_out[
            f"files that have {'a' if has_one else 'no'} caption in {self.language}"
        ] += 1
        return False

    def _other_languages(self, description: str, captions: dict[str, str]) -> list[str]:
        codes = dict.fromkeys(code for code, _ in by_language(description) if code)
        return [
            code
            for code in (codes if self.wanted == "uncaptioned" else ())
            if code not in (*captions, plain_code(self.language))
            and description_sentences(description, code)
        ]

    def _structured(self, wiki: str, ids: list[str]) -> dict[str, Structured]:
        try:
            return structured.structured_data(wiki, ids, self.client)
        except api.UnknownCall:
            self._remarks[f"{wiki} has no structured data, so its files take no captions."] = None
            return {}

    def _depicted(self, wiki: str, files: dict[str, Structured]) -> dict[str, str]:
        items = (item for facts in files.values() for item in facts.depicts)
        try:
            return structured.item_names(wiki, items, self.language, self.client)
        except FetchError as error:
            self._remarks[f"Going on without what the files depict. {error}"] = None
            return {}
