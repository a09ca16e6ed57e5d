"""Telling an ordinary word that opens a sentence from a name, by the texts at hand."""

from collections import Counter
from collections.abc import Iterable

from witcap.text.lexicon import USUAL, usage
from witcap.text.sentences import sentences
from witcap.text.words import fold, word_pattern

# A word written in lower case less often than this, away from a sentence's start, is a name.
COMMON_SHARE = 0.4
# The dictionary has no capitals, so it counts these among its frequent words.
GIVEN_NAMES = frozenset(
    """adam ben bill billy bob bobby brian buck charlie chuck claire dick don drew emily eric eve
    frank grace grant guy hans henry holly jack jake jean jimmy joe john johnny kitty lance mark
    mary max michael mike molly nick oscar pat penny ray rob roger ryan sally sam sarah sean sue
    tom tommy tony victor wade""".split()  # noqa: SIM905
)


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
        return usage(key) >= USUAL and key not in GIVEN_NAMES
