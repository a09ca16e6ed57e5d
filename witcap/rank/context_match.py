"""How well written captions match a figure's context, in meaning and in words."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from witcap.figure import Context, Figure
from witcap.frozen.bert import Bert
from witcap.frozen.features import sentence_features
from witcap.rank.agreement import share
from witcap.text import rules
from witcap.text.description import description_sentences
from witcap.text.file_names import file_phrase
from witcap.text.language import ENGLISH, figure_language
from witcap.text.names import name_words
from witcap.text.sentences import sentences
from witcap.text.words import content_words, fold, stem, words

SIGNALS = (
    "meaning of the file name",
    "meaning of the titles",
    "meaning of the section's text",
    "meaning of the closest sentence",
    "file name's words used",
    "file name's letters used",
    "words in the file name",
    "page title's words used",
    "section title's words used",
    "words in the text",
    "word pairs in the text",
    "rare words in the section",
    "rare words in the context",
    "names in the context",
    "names not in the context",
)
# Each of the three `parts` is there or not.
SITUATIONS = (
    "no context",
    "file name",
    "titles",
    "file name and titles",
    "text",
    "file name and text",
    "titles and text",
    "file name, titles and text",
)
# More than BERT's window holds.
_TEXT_CHARACTERS = 1000
_SENTENCES, _SENTENCE_CHARACTERS = 10, 300
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")


@dataclass(frozen=True)
class _Words:
    stems: set[str]
    rarities: dict[str, float]  # of the stems
    pairs: set[tuple[str, str]]
    letters: set[str]  # runs of four, which survive in a file name without spaces
    names: set[str]


def parts(context: Context) -> tuple[str, str, str]:
    text = context.section_text or context.page_description
    return next(iter(_record(context)), ""), context.title, text[:_TEXT_CHARACTERS]


def situation(context: Context) -> int:
    return sum(1 << number for number, text in enumerate(parts(context)) if text)


def _record(context: Context) -> list[str]:
    """What the file's name says, and the start of its description in the article's language."""
    texts = [file_phrase(context.file_name)]
    if context.file_description:
        languages = (figure_language(Figure(context=context)), ENGLISH)
        described = (description_sentences(context.file_description, code) for code in languages)
        texts += next(filter(None, described), ())[:1]
    return list(filter(None, texts))


def _context_vectors(bert: Bert, record: str, context: Context) -> np.ndarray:
    """A vector for each of the three `parts`, then for each sentence. What is missing is zero."""
    first = [sentence[:_SENTENCE_CHARACTERS] for sentence in sentences(context.text)[:_SENTENCES]]
    texts = [record, *parts(context)[1:], *(first or [""])]
    vectors = np.zeros((len(texts), bert.width), np.float32)
    if present := [number for number, text in enumerate(texts) if text]:
        vectors[present] = sentence_features(bert, [texts[number] for number in present])
    return vectors


def measure(
    bert: Bert, context: Context, captions: Sequence[str], vectors: np.ndarray, pairs: bool = True
) -> np.ndarray:
    """(captions, signals), each from about 0 to 1.

    A description is read as a second file name, and each signal takes the better of the two.
    `vectors` are the captions', and `pairs` is whether unspaced scripts are cut into pairs.
    """
    page = _words(context.page_title, bert, pairs)
    section = _words(context.section_title, bert, pairs)
    text = _read_words(context.text, bert, pairs)
    in_section = section.stems | {*map(stem, content_words(context.section_text))}

    def against(record: str) -> np.ndarray:
        file = _words(record, bert, pairs)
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
                _rarity(own, in_section) / (1 + _rarity(own, own.stems)),
                math.log1p(_rarity(own, known)) / 2,
                min(len(own.names & known), 4) / 4,
                share(own.names, own.names - known),
            ]
            for own in (_words(caption, bert, pairs) for caption in captions)
        ]
        meanings = np.einsum("cw,pw->cp", vectors, _context_vectors(bert, record, context))
        closest = meanings[:, 3:].max(axis=1, keepdims=True)
        return np.hstack([meanings[:, :3], closest, np.array(rows, np.float32)])

    return np.max([against(record) for record in _record(context) or [""]], axis=0)


def _rarity(caption: _Words, among: set[str]) -> float:
    return sum(rarity for key, rarity in caption.rarities.items() if key in among)


def _cut_if_unspaced(run: str) -> list[str]:
    """Chinese, Japanese and Thai have no spaces. Each pair of their letters stands for a word."""
    return [
        part[start : start + 2] if number % 2 else part
        for number, part in enumerate(_UNSPACED.split(run))
        for start in range(max(len(part) - 1, 1) if number % 2 else bool(part))
    ]


def _read_words(text: str, bert: Bert, pairs: bool) -> _Words:
    content = content_words(text)
    if pairs:
        content = [part for word in content for part in _cut_if_unspaced(word)]
    stems = [stem(word) for word in content]
    letters = "".join(words(text[:_TEXT_CHARACTERS]))
    names = name_words(text[:_TEXT_CHARACTERS], is_common=lambda word: True)
    return _Words(
        set(stems),
        dict(zip(stems, map(bert.rarity, content), strict=True)),
        set(pairwise(stems)),
        {letters[start : start + 4] for start in range(len(letters) - 3)},
        {stem(fold(name[0])) for name in names},
    )


_words = rules.cached(1 << 13)(_read_words)
