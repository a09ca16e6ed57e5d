"""Candidates cut straight from the inputs, which no model writes."""

import re

from witcap.figure import Context
from witcap.generate.interface import Candidate
from witcap.generate.wording import distinct, finish, is_whole
from witcap.text.clauses import beginnings, without_asides
from witcap.text.description import without_fields
from witcap.text.file_wording import file_wording
from witcap.text.record import record_sentences
from witcap.text.words import words

# These stand where a generator's name does.
DESCRIPTION, FILE_NAME, TITLE = "description", "file-name", "title"
_MOST_WORDS, _MOST_CUTS = 30, 8
# A caption doesn't say that it is of a picture.
_OPENING = re.compile(
    r"""(?ix) ^(?: (?:this|the)\ (?:photo(?:graph)?|picture|image)\ (?:shows|depicts|is\ of)
    | (?:(?:this|here)\ is\ )? (?:an?\ )? (?:photo(?:graph)?|picture|image|pic|shot)\ (?:taken\ )?of
    | (?:this|here)\ is | shows )\ """
)
# What follows these can be left out: a larger place, a date, or what the picture also holds.
_ADDITION = re.compile(
    r"(?<=[A-Za-z)]),\s(?=[A-Z\d])|\s(?=(?:during|showing|with|taken|located|in \d{4}|on \d)\b)"
)


def description_cuts(context: Context) -> list[Candidate]:
    """Its first sentence, whole and cut short in several ways, and its second."""
    said = [_OPENING.sub("", sentence) for sentence in record_sentences(context)[:2]]
    first, *second = without_fields(said) or [""]
    plain = without_asides(first)
    texts = [
        *beginnings(first)[-1:],
        *reversed(beginnings(plain)),
        *(cut for sentence in second for cut in beginnings(without_asides(sentence))[:1]),
        *beginnings(plain, _ADDITION),
    ]
    fit = (text for text in texts if len(words(text)) <= _MOST_WORDS and is_whole(text))
    return distinct(Candidate(finish(text), DESCRIPTION, 0.0) for text in fit)[:_MOST_CUTS]


def last_resorts(context: Context) -> list[Candidate]:
    """For when the evidence contradicts all that the generators wrote."""
    texts = {FILE_NAME: file_wording(context), TITLE: without_asides(context.page_title)}
    return distinct(Candidate(finish(text), name, 0.0) for name, text in texts.items() if text)
