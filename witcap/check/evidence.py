"""A figure's record and article, as the passages that a claim can quote."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from witcap.check.claims import Source
from witcap.check.dates import Date
from witcap.check.phrases import Sentence
from witcap.check.terms import Term
from witcap.figure import Context
from witcap.text.clauses import without_asides
from witcap.text.common_words import GIVEN_NAMES, CommonWords
from witcap.text.description import description_sentences, plain_text
from witcap.text.file_names import file_phrase, file_stem
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.language_labels import by_language
from witcap.text.lexicon import usage
from witcap.text.orders import statements, without_orders
from witcap.text.record import picture_date, record_sentences
from witcap.text.sentences import sentences
from witcap.text.words import one_line, words

_SENTENCE_CHARACTERS = 1000
_DESCRIBING_SENTENCES = 3
_ORDINARY = 8e-6  # of running English
_LONGEST_SPAN = 10  # in years; a longer one is a life or a reign
_SCANNED = re.compile(r"(?i)\b(?:upload|scan|digiti[sz]|retriev|access)\w*|\(UTC\)|\bb\. ?$")


class Passage(Sentence):
    def __init__(
        self, source: Source, text: str, is_common: Callable[[str], bool], quote: str = ""
    ) -> None:
        super().__init__(one_line(text)[:_SENTENCE_CHARACTERS], is_common)
        self.source = source
        self.quote = quote or self.text


class Evidence:
    def __init__(self, context: Context, language: str = ENGLISH) -> None:
        description = plain_text(context.file_description)
        if (stated := without_orders(description)) != description:
            context = replace(context, file_description=stated)
        self.context = context
        self.language = language
        self.is_common = CommonWords([context.text, stated])

    def is_ordinary(self, term: Term) -> bool:
        """Whether it is a word of the language even where it is part of a name, as `River` is."""
        is_frequent = usage(term.key) >= _ORDINARY and term.key not in GIVEN_NAMES
        return is_frequent or (self.is_common(term.key) and not term.is_number)

    @cached_property
    def describing(self) -> list[Passage]:
        """What says what the picture shows: the description's sentences, then the file's name."""
        context, name = self.context, self.context.file_name
        own = description_sentences(context.file_description, self.language)
        added = record_sentences(context)[:1] if own else ()
        wordings = dict.fromkeys((file_wording(context), file_phrase(name), file_stem(name)))
        return [
            *(self._passage("description", text) for text in own),
            *(self._passage("description", text) for text in added if text not in own),
            *(self._passage("file-name", text, name) for text in wordings if text),
        ]

    @cached_property
    def record(self) -> list[Passage]:
        """Those, and what can only bear out a name: other languages, credits and the creator."""
        labelled = by_language(plain_text(self.context.file_description))
        texts = [sentence for _, text in labelled for sentence in sentences(text)]
        if creator := plain_text(self.context.file_creator):
            texts.append(f"by {creator}")
        return [*self.describing, *(self._passage("description", text) for text in texts)]

    @cached_property
    def record_roots(self) -> set[str]:
        return {root for passage in self.record for root in passage.roots}

    @cached_property
    def title(self) -> Passage:
        title = self.context.page_title
        return self._passage("article", without_asides(title), title)

    @cached_property
    def article(self) -> list[Passage]:
        """Its sentences. One with brackets comes without them too."""
        return [
            self._passage("article", text, one_line(sentence)[:_SENTENCE_CHARACTERS])
            for sentence in dict.fromkeys(statements(self.context.text))
            for text in dict.fromkeys((without_asides(sentence), sentence))
        ]

    def sentences_with(self, word: str) -> Iterator[Passage]:
        """The article's. Only these are parsed, so a long article costs little."""
        keys = {*words(word)}
        return (passage for passage, has in self._article_words if keys <= has)

    @cached_property
    def picture_dates(self) -> list[tuple[Passage, Date]]:
        """Those that date what is shown, and no event, life or scan."""
        when = picture_date(self.context)
        given = self._passage("description", when, f"Date: {when}")
        described = [p for p in self.describing if p.source == "description"]
        named = [p for p in self.describing if p.source == "file-name"]
        if not described:
            described = self.record[len(self.describing) :]
        # The last form of a name is the raw one, whose codes can look like years.
        is_coded = len(named) > 1 and len(named[-1].terms) > len(named[-2].terms) + 4
        passages = [*described[:_DESCRIBING_SENTENCES], *named[: len(named) - is_coded]]
        written = [(p, date) for p in passages for date in p.dates if _is_of_the_picture(date, p)]
        return [(given, date) for date in given.dates] + written

    @cached_property
    def _article_words(self) -> list[tuple[Passage, set[str]]]:
        return [(passage, {*words(passage.text)}) for passage in self.article]

    def _passage(self, source: Source, text: str, quote: str = "") -> Passage:
        return Passage(source, text, self.is_common, quote)


def _is_of_the_picture(date: Date, passage: Passage) -> bool:
    is_a_life = _LONGEST_SPAN < len(date.years) < 100
    event = passage.event_of(date)
    is_taken = re.search(r"(?i)\b(?:taken|made|acquired|being)\b", passage.text[: date.start])
    return not (
        date.bound or is_a_life or (event and not is_taken) or _SCANNED.search(passage.text)
    )
