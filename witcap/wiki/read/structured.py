"""A Commons file's structured data: its captions, and what it depicts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from witcap.progress import batched
from witcap.wiki.addresses import is_on_wikimedia
from witcap.wiki.client import api
from witcap.wiki.client.api import Json
from witcap.wiki.client.cached import Client

COMMONS, _WIKIDATA = "https://commons.wikimedia.org", "https://www.wikidata.org"
IDS_AT_ONCE = 50
_DEPICTS = "P180"


@dataclass(frozen=True)
class Structured:
    captions: dict[str, str]  # by language
    depicts: list[str]  # items' ids


def structured_data(wiki: str, ids: Iterable[str], client: Client) -> dict[str, Structured]:
    """By M-id. It is never an old copy, since a batch would replace a caption that it missed."""
    found = {}
    for name, entity in _entities(wiki, ids, client, fresh=True):
        with api.reading(wiki):
            statements = (entity.get("statements") or {}).get(_DEPICTS, [])  # `[]` if it has none
            depicts = [
                statement["mainsnak"]["datavalue"]["value"]["id"]
                for statement in statements
                if statement["mainsnak"]["snaktype"] == "value"
                and statement.get("rank") != "deprecated"
            ]
            found[name] = Structured(_labels(entity), depicts)
    return found


def item_names(wiki: str, ids: Iterable[str], language: str, client: Client) -> dict[str, str]:
    """Commons' items are Wikidata's. Any other wiki is asked for its own."""
    home = _WIKIDATA if is_on_wikimedia(wiki) else wiki
    asked = {"props": "labels", "languages": language, "languagefallback": "1"}
    with api.reading(home):
        labels = {name: _labels(e) for name, e in _entities(home, ids, client, False, **asked)}
    return {name: own[language] for name, own in labels.items() if language in own}


def _entities(
    wiki: str, ids: Iterable[str], client: Client, fresh: bool, **asked: str
) -> Iterator[tuple[str, Json]]:
    for batch in batched(dict.fromkeys(ids), IDS_AT_ONCE):
        reply = api.call(wiki, client, fresh, action="wbgetentities", ids="|".join(batch), **asked)
        with api.reading(wiki):
            entities = [*reply["entities"].items()]
        yield from entities


def _labels(entity: Json) -> dict[str, str]:
    return {code: label["value"] for code, label in (entity.get("labels") or {}).items()}
