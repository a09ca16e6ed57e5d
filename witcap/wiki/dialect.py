"""A Wikipedia's own words for files, categories and an image's options."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from mwconstants.constants.c_media import IMG_OPTION_ALIASES
from mwconstants.constants.c_namespaces import NAMESPACE_ALIASES

from witcap.wiki.wikitext import IMAGE_OPTION


@dataclass(frozen=True)
class Dialect:
    """The English words hold on every wiki."""

    language: str
    files: frozenset[str]
    categories: frozenset[str]
    options: re.Pattern[str]

    @classmethod
    def of(cls, language: str, file_names: Iterable[str] = ()) -> "Dialect":
        """`file_names` are any that a dump gives the namespace."""
        wiki = "no" if language == "nb" else language
        files = {"file", "image", *map(str.casefold, file_names)} | _names(wiki, "File")
        categories = {"category"} | _names(wiki, "Category")
        return cls(language, frozenset(files), frozenset(categories), _options(wiki))

    def is_option(self, part: str) -> bool:
        return bool(IMAGE_OPTION.fullmatch(part) or self.options.fullmatch(part))


def namespace_of(title: str) -> str:
    prefix, colon, _ = title.partition(":")
    return prefix.strip().replace("_", " ").casefold() if colon else ""


def _names(wiki: str, canonical: str) -> set[str]:
    return {
        alias.casefold()
        for name, facts in NAMESPACE_ALIASES.get(wiki, {}).items()
        if facts.get("canonical", name) == canonical
        for alias in (name, *facts.get("aliases", ()))
    }


def _options(wiki: str) -> re.Pattern[str]:
    """They are case-sensitive, so German's `links` is an option and `Links` a caption."""
    forms = {
        "keywords": "{}",
        "params": r"{}\s*=.*",
        "startswith": r"{}\s*[\d.,]+",
        "endswith": r"\d*(?:x\d+)?\s*{}",
    }
    own = IMG_OPTION_ALIASES.get(wiki, {})
    found = (form.format(re.escape(word)) for k, form in forms.items() for word in own.get(k, ()))
    return re.compile("|".join(found) or "(?!)", re.S)
