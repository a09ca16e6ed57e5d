"""What `lstm` and `t5` read: short spans of a figure's context, as one row of tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from witcap.figure import Context
from witcap.text import rules
from witcap.text.file_wording import file_wording
from witcap.text.record import record_sentences
from witcap.text.sentences import sentences
from witcap.text.tokens import split, split_once
from witcap.text.words import content_words, fold, words

SPAN_TOKENS = 32
# Longer ones, such as a gene's letters, are data. BERT passes over them too.
MAX_WORD_CHARACTERS = 100
_SENTENCES = 3
_RECORD_SENTENCES = 2


class Field(IntEnum):
    IMAGE = 0
    FILE_NAME = 1
    PAGE_TITLE = 2
    SECTION_TITLE = 3
    TAG = 4
    LEAD = 5
    SECTION_TEXT = 6
    NEIGHBOUR = 7
    RECORD = 8


@dataclass(frozen=True)
class Span:
    field: Field
    tokens: tuple[str, ...]


def trait_sizes(reads_record: bool) -> tuple[int, ...]:
    """How many values each of a token's traits can take, in the order of `token_traits`."""
    first = (SPAN_TOKENS + 1, 9, 7, 3, 2, 2, 5, 2)
    return (len(Field), *first, 2) if reads_record else (Field.RECORD, *first)


def context_spans(context: Context, tags: Sequence[str]) -> list[Span]:
    """The file's record, titles, words seen in the image, and the sentences likeliest about it."""
    phrase, record = file_wording(context), record_sentences(context)[:_RECORD_SENTENCES]
    lead = _sentences(context.page_description)[:1]
    section = [s for s in _sentences(context.section_text) if s not in lead]
    clues = {*content_words(" ".join((phrase, *record[:1]))), *tags} - {*words(context.page_title)}
    if clues:  # the first sentence says what the section is about, so it stays first
        section[1:] = sorted(section[1:], key=lambda s: -len(clues & _words(s)))
    texts = [
        (Field.FILE_NAME, phrase),
        (Field.PAGE_TITLE, context.page_title),
        (Field.SECTION_TITLE, context.section_title),
        (Field.TAG, " ".join(tags)),
        *((Field.RECORD, sentence) for sentence in record),
        *((Field.LEAD, sentence) for sentence in lead),
        *((Field.SECTION_TEXT, s) for s in section[: _SENTENCES - len(lead)]),
    ]
    spans = [Span(field, _window(split(text), clues)) for field, text in texts]
    return [span for span in spans if span.tokens]


def token_traits(
    spans: Sequence[Span], context: Context, reads_record: bool
) -> list[tuple[int, ...]]:
    """Facts about each token, and about the end mark that closes each span.

    A word that the file name, the title and the text agree on is likely to be in the caption.
    """
    by_field = {span.field: {fold(token) for token in span.tokens} for span in spans}
    in_file, in_tags = by_field.get(Field.FILE_NAME, ()), by_field.get(Field.TAG, ())
    run_together = "".join(words(file_wording(context)))
    in_title, in_section = _words(context.page_title), _words(context.section_title)
    mentions, in_record = _mentions(context.text), _words(" ".join(record_sentences(context)))
    count = len(trait_sizes(reads_record))
    traits: list[tuple[int, ...]] = []
    for span in spans:
        for position, token in enumerate((*span.tokens, "")):
            key = fold(token)
            traits.append(
                (
                    span.field,
                    position,
                    min(len(span.tokens) - position, 8),
                    _shape(token),
                    2 if key in in_file else int(len(key) > 3 and key in run_together),
                    int(key in in_title),
                    int(key in in_section),
                    mentions.get(key, 0),
                    int(key in in_tags),
                    int(key in in_record),
                )[:count]
            )
    return traits


def _window(tokens: tuple[str, ...], clues: set[str]) -> tuple[str, ...]:
    """The start of a long sentence, or the part around its first clue if that comes later."""
    tokens = tuple(token for token in tokens if len(token) <= MAX_WORD_CHARACTERS)
    if len(tokens) <= SPAN_TOKENS:
        return tokens
    first = next((n for n, token in enumerate(tokens) if fold(token) in clues), 0)
    start = 0 if first < SPAN_TOKENS - 8 else min(first - 12, len(tokens) - SPAN_TOKENS)
    return tokens[start : start + SPAN_TOKENS]


def _shape(token: str) -> int:
    if not token:
        return 0
    if token.isdigit():
        return 1 if len(token) == 4 else 2
    if token.islower():
        return 3
    if token.isupper():
        return 4
    return 5 if any(letter.isalpha() for letter in token) else 6


# Training asks for each of these once an epoch.
_sentences = rules.cached(1 << 15)(sentences)


@rules.cached(1 << 17)
def _words(text: str) -> frozenset[str]:
    return frozenset(words(text))


@rules.cached(1 << 15)
def _mentions(text: str) -> dict[str, int]:
    """For each word of the text: 1 or 2 if in lower case, 3 or 4 if only capitalised.

    The higher number of each pair means that it comes more than once.
    """
    tokens = split_once(text)
    counts = Counter(map(fold, tokens))
    lower = {fold(token) for token in set(tokens) if not token[0].isupper()}
    return {key: min(count, 2) + 2 * (key not in lower) for key, count in counts.items()}
