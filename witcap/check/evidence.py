"""A figure's record and article as passages, and those that a model reads for a caption."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten, wrap

from witcap.check.claims import Claim, Source, Status
from witcap.figure import Context
from witcap.text.common_words import CommonWords
from witcap.text.dates import Date, dates_in
from witcap.text.description import description_sentences, plain_text
from witcap.text.file_names import file_stem
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.language_labels import by_language
from witcap.text.orders import orders
from witcap.text.record import picture_date
from witcap.text.sentences import sentences
from witcap.text.words import gist, one_line, stems, words

_SENTENCE_CHARACTERS, _DESCRIPTION_CHARACTERS = 500, 400
_CLOSEST = 2


@dataclass(frozen=True)
class Passage:
    source: Source
    text: str
    quote: str

    @classmethod
    def of(cls, source: Source, text: str, quote: str = "") -> "Passage":
        return cls(source, one_line(text), quote or one_line(text))

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    def settles(self, caption: str, span: tuple[int, int], status: Status) -> Claim:
        return Claim(caption[span[0] : span[1]], status, self.source, self.quote, *span)


Premise = tuple[Passage, ...]


class Evidence:
    def __init__(self, context: Context, language: str = ENGLISH) -> None:
        described = [part for _, part in by_language(plain_text(context.file_description))]
        self._written = [sentence for part in described for sentence in sentences(part)]
        self._orders = dict.fromkeys(s for text in (*described, context.text) for s in orders(text))
        self.context, self.language = context, language
        self.date, self.title = picture_date(context), self._passages("article", [context.title])

    @property
    def notes(self) -> list[str]:
        """On evidence that couldn't be used."""
        first = shorten(next(iter(self._orders), ""), 80, placeholder="…")
        more = f" and {len(self._orders) - 1} more" * (len(self._orders) > 1)
        ordered = first and f"Left out of the evidence, as an order to a model: “{first}”{more}"
        return list(filter(None, (self.date.note, ordered)))

    @cached_property
    def is_common(self) -> CommonWords:
        return CommonWords([self.context.text, plain_text(self.context.file_description)])

    @cached_property
    def description(self) -> list[Passage]:
        """Its sentences about the picture, in the article's language if it has them."""
        written = self.context.file_description
        codes = (self.language, ENGLISH, *(code for code, _ in by_language(plain_text(written))))
        own = next(filter(None, (description_sentences(written, code) for code in codes)), ())
        return self._passages("description", own or self._written)

    @cached_property
    def file_name(self) -> list[Passage]:
        """In words, with a date that it gives only in digits."""
        name, wording = self.context.file_name, file_wording(self.context)
        days = (str(date) for date in dates_in(file_stem(name)) if date.first == date.last)
        text = ", ".join(filter(None, (wording, *(day for day in days if day not in wording))))
        return [Passage.of("file-name", text, name)] * bool(text)

    @cached_property
    def fields(self) -> list[Passage]:
        date, creator = plain_text(self.context.file_date), plain_text(self.context.file_creator)
        dated = Passage.of("description", f"Date: {self.date.text}", f"Date: {one_line(date)}")
        made = Passage.of("description", f"Made by {creator}", f"Creator: {one_line(creator)}")
        return [dated] * bool(self.date.text) + [made] * bool(creator.strip())

    @cached_property
    def record(self) -> list[Passage]:
        """All of it, with the description's credits and other languages."""
        rest = self._passages("description", self._written)
        return list(dict.fromkeys((*self.description, *self.file_name, *self.fields, *rest)))

    @cached_property
    def recorded(self) -> set[str]:
        return {word for passage in self.record for word in words(passage.text)}

    @cached_property
    def article(self) -> list[Passage]:
        return self._passages("article", dict.fromkeys(sentences(self.context.text)))

    @cached_property
    def passages(self) -> list[Passage]:
        return [*self.record, *self.title, *self.article]

    def dates(self, passage: Passage) -> Sequence[Date]:
        if self.date.text and passage is self.fields[0]:
            return [self.date.date] if self.date.date else []
        return dates_in(passage.text)

    def premise(self, *captions: str) -> Premise:
        """The record, the title, the lead, and the sentences with the captions' other words."""
        chosen, room = [*self.file_name], _DESCRIPTION_CHARACTERS
        for passage in self.description:
            chosen += [passage] * (room > 0)
            room -= len(passage.text)
        lead = self._passages("article", sentences(self.context.page_description[:2000])[:1])
        chosen += [*self.fields, *self.title, *lead]
        known, others = {s for p in chosen for s in p.stems}, [*self.record, *self.article]
        for caption in captions:
            said = stems(caption)
            left = said - known
            for _ in range(_CLOSEST):
                if useful := [p for p in others if left & p.stems]:
                    best = max(useful, key=lambda p: (len(left & p.stems), len(said & p.stems)))
                    chosen.append(best)
                    left -= best.stems
        return tuple(dict.fromkeys(chosen))

    def _passages(self, source: Source, texts: Iterable[str]) -> list[Passage]:
        """A description's sentences may have been tidied, so they are compared by their words."""
        ordered = set(map(gist, self._orders))
        kept = (t for t in texts if t and not (ordered and (gist(t) in ordered or orders(t))))
        parts = (wrap(t, _SENTENCE_CHARACTERS) if t[_SENTENCE_CHARACTERS:] else [t] for t in kept)
        return [Passage.of(source, part) for one in parts for part in one]


def halves(premise: Premise) -> tuple[str, str]:
    """As a model reads it: what the record says of the picture, and what the article says."""
    record, article = (
        " ".join(f"{p.text.rstrip('.')}." for p in premise if (p.source == "article") == is_article)
        for is_article in (False, True)
    )
    return f"The picture shows: {record or 'unknown.'}", article and f"Article: {article}"
