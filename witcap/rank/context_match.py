"""How well written captions match a figure's context, in meaning and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from witcap.embed.bert import Bert
from witcap.embed.features import sentence_features
from witcap.figure import Context
from witcap.names import name_words
from witcap.rank.agreement import share
from witcap.words import content_words, file_phrase, fold, words

SIGNALS = (
    "meaning of the file name",
    "meaning of the titles",
    "meaning of the text",
    "file name's words used",
    "file name's letters used",
    "words in the file name",
    "page title's words used",
    "section title's words used",
    "words in the text",
    "word pairs in the text",
    "names in the context",
    "names not in the context",
)
# Each of file name, titles and text is there or not. Situation 0 has none.
SITUATIONS = 8
# More than BERT's window holds.
_TEXT_CHARACTERS = 1000
# Words that agree this far are taken as forms of one word.
_STEM = 6


@dataclass(frozen=True)
class _Words:
    stems: set[str]
    pairs: set[tuple[str, str]]
    letters: set[str]  # runs of four, which survive in a file name without spaces
    names: set[str]


def parts(context: Context) -> tuple[str, str, str]:
    return file_phrase(context.file_name), context.title, context.text[:_TEXT_CHARACTERS]


def situation(context: Context) -> int:
    return sum(1 << number for number, text in enumerate(parts(context)) if text)


def context_vectors(bert: Bert, context: Context) -> np.ndarray:
    """(3, width) for the file name, titles and text, with zeros for what is missing."""
    texts = parts(context)
    vectors = np.zeros((len(texts), bert.width), np.float32)
    if present := [number for number, text in enumerate(texts) if text]:
        vectors[present] = sentence_features(bert, [texts[number] for number in present])
    return vectors


def measure(
    context: Context, vectors: np.ndarray, captions: Sequence[str], caption_vectors: np.ndarray
) -> np.ndarray:
    """(captions, signals), each from about 0 to 1."""
    file, text = _words(file_phrase(context.file_name)), _words.__wrapped__(context.text)
    page, section = _words(context.page_title), _words(context.section_title)
    known = file.stems | text.stems | page.stems | section.stems
    rows = [
        [
            share(file.stems, own.stems),
            share(file.letters, own.letters),
            share(own.stems, file.stems),
            share(page.stems, own.stems),
            share(section.stems, own.stems),
            share(own.stems, text.stems),
            min(len(own.pairs & text.pairs), 3) / 3,
            min(len(own.names & known), 4) / 4,
            share(own.names, own.names - known),
        ]
        for own in map(_words, captions)
    ]
    meanings = np.einsum("cw,pw->cp", caption_vectors, vectors)
    return np.hstack([meanings, np.array(rows, np.float32)])


@lru_cache(maxsize=1 << 13)
def _words(text: str) -> _Words:
    def stem(word: str) -> str:
        return word.removesuffix("s")[:_STEM]

    stems = [stem(word) for word in content_words(text)]
    letters = "".join(words(text[:_TEXT_CHARACTERS]))
    names = name_words(text[:_TEXT_CHARACTERS], is_common=lambda word: True)
    return _Words(
        set(stems),
        set(pairwise(stems)),
        {letters[start : start + 4] for start in range(len(letters) - 3)},
        {stem(fold(name[0])) for name in names},
    )
