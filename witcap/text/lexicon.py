"""An article's words, against which a file name's damaged and run-together ones are repaired."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

from spellchecker import SpellChecker

from witcap.text.words import FUNCTION_WORDS, fold, word_pattern

_TRANSLITERATED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_JOINING_WORDS = frozenset({"at", "by", "in", "no", "of", "on", "to"})
# Splitting at any two dictionary words would break more names (`Silverstone`) than it mends.
_KIND_OF_PICTURE = re.compile(
    r"(?<=\w{4})(?=(?:chart|cover|diagram|flag|logo|map|painting|panorama|photo|portrait|poster"
    r"|skyline|stamp|statue)$)"
)
# Shorter words turn up inside others, or a letter away from others, by chance.
_SHORTEST_WORD, _SHORTEST_EVIDENCE = 4, 6
_LONGEST_RUN = 40
# Of running English. A word that is at least this common may be part of a run.
USUAL = 2e-6


def usage(word: str) -> float:
    """A word's share of running English, which is zero for most names."""
    return float(_dictionary().word_usage_frequency(word))


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()


class Lexicon:
    """Case and accents don't matter in a lookup."""

    def __init__(self, text: str) -> None:
        text = unicodedata.normalize("NFC", text)
        written = word_pattern().findall(text)
        self._spellings = {fold(word): word for word in reversed(written)}
        self._pairs = set(pairwise(map(fold, written)))
        self._hyphenated = {
            (fold(left), fold(right)) for left, right in re.findall(r"\b(\w+)[-–](?=(\w+))", text)
        }
        self._damaged = {
            fold(form): word
            for word in self._spellings.values()
            if not word.isascii()
            for form in (
                word.encode("ascii", "ignore").decode(),
                word.lower().translate(_TRANSLITERATED),
            )
        }

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def __contains__(self, word: str) -> bool:
        return fold(word) in self._spellings

    def has_pair(self, left: str, right: str) -> bool:
        return (fold(left), fold(right)) in self._pairs

    def hyphenates(self, left: str, right: str) -> bool:
        return (fold(left), fold(right)) in self._hyphenated

    def has_as_one_word(self, left: str, right: str) -> bool:
        """Whether the article writes them together with a capital inside, as in `PlayStation`."""
        whole = self._spellings.get(fold(left + right), "")
        is_camel = bool(left and right) and whole[len(left) :][:1].isupper() and not whole.isupper()
        return is_camel and not self.has_pair(left, right)

    def repair(self, word: str) -> str:
        """A word that the dictionary lacks, respelled or split if there is a reason to."""
        key = fold(word)
        if not (word.isalpha() and _SHORTEST_WORD <= len(key) <= _LONGEST_RUN):
            return word
        repaired = self._damaged.get(key) or self._with_other_doubling(key) or self._split(key)
        repaired = repaired or _KIND_OF_PICTURE.sub(" ", word)
        return word if repaired == word or usage(key) else repaired

    def _with_other_doubling(self, key: str) -> str:
        """`Merritt` for `merrit`."""
        if len(key) < _SHORTEST_EVIDENCE:
            return ""
        single = _undoubled(key)
        alike = (other for other in self._spellings if other[:1] == key[0])
        return next((self._spellings[other] for other in alike if _undoubled(other) == single), "")

    def _split(self, key: str) -> str:
        """The fewest known words that make it up, if the article bears them out."""
        best: dict[int, list[str]] = {0: []}
        for end in range(1, len(key) + 1):
            ways = [[*best[n], key[n:end]] for n in best if self._is_part(key[n:end])]
            if ways:
                best[end] = min(ways, key=lambda way: (len(way), -sum(p in self for p in way)))
        parts = best.get(len(key), [])
        own = [part for part in parts if part in self and len(part) >= _SHORTEST_WORD]
        if sum(map(len, own)) < _SHORTEST_EVIDENCE:
            return ""
        return " ".join(p if p in FUNCTION_WORDS else self._spellings.get(p, p) for p in parts)

    def _is_part(self, part: str) -> bool:
        if len(part) <= 2:
            return part in _JOINING_WORDS
        return part in self or usage(part) >= USUAL


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)
