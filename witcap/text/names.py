"""Names and numbers in a caption that the figure's own context doesn't contain."""

import re
from collections.abc import Callable

from witcap.figure import Context
from witcap.text.description import plain_text
from witcap.text.file_names import file_phrase, file_stem
from witcap.text.file_wording import file_wording
from witcap.text.words import FUNCTION_WORDS, fold, word_pattern, words

_WORD = r"\d+(?:[.,]\d+)+(?![^\W_])|{word}"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SENTENCE_START = re.compile(r"(^|[.!?:]\s|\[SEP\]\s)[\s\"'(“‘]*$")
# Shorter words turn up inside a run-together file name by chance.
_SHORTEST_PART = 4


class Support:
    """What a context vouches for. Case and accents don't matter; a number must appear whole."""

    def __init__(self, context: Context, is_common: Callable[[str], bool]) -> None:
        stem = file_stem(context.file_name)
        phrases = (file_phrase(context.file_name), file_wording(context))
        record = (context.file_description, context.file_date, context.file_creator)
        text = "\n".join((context.title, context.text, stem, *phrases, *map(plain_text, record)))
        self._words = set(words(text))
        self._numbers = {number.replace(",", "") for number in _NUMBER.findall(text)}
        self._run_together = "".join(words(stem))
        self.is_common = is_common

    def unsupported(self, caption: str) -> list[str]:
        """Neighbouring words count as one name."""
        return list(dict.fromkeys(caption[start:end] for start, end in self.spans(caption)))

    def spans(self, caption: str) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for found in name_words(caption, self.is_common):
            if self._contains(found[0]):
                continue
            is_next = spans and caption[spans[-1][1] : found.start()] in (" ", "-", "'")
            if is_next and found[0][0].isalpha() and caption[spans[-1][0]].isalpha():
                spans[-1] = (spans[-1][0], found.end())
            else:
                spans.append(found.span())
        return spans

    def _contains(self, word: str) -> bool:
        key = fold(word)
        if _NUMBER.fullmatch(word):
            return key in self._words or word.replace(",", "") in self._numbers
        return key in self._words or (len(key) >= _SHORTEST_PART and key in self._run_together)


def name_words(caption: str, is_common: Callable[[str], bool]) -> list[re.Match[str]]:
    """Numbers and capitalised words, except an ordinary word that opens a sentence."""

    def is_name(found: re.Match[str]) -> bool:
        word = found[0]
        if any(letter.isdigit() for letter in word):
            return True
        if word == word.lower() or word == "SEP":
            return False
        opens = _SENTENCE_START.search(caption[: found.start()])
        return not (opens and (word.lower() in FUNCTION_WORDS or is_common(word)))

    return [found for found in word_pattern(_WORD).finditer(caption) if is_name(found)]


def split_at(caption: str, names: list[str]) -> list[tuple[str, bool]]:
    """The caption in pieces, each with whether it is one of `names`, for marking them."""
    if not names:
        return [(caption, False)]
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pieces = re.split(rf"(?<![^\W_])({choices})(?![^\W_])", caption)
    return [(piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]
