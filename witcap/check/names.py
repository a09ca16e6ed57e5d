"""The rules for names: whether the evidence lacks them, or names someone else."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise

from witcap.check.claims import Claim
from witcap.check.evidence import Evidence, Passage
from witcap.text.clauses import without_asides
from witcap.text.common_words import GIVEN_NAMES
from witcap.text.dates import dates_in
from witcap.text.language import looks_english
from witcap.text.lexicon import usage
from witcap.text.names import name_words
from witcap.text.phrases import Span, overlaps
from witcap.text.words import content_words, fold, stem, word_pattern, words

_ORDINARY = 8e-6  # of running English
_ALIKE = 0.65  # as `Peruvian` is to `Peru`


def names_in(caption: str, evidence: Evidence) -> list[Span]:
    """Runs of capitalised words, and each number alone."""
    spans: list[Span] = []
    for word in name_words(caption, evidence.is_common):
        start, end = spans[-1] if spans else (0, 0)
        are_words = caption[start].isalpha() and word[0][0].isalpha()
        goes_on = bool(spans) and are_words and caption[end : word.start()] in (" ", "-", "'")
        spans[len(spans) - goes_on :] = [(start if goes_on else word.start(), word.end())]
    return spans


def unknown_names(caption: str, evidence: Evidence) -> Iterator[Span]:
    """Those that the evidence lacks. Another language may translate one word, or all its script."""
    known = {stem(word) for p in evidence.passages for word in words(f"{p.text} {p.quote}")}
    file_name, fewest = "".join(words(evidence.context.file_name)), 2 - looks_english(caption)

    def is_new(key: str) -> bool:
        is_plain = key.isascii() and key.isalpha() and len(key) > 2 and not is_ordinary(key)
        return is_plain and not (key in file_name or get_close_matches(stem(key), known, 1, _ALIKE))

    for start, end in _undated(caption, evidence):
        keys = content_words(caption[start:end])
        if sum(map(is_new, keys)) >= fewest and (start or len(keys) > 1):
            yield start, end


def namesakes(caption: str, evidence: Evidence) -> Iterator[Claim]:
    """Full names whose family name the record gives to someone else."""
    said, describing = set(words(caption)), [*evidence.description, *evidence.file_name]
    for start, end in _undated(caption, evidence):
        keys = words(caption[start:end])
        is_full = len(keys) > 1 and caption[start:end].istitle() and "".join(keys).isascii()
        if is_full and keys[-2] not in evidence.recorded and not any(map(is_ordinary, keys[-2:])):
            others = [p for p in describing if _has_namesake(p, keys[-2], keys[-1], said)]
            yield from (other.settles(caption, (start, end), "conflict") for other in others[:1])


def strangers(caption: str, evidence: Evidence) -> Iterator[Span]:
    """Names that the record lacks, in a caption that lacks the subject that the record shows."""
    subject = set(content_words(without_asides(evidence.context.page_title).partition(",")[0]))
    if len(subject) > 1 and subject <= evidence.recorded and not subject <= set(words(caption)):
        for start, end in _undated(caption, evidence):
            if len(keys := set(words(caption[start:end]))) > 1 and not keys <= evidence.recorded:
                yield start, end


def _has_namesake(passage: Passage, given: str, family: str, said: set[str]) -> bool:
    pairs = pairwise(word_pattern().findall(passage.text))
    others = (fold(before) for before, word in pairs if before.istitle() and fold(word) == family)
    return any(o not in said and o[:1] != given[0] and not is_ordinary(o) for o in others)


def _undated(caption: str, evidence: Evidence) -> list[Span]:
    dates = [(date.start, date.end) for date in dates_in(caption)]
    return [span for span in names_in(caption, evidence) if not overlaps(span, *dates)]


def is_ordinary(key: str) -> bool:
    """Whether it is a word of the language even where it is part of a name, as `River` is."""
    return usage(key) >= _ORDINARY and key not in GIVEN_NAMES
