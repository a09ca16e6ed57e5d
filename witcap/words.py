"""Words as witcap compares them: in captions, in running text and in file names."""

import re
import unicodedata
from functools import lru_cache

FUNCTION_WORDS = frozenset(
    """a about above across after against along also although among an and another any are around
    as at be because been before behind being below beneath between both but by can could did do
    does during each for from had has have he her here his how however if in including inside into
    is it its many may more most near no not of off on one only onto or other our out outside over
    s several she since so some such than that the their them then there these they this those
    through to toward towards under until up upon very via was we were what when where which while
    who whose will with within without would you""".split()  # noqa: SIM905
)

WORD = re.compile(r"[^\W_]+")
# Letters that Unicode doesn't decompose into a base and an accent.
_PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SENTENCE_END = re.compile(
    r"(?<![A-Z]\.)(?<!\b[cv]\.)(?<!\b(?:St|Mt|Dr|Mr|No|ca|Lt|Jr|Sr|vs)\.)"
    r"(?<!\b(?:Mrs|Gen|Col|Rev|Sgt|Fig|e\.g|i\.e)\.)(?<=[.!?])\s+(?=[\"“(]?[A-Z0-9])"
    r"|\s*\n\s*|\s\*\s"
)
_EXTENSIONS = re.compile(r"(\.(jpe?g|png|gif|svg|tiff?|webp|bmp|pdf|djvu|og[gv]|webm|xcf))+$", re.I)
_DEBRIS = re.compile(
    r"""(?ix) (?<![^\W_]) (?:
      [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | (?=[a-f]*\d)[0-9a-f]{12,}     # hashes
    | (?:img|imgp|dsc[fn]?|dcp|pict|cimg|pxl|mvimg|gopr|dji|sam|mg|hpim)[\s-]?e?\d{3,}(?:[\s-]\d+)*
    | p[\da-c]\d{6}                                                            # camera names
    | (?:screen\s?shot|whatsapp\simage|photo)\s\d{4}-\d\d-\d\d(?:\sat)?[\s\d.-]*(?:[ap]m)?
    | ^(?:image|img|photo|picture|pic|untitled|download|file|upload|scan)[\s\d()-]*$
    | \d+\s?px | \d{3,}x\d{3,} | \d{5,}(?:\s[0-9a-f]{10}\s[a-z])? # sizes and ids
    | (?<![\d.,-])0\d+                                                         # counters
    | cropped|crop(?=\W*$)|edit(?:ed)?\d?|retouched|resized|thumb(?:nail)?
    | (?:hi|lo|high|low)[\s-]?res
    | geograph\.org\.uk|panoramio|flickr|wikipedia|wiki|google\sart\sproject|jpe?g|png|svg
    ) (?![^\W_])"""
)
_JOINT = re.compile(
    r"(?<=[a-z])(?<!Mc)(?<!Mac)(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
    r"|(?<=[a-z]{2})(?=\d)|(?<=\d)(?=[A-Za-z][a-z]{2})|(?<=[^\W\d]{2})\.(?=[^\W\d]{2})"
)


@lru_cache(maxsize=1 << 17)
def fold(word: str) -> str:
    """Drop case and accents, so that `Dvořák` and a file name's `dvorak` compare equal."""
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_PLAIN))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words(text: str) -> list[str]:
    """The folded runs of letters and digits."""
    return [fold(word) for word in WORD.findall(unicodedata.normalize("NFC", text))]


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def sentences(text: str) -> list[str]:
    return [part.strip(" *") for part in _SENTENCE_END.split(text) if WORD.search(part)]


def file_stem(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name).replace("_", " ")


def file_phrase(file_name: str) -> str:
    """What a file name says, without camera names, sizes and counters. Often nothing."""
    phrase = _DEBRIS.sub(" ", _JOINT.sub(" ", _DEBRIS.sub(" ", file_stem(file_name))))
    phrase = re.sub(r"\([\W\d]{0,2}\)|\(\W*\)", " ", phrase)
    phrase = re.sub(r"(?:\s+[-,.]+)+\s", " - ", " ".join(phrase.split())).strip(" -,.+")
    return phrase if re.search(r"[^\W\d]{2}", phrase) else ""


def looks_english(text: str) -> bool:
    """False for another script, or for a passage with almost none of English's small words."""
    found = words(text[:5000])
    letters = [letter for word in found for letter in word if letter.isalpha()]
    if sum(letter.isascii() for letter in letters) < len(letters) / 2:
        return False
    # Lists of names have no small words either, so only lower-case words count.
    lower = [word for word in WORD.findall(text[:5000]) if word.islower() and len(word) > 1]
    return len(lower) < 25 or sum(word in FUNCTION_WORDS for word in lower) >= 0.08 * len(lower)
