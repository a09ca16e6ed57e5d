"""Which of a caption's words the file's record vouches for, and which come from elsewhere."""

from collections.abc import Callable
from itertools import pairwise

from witcap.figure import Context
from witcap.text.file_wording import file_wording
from witcap.text.names import name_words
from witcap.text.record import record_sentences
from witcap.text.sentences import sentences
from witcap.text.words import PICTURE_WORDS, content_words, fold, stem, words

_REACH = 2  # words that say something
_CHARACTERS = 20_000


class Grounds:
    """A name or year that only the article has may well not be this picture's."""

    def __init__(self, context: Context, is_common: Callable[[str], bool]) -> None:
        record = " ".join((file_wording(context), *record_sentences(context)))
        self._sources = [set(map(stem, words(text))) for text in (record, context.page_title)]
        self._in_record = self._sources[0] | self._sources[1]
        self._in_article = set(map(stem, words(f"{context.title} {context.text}")))
        self._is_common = is_common
        self._links = {
            frozenset((word, other))
            for sentence in sentences(context.text[:_CHARACTERS])
            for said in [[stem(word) for word in _said(sentence)]]
            for place, word in enumerate(said)
            for other in said[place + 1 : place + 1 + _REACH]
        }

    def borrowed_names(self, caption: str) -> list[str]:
        """Names and numbers, word by word, that neither the record nor the title has."""
        names = (fold(name[0]) for name in name_words(caption, self._is_common))
        return [name for name in names if not self._in_record.issuperset(map(stem, words(name)))]

    def added_words(self, caption: str) -> list[str]:
        """The same for any word that says something."""
        return [word for word in _said(caption) if stem(word) not in self._in_record]

    def invented_words(self, caption: str) -> list[str]:
        """Those that the article lacks too."""
        return [word for word in self.added_words(caption) if stem(word) not in self._in_article]

    def splices(self, caption: str) -> int:
        """How often it joins two words that no input has together.

        `Jones at the Arts Festival` is such a guess if the article names the two apart. The
        record and the title are short, so in each of them any two words are together.
        """
        return sum(
            frozenset(pair) not in self._links
            and not any(s.issuperset(pair) for s in self._sources)
            for pair in pairwise(map(stem, _said(caption)))
        )


def _said(text: str) -> list[str]:
    return [word for word in content_words(text) if word not in PICTURE_WORDS]
