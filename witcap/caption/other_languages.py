"""Suggestions for an article that isn't English. Each is wholly in its language or in English."""

from dataclasses import replace

from witcap.figure import Context
from witcap.text.clauses import without_full_stop
from witcap.text.description import description_sentences
from witcap.text.file_names import file_phrase
from witcap.text.language import ENGLISH, language_of, looks_english
from witcap.text.record import record_sentences
from witcap.text.words import gist

_SENTENCES, _CHARACTERS = 2, 250


def note(language: str) -> str:
    return (
        f"The article isn't English ({language}), and the generators are. Suggestions in its "
        "language are quoted from the file's record; the others are in English and don't read it."
    )


def quotes(context: Context, language: str) -> list[str]:
    """What the file's description and name say in `language`, unless the generators write it."""
    if language == ENGLISH:
        return []
    phrase = file_phrase(context.file_name)
    described = description_sentences(context.file_description, language)[:_SENTENCES]
    texts = [*map(without_full_stop, described), *[phrase] * (language_of(phrase) == language)]
    first = {gist(text): text for text in reversed(texts) if len(text) <= _CHARACTERS}
    return list(reversed(first.values()))


def english_part(context: Context) -> Context:
    """The generators copy freely, and would copy any other language into an English phrase."""
    english = context.without(["title", "text"])
    if not looks_english(file_phrase(context.file_name)):
        english = replace(english, file_name="")
    return english if record_sentences(english) else english.without(["description"])
