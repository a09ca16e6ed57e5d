"""How far candidates follow the captions that people gave to figures with the same words."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from witcap.figure import Context
from witcap.index.keywords import Precedent
from witcap.rank.agreement import agreement
from witcap.text.file_wording import file_wording
from witcap.text.words import FUNCTION_WORDS, content_words, words

# In BM25's points: a match on one rare word, and the lead that makes one count e times another.
CHANCE_MATCH, _TEMPERATURE = 12.0, 4.0
# The weight of the belief that a file name's word is as likely kept as dropped.
_EVEN_ODDS = 0.1


def measure(
    texts: Sequence[str], context: Context, precedents: Sequence[Precedent]
) -> dict[str, np.ndarray]:
    """Each signal is zero with no precedents, and near it with only those that match by chance."""
    scores = np.array([CHANCE_MATCH, *(precedent.score for precedent in precedents)])
    odds = np.exp((scores - scores.max()) / _TEMPERATURE)
    weights = (odds / odds.sum())[1:]

    phrase = file_wording(context)
    forms: Counter[tuple[str, ...]] = Counter()
    offered: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for precedent, weight in zip(precedents, weights.tolist(), strict=True):
        in_file = {*content_words(precedent.file_phrase)}
        forms[_form(precedent.text, f"{precedent.file_phrase} {precedent.page_title}")] += weight
        offered.update(dict.fromkeys(in_file, weight))
        kept.update(dict.fromkeys(in_file & {*words(precedent.text)}, weight))
    leanings = {
        word: (kept[word] - offered[word] / 2) / (offered[word] + _EVEN_ODDS)
        for word in content_words(phrase)
    }
    theirs = [precedent.text for precedent in precedents]
    gaps = np.subtract.outer(_log_lengths(texts), _log_lengths(theirs))
    return {
        "agreement with precedents": 10 * agreement(texts, theirs) @ weights,
        "form of precedents": np.array(
            [5 * forms[_form(text, f"{phrase} {context.page_title}")] for text in texts]
        ),
        "length unlike precedents": np.abs(gaps @ weights),
        "file-name words that precedents keep": np.array(
            [sum(leanings.get(word, 0) for word in dict.fromkeys(words(text))) for text in texts]
        ),
    }


def _form(caption: str, given: str) -> tuple[str, ...]:
    """`The church in Lengronne, 2009` is `the church in * #` if its file or title has the name."""
    own = {*words(given)} - FUNCTION_WORDS
    marked = ("#" if word.isdigit() else "*" if word in own else word for word in words(caption))
    return tuple(mark for mark, _ in groupby(marked))


def _log_lengths(texts: Sequence[str]) -> np.ndarray:
    return np.array([math.log1p(len(words(text))) for text in texts])
