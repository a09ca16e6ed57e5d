"""What a wiki says of itself: its language, and its own names for things."""

from collections.abc import Mapping
from dataclasses import dataclass

from witcap.wiki.client import api
from witcap.wiki.client.cached import Client
from witcap.wiki.dialect import Dialect, folded

FILE, CATEGORY, SPECIAL = 6, 14, -1


@dataclass(frozen=True)
class Site:
    dialect: Dialect
    special_pages: Mapping[str, str]  # the English name of each `special:name`, folded
    namespaces: Mapping[str, int]  # by each name, folded

    @classmethod
    def of(cls, wiki: str, client: Client) -> "Site":
        parts = "general|namespaces|namespacealiases|magicwords|specialpagealiases"
        facts = api.query(wiki, client, meta="siteinfo", siprop=parts)
        with api.reading(wiki):
            return cls.read(facts, facts["general"]["lang"])

    @classmethod
    def read(cls, facts: api.Json, language: str) -> "Site":
        def names(number: int) -> frozenset[str]:
            own = facts["namespaces"][str(number)]
            aliases = (a["alias"] for a in facts["namespacealiases"] if a["id"] == number)
            return frozenset(map(folded, (own["name"], own["canonical"], *aliases)))

        words = {
            word["name"]: word["aliases"]
            for word in facts["magicwords"]
            if word["name"].startswith(("img_", "timedmedia_"))
        }
        options = [alias for aliases in words.values() for alias in aliases]
        frames, floats = (
            [alias for kind in kinds.split() for alias in words[f"img_{kind}"]]
            for kinds in ("thumbnail manualthumb framed", "left right center none")
        )
        dialect = Dialect.given(
            language, names(FILE), names(CATEGORY), options, words["img_alt"], frames, floats
        )
        special_pages = {
            f"{namespace}:{folded(alias)}": page["realname"]
            for page in facts["specialpagealiases"]
            for alias in page["aliases"]
            for namespace in names(SPECIAL)
        }
        numbers = (int(number) for number in facts["namespaces"] if int(number))
        return cls(dialect, special_pages, {name: n for n in numbers for name in names(n)})

    def in_english(self, title: str) -> str:
        """`Special:PermanentLink/7` for `Spezial:Permanenter_Link/7`. Other titles stay."""
        page, slash, rest = title.partition("/")
        name = self.special_pages.get(folded(page))
        return f"Special:{name}{slash}{rest}" if name else title
