"""What a file name says, in the words and the spelling of its article."""

import re
import unicodedata
from itertools import pairwise

from witcap.figure import Context
from witcap.text import rules
from witcap.text.file_names import file_phrase, file_stem
from witcap.text.lexicon import Lexicon, usage
from witcap.text.words import FUNCTION_WORDS, has_word, word_pattern, words

_YEAR = r"(?:1[0-9]{3}|20[0-4][0-9])"
_DAY = r"(?:[0-2]?[0-9]|3[01])"  # or month
_NUMERIC_DATE = re.compile(
    rf"""\b(?<![0-9][-.]) (?:{_DAY}[-. ]){{2}} (?P<last>{_YEAR}) \b
    | \b(?P<first>{_YEAR}) (?:[-. ]{_DAY}){{2}} (?:[-. T][0-9]{{2}}){{0,3}} \b
    | \b(?:[0-9]{{2}}[-.]){{2}}[0-9]{{2}}\b""",
    re.X,
)
_GLUED_YEAR = re.compile(rf"([^\W\d]{{3,}}|c)({_YEAR})|({_YEAR})[a-f]")
_CODE = re.compile(rf"(?!{_YEAR}s$)(?=.*\d{{4}})(?=.*[^\W\d]).*|img|dsc[fn]?", re.I)
_SIZE = re.compile(r"\.?\b\d+ pix(?:els)?\b")
# Words that tell one version of a file from another.
_VERSIONS = frozenset(
    """alt big clean copy corrected en eng fix fixed hd large lg lrg med new orig sm small sml
    vector ver web""".split()  # noqa: SIM905
)
# Of running English. Short words that are rarer than this are mostly initials.
_RARE = 5e-7


@rules.cached(1 << 15)
def file_wording(context: Context) -> str:
    """`file_phrase`, less the codes and counters that the article doesn't vouch for."""
    phrase = unicodedata.normalize("NFC", file_phrase(context.file_name))
    if not phrase:
        return ""
    article = Lexicon(f"{context.title}\n{context.text}")
    phrase = _NUMERIC_DATE.sub(lambda date: date["first"] or date["last"] or "", phrase)
    phrase = _without_separators(_rejoined(_SIZE.sub(" ", phrase), article), article)
    phrase = word_pattern().sub(lambda word: _as_written(word[0], article), phrase)
    phrase = _closed_up(phrase)
    standing = set(words(file_stem(context.file_name)))
    while (shorter := _without_tail(phrase, article, standing)) != phrase:
        phrase = shorter
    return phrase if has_word(phrase) else ""


def _rejoined(phrase: str, article: Lexicon) -> str:
    """`file_phrase` splits at each capital, which is wrong for `DiCaprio` and `iPhone`."""
    parts: list[str] = []
    for part in phrase.split():
        left, right = re.search(r"\w*$", parts[-1] if parts else ""), re.match(r"\w*", part)
        if left and right and article.has_as_one_word(left[0], right[0]):
            parts[-1] += part
        else:
            parts.append(part)
    return " ".join(parts)


def _without_separators(phrase: str, article: Lexicon) -> str:
    """Many names have hyphens for spaces. Those in `F-16` and `Sacher-Masoch` stay."""

    def rewritten(chain: re.Match[str]) -> str:
        parts = chain[0].split("-")
        text = parts[0]
        for left, right in pairwise(parts):
            is_compound = (
                " " in phrase
                and len(parts) == 2
                and (left + right).isalpha()
                and left[0].isupper() == right[0].isupper()
                and not (left in article and right in article)
            )
            stays = is_compound or _is_designation(left, right) or article.hyphenates(left, right)
            text += ("-" if stays else " ") + right
        return text

    return re.sub(r"[^\W_]+(?:-[^\W_]+)+", rewritten, phrase)


def _is_designation(left: str, right: str) -> bool:
    """Such as `B-52`, `T-shirt`, `60-pounder` and `1914-18`."""
    if left.isdigit():
        return right[0].isdigit() or (right.islower() and len(left) < 4)
    if right[0].isdigit():
        return len(left) <= 3 and not re.fullmatch(_YEAR, right)
    return len(left) == 1 or len(left + right) <= 3 or (len(right) <= 2 and right.isupper())


def _as_written(word: str, article: Lexicon) -> str:
    if word in article:
        return word
    if glued := _GLUED_YEAR.fullmatch(word):
        return glued[3] or f"{'c.' if glued[1] == 'c' else glued[1]} {glued[2]}"
    return "" if _CODE.fullmatch(word) else article.repair(word)


def _closed_up(phrase: str) -> str:
    """Without the punctuation and counters that removed words leave behind."""
    phrase = re.sub(r"\(\W*\)|(?<=\w)-(?!\w)|(?<!\w)-(?=\w)|(?<!\S)0\d+(?!\S)", " ", phrase)
    phrase = re.sub(r"(?<=\() | (?=[,)])", "", " ".join(phrase.split()))
    return re.sub(r"([,.])\1+", r"\1", phrase).strip(" -,.+")


def _without_tail(phrase: str, article: Lexicon, standing: set[str]) -> str:
    """Less a final counter, version or photographer's initials.

    `standing` holds the words that stood alone in the name. With no article to ask, the number in
    `Apollo_8` stays, and the one in `Ukulele4` goes.
    """
    found = re.search(r"([^\W_]+)[),.]?(?: | - )([^\W_]+)$", phrase)
    if not found or article.has_pair(found[1], found[2]):
        return phrase
    before, last = found.groups()
    if last.isdigit():
        is_short = len(last) == 1 or (len(last) == 2 and before.isdigit())
        goes = is_short and (bool(article) or last not in standing)
    elif re.fullmatch("[a-z]", last):  # the letter of `Gliese 876 d` stays
        goes = not before.isdigit() or bool(re.fullmatch(_YEAR, before))
    elif last.lower() in _VERSIONS or re.fullmatch(r"[a-z]\d|\d[a-z]", last):
        goes = last.islower() or last not in article
    else:
        is_short = last.isalpha() and last.islower() and len(last) <= 3
        goes = is_short and last not in article and usage(last) < _RARE
    rest = phrase[: found.start(2)].rstrip(" -,.+")
    goes = goes and before not in FUNCTION_WORDS
    return rest if goes and has_word(rest) else phrase
