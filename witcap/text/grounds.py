"""Which of a caption's words the file's record vouches for, and which come from elsewhere."""

from collections.abc import Callable

from witcap.figure import Context
from witcap.text.file_wording import file_wording
from witcap.text.names import name_words
from witcap.text.record import record_sentences
from witcap.text.words import PICTURE_WORDS, content_words, fold, stem, words


class Grounds:
    """A name or year that only the article has may well not be this picture's."""

    def __init__(self, context: Context, is_common: Callable[[str], bool]) -> None:
        record = " ".join((file_wording(context), *record_sentences(context), context.page_title))
        self._in_record = set(map(stem, words(record)))
        self._in_article = set(map(stem, words(f"{context.title} {context.text}")))
        self._is_common = is_common

    def borrowed_names(self, caption: str) -> list[str]:
        """Names and numbers, word by word, that neither the record nor the title has."""
        names = (fold(name[0]) for name in name_words(caption, self._is_common))
        return [name for name in names if stem(name) not in self._in_record]

    def added_words(self, caption: str) -> list[str]:
        """The same for any word that says something."""
        said = (word for word in content_words(caption) if word not in PICTURE_WORDS)
        return [word for word in said if stem(word) not in self._in_record]

    def invented_words(self, caption: str) -> list[str]:
        """Those that the article lacks too."""
        return [word for word in self.added_words(caption) if stem(word) not in self._in_article]
