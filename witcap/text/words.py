"""Words as witcap compares them: in captions, in running text and in file names."""

import re
import unicodedata
from functools import cache
from itertools import groupby

from witcap.text import rules

FUNCTION_WORDS = frozenset(
    """a about above across after against along also although among an and another any are around
    as at be because been before behind being below beneath between both but by can could did do
    does during each for from had has have he her here his how however if in including inside into
    is it its many may more most near no not of off on one only onto or other our out outside over
    s several she since so some such than that the their them then there these they this those
    through to toward towards under until up upon very via was we were what when where which while
    who whose will with within without would you""".split()  # noqa: SIM905
)

# These say what kind of picture it is, and nothing of its subject.
PICTURE_WORDS = frozenset(
    """chart close depicting depiction detail diagram drawing example exterior graph
    illustration image interior location logo looking map overview painting panorama photo
    photograph picture portrait seen showing shown shows typical view""".split()  # noqa: SIM905
)

_ARTICLES = frozenset({"a", "an", "the"})
# Letters that Unicode doesn't decompose into a base and an accent.
_PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Marks below this are accents, or the vowel points that Arabic and Hebrew mostly leave out.
_FIRST_LETTER_MARK = "\u0900"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese
_JOINERS = "\u200c\u200d"
# Reranking splits each candidate dozens of times.
_LONGEST_KEPT = 300


@rules.cached(64)
def word_pattern(template: str = "{word}") -> re.Pattern[str]:
    r"""A pattern in which `{word}` is a word, and `{mark}` a part of one that `\w` misses."""
    mark = "(?!)" if rules.in_force() == 1 else _marks()
    word = r"[^\W_]+(?:{mark}[^\W_]*)*"
    return re.compile(template.replace("{word}", word).replace("{mark}", mark))


@rules.cached(1 << 17)
def fold(word: str) -> str:
    """Drop case and accents, so that `Dvořák` and a file name's `dvorak` compare equal."""
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_PLAIN))
    if rules.in_force() == 1:
        return "".join(letter for letter in letters if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", "".join(c for c in letters if not _is_optional(c)))


def words(text: str) -> list[str]:
    """The words, folded."""
    return list((_kept_words if len(text) <= _LONGEST_KEPT else _words)(text))


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(fold, word_pattern().findall(unicodedata.normalize("NFC", text))))


_kept_words = rules.cached(1 << 12)(_words)


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def stem(word: str) -> str:
    """Folded words that agree this far are taken as forms of one word."""
    return word.removesuffix("s")[:6]


def stems(text: str) -> set[str]:
    """Of the words that say something. A script without spaces gives its pairs of letters."""
    return {
        piece
        for word in content_words(text)
        for run in re.findall(f"[{_UNSPACED}]+|[^{_UNSPACED}]+", word)
        for piece in (
            [run[n : n + 2] for n in range(max(len(run) - 1, 1))]
            if is_unspaced(run[0])
            else [stem(run)]
        )
    }


def is_unspaced(letter: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", letter))


def gist(text: str) -> tuple[str, ...]:
    """Equal for captions that differ only in case, punctuation or articles."""
    return tuple(word for word in words(text) if word not in _ARTICLES)


def has_word(text: str) -> bool:
    """Whether it holds more than numbers and single letters."""
    return bool(word_pattern(r"[^\W\d](?:[^\W\d]|{mark})").search(text))


def mended(text: str) -> str:
    """With U+FFFD for half of a character, which JSON can write and UTF-8 can't."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def one_line(text: str) -> str:
    return " ".join(text.split())


def _is_optional(letter: str) -> bool:
    return letter in _JOINERS or (letter < _FIRST_LETTER_MARK and unicodedata.combining(letter) > 0)


@cache
def _marks() -> str:
    """A character class of Unicode's marks, less the selectors that follow an emoji."""

    def is_mark(code: int) -> bool:
        return unicodedata.category(chr(code)) in ("Mn", "Mc") and not 0xFE00 <= code <= 0xFE0F

    runs = (list(run) for are_marks, run in groupby(range(0x1F000), is_mark) if are_marks)
    return f"[{''.join(f'{chr(run[0])}-{chr(run[-1])}' for run in runs)}{_JOINERS}]"
