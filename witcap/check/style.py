"""Where a caption departs from English Wikipedia's guideline for captions."""

import re
from collections.abc import Iterator
from itertools import pairwise

from witcap.check.claims import StyleFinding
from witcap.check.evidence import Evidence
from witcap.check.phrases import FINITE_VERBS, Sentence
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
_CLAUSE_OPENERS = frozenset(
    "which who whom whose where that when as how while after before".split()  # noqa: SIM905
)


def style_of(caption: str, alt_text: str, evidence: Evidence) -> list[StyleFinding]:
    return [StyleFinding(*finding) for finding in _findings(caption.strip(), alt_text, evidence)]


def _findings(caption: str, alt_text: str, evidence: Evidence) -> Iterator[tuple[str, str]]:
    name = evidence.context.file_name
    # `Ray_Charles_in_1968.jpg` reads as a caption. One with codes or no spaces doesn't.
    is_raw = words(caption) == words(file_stem(name)) != words(file_phrase(name))
    if _FILE.search(caption) or is_raw:
        yield "file-name", "This is a file's name. Say what the picture shows."
    elif _PLACEHOLDER.fullmatch(caption):
        yield "placeholder", "This says nothing about the picture. Say what it shows."
    elif evidence.language == ENGLISH:
        yield from _full_stop(caption, evidence)
    if credit := _CREDIT.search(caption):
        advice = "Unless it matters here, leave it to the file's page."
        yield "credit", f"“{credit[0]}” gives a credit. {advice}"
    if (length := len(caption.split())) > _MOST_WORDS:
        yield "length", f"It has {length} words. Move the detail into the article."
    if alt_text and gist(alt_text) == gist(caption):
        yield "alt-text", "The alt text repeats the caption, so a screen reader says it twice."


def _full_stop(caption: str, evidence: Evidence) -> Iterator[tuple[str, str]]:
    parsed = [Sentence(text, evidence.is_common) for text in sentences(caption)]
    is_stopped = bool(re.search(r"[.!?:][\"'”’)\]]*$", caption))
    if not is_stopped and any(map(_is_whole, parsed)):
        yield "full-stop", "It has a whole sentence, so it ends with a full stop."
    is_a_fragment = len(parsed) == 1 and not _may_have_a_verb(parsed[0])
    if is_a_fragment and caption.endswith(".") and without_full_stop(caption) != caption:
        yield "full-stop", "It isn't a whole sentence, so it takes no full stop."


def _is_whole(sentence: Sentence) -> bool:
    """With a verb that is surely its main one."""
    marks = (
        t.key
        for t in sentence.terms[1:]
        if t.text in FINITE_VERBS | _CLAUSE_OPENERS or "(" in t.gap or '"' in t.gap
    )
    return next(marks, "") in FINITE_VERBS


def _may_have_a_verb(sentence: Sentence) -> bool:
    """One in the present tense looks like a noun: `Belu scores`, `Marines land`."""
    return bool(sentence.verbs) or any(
        (
            not (term.is_capitalised or term.is_connector or term.is_number or before.is_connector)
            and term.key.endswith("s") != before.key.endswith("s")
        )
        or (before.is_capitalised and term.text.islower() and term.key.endswith("s"))
        for before, term in pairwise(sentence.terms)
    )
