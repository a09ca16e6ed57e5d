"""Suggestions for an article that isn't English. Each is wholly in its language or in English."""

import re
from dataclasses import replace

from witcap.caption.suggestions import COMMONS_CHARACTERS
from witcap.figure import Catalogued, Context
from witcap.text.clauses import without_asides, without_full_stop
from witcap.text.description import description_sentences, without_fields
from witcap.text.file_names import file_phrase
from witcap.text.language import ENGLISH, language_of, looks_english
from witcap.text.record import picture_date, record_sentences
from witcap.text.words import gist, stems

_SENTENCES = 2


def note(language: str) -> str:
    return (
        f"The article isn't English ({language}), and the generators are. Suggestions in its "
        "language are quoted from the file's record; the others are in English and don't read it."
    )


def catalogue_note(language: str) -> str:
    return (
        f"witcap's own models write only English, so it offers the record's words in {language}, "
        "if it has any. For English, give --language en."
    )


def quotes(context: Context, language: str, catalogued: Catalogued | None = None) -> list[str]:
    """What the file's record says in `language`, unless the generators write it."""
    if language == ENGLISH:
        return []
    said = description_sentences(context.file_description, language)
    texts = [*map(without_full_stop, without_fields(said))]
    is_titled = texts and catalogued and catalogued.title and catalogued.language == language
    if catalogued and is_titled:
        more = [text for text in texts if not stems(text) <= stems(catalogued.title)][:1]
        texts = _dated(catalogued.title, context)
        texts += [f"{texts[0]}. {text}." for text in more]
    else:
        phrase, texts = file_phrase(context.file_name), texts[:_SENTENCES]
        texts[:1] = _dated(texts[0], context) if texts and catalogued else texts[:1]
        texts += [phrase] * (language_of(phrase) == language)
    first = {gist(text): text for text in reversed(texts) if len(text) <= COMMONS_CHARACTERS}
    return [text for text in dict.fromkeys(texts) if first.get(gist(text)) == text]


def _dated(text: str, context: Context) -> list[str]:
    """With the record's year, as it is, and less its asides. A decade is said in too many ways."""
    date = picture_date(context).date
    is_wanted = date and date.first[0] == date.last[0] and not re.search(r"\d\d", text)
    year = f"{'ca. ' * date.is_rough}{date.first[0]}" if date and is_wanted else ""
    return [*[f"{text}, {year}"] * bool(year), text, without_asides(text) or text]


def english_part(context: Context) -> Context:
    """The generators copy freely, and would copy any other language into an English phrase."""
    english = context.without(["title", "text"])
    if not looks_english(file_phrase(context.file_name)):
        english = replace(english, file_name="")
    return english if record_sentences(english) else english.without(["description"])
