"""Words and numbers in the form in which a caption is compared with its evidence."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from snowballstemmer import stemmer

from witcap.text.words import FUNCTION_WORDS, fold, word_pattern

ARTICLES = frozenset({"a", "an", "the"})
NEGATIONS = frozenset({"not", "no", "never", "without", "nor", "neither", "except", "unlike"})
CONNECTORS = (FUNCTION_WORDS | NEGATIONS | {"like", "atop", "beside", "vs", "versus"}) - frozenset(
    {"one", "only", "most", "more", "many", "several", "both", "each", "other", "another"}
)

# `NGC5002` is `NGC 5002`, but `19th` and `1910s` are one term each.
_TERM = r"\d+(?:[.,]\d+)+(?!\d)|\d+(?:(?:st|nd|rd|th|s)\b)?|[^\W\d_]+(?:{mark}[^\W\d_]*)*|&"
_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth
    twentieth""".split()  # noqa: SIM905
_TENS = ("thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_KEYS = (
    {word: str(number) for number, word in enumerate(_CARDINALS)}
    | {word: f"{number}th" for number, word in enumerate(_ORDINALS)}
    | {word: str(30 + 10 * number) for number, word in enumerate(_TENS)}
    | {"&": "and", "st": "saint", "mt": "mount", "grey": "gray", "photograph": "photo"}
    | {"constructed": "built", "erected": "built"}
)


@dataclass(frozen=True)
class Term:
    text: str
    start: int
    end: int
    gap: str  # what stands between it and the term before
    key: str  # without case or accents, and with a number in digits
    root: str  # equal for the forms of an ordinary word
    owns: bool = False  # as `Hooke` does in `Hooke's cork`

    @property
    def is_number(self) -> bool:
        return self.key[0].isdigit()

    @property
    def is_capitalised(self) -> bool:
        return self.text != self.text.lower()

    @property
    def is_connector(self) -> bool:
        """`US`, `No. 19`'s `No` and `Vitamin A`'s `A` aren't."""
        return self.key in CONNECTORS and (not self.is_capitalised or self.opens)

    @property
    def opens(self) -> bool:
        """Whether it has a capital whatever it is."""
        return self.text.istitle() and (self.start == len(self.gap) or ": " in self.gap)


def terms_of(sentence: str) -> list[Term]:
    terms: list[Term] = []
    end = 0
    for found in word_pattern(_TERM).finditer(sentence):
        gap, key, end = sentence[end : found.start()], _key(found[0]), found.end()
        if terms and gap in ("'", "’") and key == "s" and re.fullmatch(r"\d+0", terms[-1].text):
            key = f"{terms[-1].key}s"  # the `50's`
            terms[-1] = replace(terms[-1], end=end, key=key, root=key)
        elif terms and gap in ("'", "’") and key == "s":
            terms[-1] = replace(terms[-1], end=end, owns=True)
        elif terms and gap in ("'", "’") and key == "t":  # `don't`
            terms[-1] = replace(terms[-1], end=end, key="not", root="not")
        elif terms and gap == "-" and _is_tens(terms[-1]) and re.fullmatch(r"\d(th)?", key):
            key = terms[-1].key[0] + key
            terms[-1] = replace(terms[-1], end=end, key=key, root=key)
        elif key:
            terms.append(Term(found[0], found.start(), end, gap, key, _root(key)))
    return terms


def _key(word: str) -> str:
    key = fold(word)
    if key[:1].isdigit():
        return re.sub(r"(?:st|nd|rd)$", "th", re.sub(r",(?=\d{3})|^0+(?=\d)", "", key))
    return _KEYS.get(key, key)


def _is_tens(term: Term) -> bool:
    return term.text.lower() in ("twenty", *_TENS)


@lru_cache(1 << 15)
def _root(key: str) -> str:
    return key if key[0].isdigit() else stemmer("english").stemWord(key)
