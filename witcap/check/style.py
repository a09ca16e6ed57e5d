"""Where a caption departs from English Wikipedia's guideline for captions."""

import re
from collections.abc import Iterator

from witcap.check.claims import StyleFinding
from witcap.text.clauses import without_full_stop
from witcap.text.file_names import file_phrase, file_stem
from witcap.text.language import ENGLISH
from witcap.text.sentences import sentences
from witcap.text.words import gist, words

# Three lines under a thumbnail hold about 20 words. Few editors mind until there are far more.
_MOST_WORDS = 50
_FILE = re.compile(r"(?i)\w\.(?:jpe?g|png|gif|svg|tiff?|webp)\b|^(?:file|image):|^\S+_\S+$")
_PLACEHOLDER = re.compile(
    r"""(?ix) \W* (?: (?:(?:add|insert|enter|your|an?|the|no|image|photo|default)\ )*
      (?:caption|description|image|photo(?:graph)?|picture|pic|text|title|example|alt\ text)
      (?:\ (?:goes\ )?here|\ text|\ ?\d+)?
    | untitled | todo | tbd | n/?a | none | lorem\ ipsum.* | \d*x?\d+\ ?px
    | thumb(?:nail)? | frame(?:less)? | upright | border | cent(?:er|re) )? \W*"""
)
_CREDIT = re.compile(
    r"""(?ix) © | \(c\)\ ?\w | \b(?: copyright\ (?:\d|by\b) | courtesy\ of\b | own\ work\b
    | (?:photo(?:graph)?|picture|image|pic)\ (?:taken\ )?(?:by|courtesy|credit)\b | cc[- ]by\b
    | (?:taken|uploaded)\ by\ (?:me|user)\b | (?:photo|credit|source|photographer)\ ?: )"""
)
_FINITE_VERB = re.compile(r" (?:is|are|was|were|has|have|had|can|could|would|will|did|does|do) ")
_SUBORDINATE = re.compile(
    r'[("“]|\b(?:which|who[ms]?e?|where|that|when|as|how|while|after|before)\b'
)
# A verb in the present tense looks like a noun: `Belu scores`, `Marines land`.
_MAYBE_A_VERB = re.compile(
    r"""(?x) (?<!\b[Aa])(?<!\b(?:[Aa]n|of|in|at|on))(?<!\b[Tt]he) \ [a-z]+(?:ed|ew|ght|[^s']s)\b
    | [a-z]s\ (?!(?:of|in|at|on|and|from|with|by|for|to|near)\b)[a-z]+\b
    | \ (?:won|took|made|met|led|built|held|lost|wrote|gave|came|became|began|went|saw|wore)\b"""
)


def style_of(caption: str, alt_text: str, file_name: str, language: str) -> list[StyleFinding]:
    return [StyleFinding(*f) for f in _findings(caption.strip(), alt_text, file_name, language)]


def _findings(caption: str, alt_text: str, name: str, language: str) -> Iterator[tuple[str, str]]:
    # `Ray_Charles_in_1968.jpg` reads as a caption. One with codes or no spaces doesn't.
    is_raw = words(caption) == words(file_stem(name)) != words(file_phrase(name))
    if _FILE.search(caption) or is_raw:
        yield "file-name", "This is a file's name. Say what the picture shows."
    elif _PLACEHOLDER.fullmatch(caption):
        yield "placeholder", "This says nothing about the picture. Say what it shows."
    elif language == ENGLISH:
        yield from _full_stop(caption)
    if credit := _CREDIT.search(caption):
        advice = "Unless it matters here, leave it to the file's page."
        yield "credit", f"“{credit[0]}” gives a credit. {advice}"
    if (length := len(caption.split())) > _MOST_WORDS:
        yield "length", f"It has {length} words. Move the detail into the article."
    if alt_text and gist(alt_text) == gist(caption):
        yield "alt-text", "The alt text repeats the caption, so a screen reader says it twice."


def _full_stop(caption: str) -> Iterator[tuple[str, str]]:
    parts = sentences(caption)
    is_whole = any(_FINITE_VERB.search(_SUBORDINATE.split(part)[0]) for part in parts)
    if is_whole and not re.search(r"[.!?:][\"'”’)\]]*$", caption):
        yield "full-stop", "It has a whole sentence, so it ends with a full stop."
    may_be_whole = len(parts) > 1 or _FINITE_VERB.search(caption) or _MAYBE_A_VERB.search(caption)
    if not may_be_whole and caption.endswith(".") and without_full_stop(caption) != caption:
        yield "full-stop", "It isn't a whole sentence, so it takes no full stop."
