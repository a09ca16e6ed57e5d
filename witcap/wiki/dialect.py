"""A Wikipedia's own words for files, categories and an image's options."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

# As MediaWiki writes them, with `$1` for the value. They hold on every wiki.
_FRAMES = ("thumb", "thumbnail", "frame", "framed", "enframed")
_FLOATS = ("left", "right", "center", "centre", "none")
_ENGLISH = (
    *(*_FRAMES, *_FLOATS, "frameless", "border"),
    *("top", "middle", "bottom", "baseline", "sub", "sup", "super"),
    *("text-top", "text-bottom", "upright", "upright $1", "page $1", "$1px"),
    *(f"{name}=$1" for name in ("alt", "link", "class", "lang", "page", "thumb", "thumbnail")),
    *(f"{name}=$1" for name in ("upright", "thumbtime", "start", "end", "lossy")),
    *("disablecontrols=$1", "loop", "muted"),
)
# mwconstants lists each wiki's options, and not which of them is the alt text.
_ALT_WORDS = {
    *("al", "alternatif", "alternative", "alternativtext", "klik", "thay_thế", "thế", "wak"),
    *("εναλλ.", "алт", "альт", "טעקסט", "טקסט", "بديل", "جایگزین", "متبادل", "अल्ट"),
    *("चित्रपाठ्यम्", "पाठ", "विकल्प", "പകരം", "ალტ", "代替文", "替代", "替代文本", "대체글"),
}
_FORMS = {"keywords": "{}", "params": "{}=$1", "startswith": "{}$1", "endswith": "$1{}"}


@dataclass(frozen=True)
class Dialect:
    language: str
    files: frozenset[str]
    categories: frozenset[str]
    alt_prefixes: tuple[str, ...]
    frames: frozenset[str]  # the options that show an image's caption
    floats: frozenset[str]  # and those that take it out of the running text
    _options: re.Pattern[str]
    _look_alikes: re.Pattern[str]

    @classmethod
    def of(cls, language: str, file_names: Iterable[str] = ()) -> "Dialect":
        """A Wikipedia's, without asking it. `file_names` are a dump's for that namespace."""
        return _known(language, frozenset(map(folded, file_names)))

    @classmethod
    def given(
        cls,
        language: str,
        files: Collection[str],
        categories: Collection[str],
        options: Collection[str],
        alts: Collection[str],
        frames: Collection[str],
        floats: Collection[str] = (),
    ) -> "Dialect":
        aliases = dict.fromkeys((*_ENGLISH, *options))
        exact = _pattern(aliases, r"\s*[\d.,x]+\s*")
        return cls(
            language,
            frozenset({"file", "image", *files}),
            frozenset({"category", *categories}),
            tuple(alias.removesuffix("$1") for alias in ("alt=$1", *alts)),
            frozenset(alias.removesuffix("=$1") for alias in (*_FRAMES, *frames)),
            frozenset((*_FLOATS, *floats)),
            re.compile(exact, re.S),
            re.compile(f"{_pattern(aliases, '.*')}|(?i:{exact})", re.S),
        )

    def is_option(self, part: str) -> bool:
        """Options are case-sensitive, so German's `links` is one and `Links` is a caption."""
        return bool(self._options.fullmatch(part))

    def may_be_option(self, part: str) -> bool:
        """Parsoid also swallows `upright piano`, and a video's options take any case."""
        return bool(self._look_alikes.fullmatch(part))


def folded(name: str) -> str:
    return name.replace("_", " ").strip().casefold()


def namespace_of(title: str) -> str:
    prefix, colon, _ = title.partition(":")
    return folded(prefix) if colon else ""


@lru_cache(64)
def _known(language: str, file_names: frozenset[str]) -> Dialect:
    # Its tables take half a second to import, which most commands needn't wait for.
    from mwconstants.constants.c_media import IMG_OPTION_ALIASES

    wiki = "no" if language == "nb" else language
    own = IMG_OPTION_ALIASES.get(wiki, {})
    options = [form.format(word) for kind, form in _FORMS.items() for word in own.get(kind, ())]
    alts = [f"{word}=$1" for word in own.get("params", ()) if word in _ALT_WORDS]
    files = file_names | _names(wiki, "File")
    frames = set(own.get("keywords", ())) - set(_ENGLISH)  # any of them may be one
    return Dialect.given(language, files, _names(wiki, "Category"), options, alts, frames)


def _names(wiki: str, canonical: str) -> set[str]:
    from mwconstants.constants.c_namespaces import NAMESPACE_ALIASES

    return {
        folded(alias)
        for name, facts in NAMESPACE_ALIASES.get(wiki, {}).items()
        if facts.get("canonical", name) == canonical
        for alias in (name, *facts.get("aliases", ()))
    }


def _pattern(aliases: Iterable[str], number: str) -> str:
    """A value after `=` is any text, and any other is a `number`."""
    forms = (
        (".*" if "=" in alias else number).join(map(re.escape, alias.split("$1")))
        for alias in aliases
    )
    return "|".join(forms)
