"""Names, numbers and quotations that the file's record lacks, which alt text may not hold."""

import re
from collections.abc import Iterator

from witcap.caption.naming import is_named
from witcap.check.evidence import Evidence
from witcap.check.names import names_in
from witcap.text.language import ENGLISH
from witcap.text.lexicon import usage
from witcap.text.phrases import Span
from witcap.text.words import FUNCTION_WORDS, one_line, word_pattern, words

# Every noun has a capital in these.
_CAPITAL_NOUNS = ("de", "lb", "als", "bar", "nds", "frr", "stq", "ksh", "pdc", "pfl")
_QUOTATION = re.compile(r"[\"“][^\"”]*[\"”]?")
_PLACING = re.compile(r"\b(?:of|in|at|from|for|during) (?:the )?$")
_GOES_ON = re.compile(r"$|[,;]| (?:with|shows?|showing|is|are|in|on|at|[a-z]+ed)\b")
# In `of Jesus sitting` the name is the one who sits, and can't be spared.
_ACTS = re.compile(r" (?!showing|building|painting|writing|drawing)[a-z]+ing\b")
_PLACE = re.compile(r"with (?:the )?(?:[a-z]+ of )?$")
_MARKED = re.compile(r" (?:highlighted|marked|shaded|outlined|colou?red)\b")


def strays(text: str, evidence: Evidence) -> list[Span]:
    """Where each starts and ends, in order. The title completes a name that the record has."""

    def is_recorded(name: str) -> bool:
        is_begun = not evidence.recorded.isdisjoint(key for key in words(name)[-1:] if len(key) > 2)
        return is_named(name, [*evidence.record, *evidence.title * is_begun])

    spans = [*_names(text, evidence), *(found.span() for found in _QUOTATION.finditer(text))]
    return sorted((start, end) for start, end in spans if not is_recorded(text[start:end]))


def without_strays(text: str, evidence: Evidence) -> str:
    """Less those that English can do without: `a Chinese temple`, `a map of Peru with…`."""
    for start, end in reversed(strays(text, evidence)):
        before, after = text[:start], text[end:]
        if '"' in before + text[start:end] or "“" in before + text[start:end] or _ACTS.match(after):
            continue
        if _MARKED.match(after) and (place := _PLACE.search(before)):
            text = f"{before[: place.start()]}with an area{after}"
        elif (link := _PLACING.search(before)) and _GOES_ON.match(after):
            text = before[: link.start()].rstrip() + after
        elif before and text[start:end].replace(" ", "").isalpha() and not _GOES_ON.match(after):
            following = re.match(r" (\w+)", after)
            if following and following[1] not in {*FUNCTION_WORDS, "style"}:
                text = before + after
    return one_line(text)


def can_tell_names(text: str, language: str) -> bool:
    return language not in _CAPITAL_NOUNS and text.lower() != text.upper()


def _names(text: str, evidence: Evidence) -> Iterator[Span]:
    """The dictionary is English, so elsewhere only the article shows that a first word is one."""
    written = {word for p in evidence.article for word in word_pattern().findall(p.text)[1:]}

    def is_the_articles(word: str) -> bool:
        return word.title() in written and not evidence.is_common(word)

    for start, end in names_in(text, evidence):
        name = text[start:end]
        is_sure = start or " " in name or evidence.language == ENGLISH or is_the_articles(name)
        if name[0].isdigit() or (is_sure and can_tell_names(text, evidence.language)):
            yield start, end
    # An article may give `Whale` a capital too, so only a word that no dictionary has counts.
    for word in word_pattern().finditer(text):
        if word[0].islower() and not usage(word[0]) and is_the_articles(word[0]):
            yield word.span()
