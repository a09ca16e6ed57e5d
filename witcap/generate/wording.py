"""Which decoded texts are fit to show, and their final form."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from witcap.figure import Context
from witcap.generate.interface import Candidate
from witcap.text.file_wording import file_wording
from witcap.text.words import FUNCTION_WORDS, content_words, gist, word_pattern, words

_FINITE_VERBS = frozenset({"is", "are", "was", "were", "has", "have", "had", "can"})
_CLAUSE_OPENERS = frozenset({"which", "who", "where", "that", "when", "as", "how"})
# Function words that do end captions: "seen from above", "World War I", "Vitamin A".
_MAY_END = frozenset({"above", "below", "behind", "inside", "outside", "one", "up", "out"})


def is_well_formed(text: str) -> bool:
    """Whole, and with no word or pair of words said again. People may do that; a decoder errs."""
    pairs = Counter(pairwise(content_words(text)))
    return is_whole(text) and not any(n > 1 or a == b for (a, b), n in pairs.items())


def is_whole(text: str, is_sentence: bool = False) -> bool:
    """A sentence may end as a cut-off phrase does: `the rooms that monks lived in`."""
    parts = words(text)
    if not any(len(word) > 1 and not word.isdigit() for word in content_words(text)):
        return False
    is_cut_off = (
        parts[-1] in FUNCTION_WORDS - _MAY_END and not text[-1].isupper() and not is_sentence
    ) or not word_pattern(r"(?:[\w)\"'.!?%°]|{mark})$").search(text)
    is_garbled = re.search(r"^[^\w\"'$£]|[,:;(/–-]\s?[,.:;)/–-]|\"\s?\"|\(\S?\)", text)
    brackets = re.sub(r"[^()]", "", text)
    is_unbalanced = brackets.replace("()", "") or text.count('"') % 2
    return not (is_cut_off or is_garbled or is_unbalanced)


def without_echoes(candidates: Sequence[Candidate], context: Context) -> list[Candidate]:
    """Less those like `Statue of Grant statue`, which take a word from the file name twice.

    A word may come again as part of another name: `Bray Lock, seen from Teddington Lock`.
    """
    phrase = file_wording(context)
    once = {word for word, count in Counter(content_words(phrase)).items() if count == 1}
    names = {
        pair
        for text in (phrase, context.title, context.text)
        for pair in pairwise(words(text))
        if not once.isdisjoint(pair) and FUNCTION_WORDS.isdisjoint(pair)
    }

    def echoes(text: str) -> bool:
        parts = ["", *words(text), ""]
        return any(
            word in once
            and parts.count(word) > 1
            and names.isdisjoint([(before, word), (word, after)])
            for before, word, after in zip(parts, parts[1:], parts[2:], strict=False)
        )

    return [candidate for candidate in candidates if not echoes(candidate.text)]


def finish(text: str) -> str:
    """Wikipedia's style: a capital first, and a full stop only after a whole sentence."""
    text = polished(text)
    verbs = [word for word in text.split() if word in _FINITE_VERBS | _CLAUSE_OPENERS]
    is_sentence = bool(verbs) and verbs[0] in _FINITE_VERBS
    return text + "." if is_sentence and text[-1] not in ".!?" else text


def polished(text: str) -> str:
    """With `a` or `an` as the next word wants, and a capital first."""
    text = re.sub(r"(^[Aa]|(?<= )a) (?=[aeio][a-z]|[AEIO][a-z])(?![Ee]u|[Oo]ne)", r"\1n ", text)
    text = re.sub(r"(^[Aa]|(?<= )a)n (?=[bcdfgj-np-tv-zBCDFGJ-NP-TV-Z][a-z])", r"\1 ", text)
    first = re.match(r'"?\w*', text)
    if first and first[0].islower():  # "iPhone" keeps its spelling
        text = re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)
    return text


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The first of each group with one gist."""
    first: dict[tuple[str, ...], Candidate] = {}
    for candidate in candidates:
        first.setdefault(gist(candidate.text), candidate)
    return list(first.values())
