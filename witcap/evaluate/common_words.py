"""Telling an ordinary word that opens a sentence from a name, by the evaluated rows alone.

No model has a say, so every system's captions are scored by one rule.
"""

from collections import Counter
from collections.abc import Iterable

from witcap.generate.vocabulary import COMMON_SHARE
from witcap.text.lexicon import USUAL, usage
from witcap.text.sentences import sentences
from witcap.text.words import fold, word_pattern


class CommonWords:
    def __init__(self, texts: Iterable[str]) -> None:
        inside = [
            word
            for text in texts
            for sentence in sentences(text)
            for word in word_pattern().findall(sentence)[1:]
        ]
        self._uses = Counter(map(fold, inside))
        self._in_lower_case = Counter(fold(word) for word in inside if word.islower())

    def __call__(self, word: str) -> bool:
        """By its case inside the texts' sentences, or else by its frequency in English."""
        key = fold(word)
        if uses := self._uses[key]:
            return self._in_lower_case[key] >= COMMON_SHARE * uses
        return usage(key) >= USUAL
