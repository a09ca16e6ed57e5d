"""Names, numbers and quotations that the file's record lacks, which alt text may not hold."""

import re
from collections.abc import Iterator

from witcap.check import names
from witcap.check.evidence import Evidence
from witcap.check.phrases import Sentence
from witcap.check.terms import Term, terms_of
from witcap.text.language import ENGLISH
from witcap.text.lexicon import usage
from witcap.text.words import one_line

# Every noun has a capital in these.
_CAPITAL_NOUNS = ("de", "lb", "als", "bar", "nds", "frr", "stq", "ksh", "pdc", "pfl")
_QUOTATION = re.compile(r"[\"“]([^\"”]*)")
_PLACING = re.compile(r"\b(?:of|in|at|from|for|during) (?:the )?$")
_GOES_ON = re.compile(r"$|[,;]| (?:with|shows?|showing|is|are|in|on|at|[a-z]+ed)\b")
# In `of Jesus sitting` the name is the one who sits, and can't be spared.
_ACTS = re.compile(r" (?!showing|building|painting|writing|drawing)[a-z]+ing\b")
_PLACE = re.compile(r"with (?:the )?(?:[a-z]+ of )?$")
_MARKED = re.compile(r" (?:highlighted|marked|shaded|outlined|colou?red)\b")


def strays(text: str, evidence: Evidence) -> list[tuple[int, int]]:
    """Where each starts and ends, in order."""
    found = [(name[0].start, name[-1].end) for name in _unrecorded(text, evidence)]
    for quotation in _QUOTATION.finditer(text):
        terms = terms_of(quotation[1])
        if not (terms and names.in_record(terms, evidence)):
            found.append(quotation.span())
    return sorted(found)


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
            rest = terms_of(after)[:1]
            if rest and rest[0].gap == " " and not (rest[0].is_connector or rest[0].key == "style"):
                text = before + after
    return one_line(text)


def can_tell_names(text: str, language: str) -> bool:
    return language not in _CAPITAL_NOUNS and text.lower() != text.upper()


def _unrecorded(text: str, evidence: Evidence) -> Iterator[names.Name]:
    def is_a_name_in_article(term: Term) -> bool:
        uses = (t for p in evidence.sentences_with(term.text) for t in p.terms if t.key == term.key)
        as_a_name = (t.is_capitalised and not t.opens for t in uses)
        return not evidence.is_common(term.key) and any(as_a_name)

    def is_common(word: str) -> bool:
        """The dictionary is English, so elsewhere only the article can show a name."""
        if evidence.language == ENGLISH:
            return evidence.is_common(word)
        return not any(map(is_a_name_in_article, terms_of(word)))

    sentence = Sentence(text, is_common)
    found = sentence.names_in(*sentence.phrases) if can_tell_names(text, evidence.language) else []
    named = {term for name in found for term in name}
    for term in (term for term in sentence.terms if term not in named):
        # Months, which the phrases leave out, have a capital in English.
        is_month = term.is_capitalised and evidence.language == ENGLISH and not term.opens
        is_number = term.text[0].isdigit() and term.text not in evidence.context.file_date
        # An article may give `Whale` a capital too, so only a word that no dictionary has counts.
        is_unknown = term.text.islower() and not usage(term.key)
        if is_month or is_number or (is_unknown and is_a_name_in_article(term)):
            found.append([term])
    return (name for name in found if not names.in_record(name, evidence))
