"""What Commons asks of a file's caption."""

from dataclasses import replace
from difflib import SequenceMatcher

from witcap.caption.evidence import FigureEvidence
from witcap.caption.suggestions import Suggestions
from witcap.text.description import description_sentences, without_fields
from witcap.text.words import FUNCTION_WORDS, fold, is_unspaced, word_pattern

# A name, a place and a date are plain facts in any words. More than this, in runs, is wording.
_RUN, _PLAIN_WORDS, _PLAIN_ORDINARY_WORDS = 3, 14, 5
_LETTERS_OF_A_WORD = 2  # in a script without spaces
_COPIED = (
    "What is marked “copied” takes more than plain facts from the description. Commons' captions "
    "are CC0 and its descriptions aren't, so reword it."
)


def for_commons(result: Suggestions, evidence: FigureEvidence) -> Suggestions:
    """Other figures' suggestions stay as they are."""
    if not (evidence.catalogued and evidence.catalogued.commons_id):
        return result
    said = description_sentences(evidence.context.file_description, evidence.language)
    described = _words(" ".join(without_fields(said)))
    captions = [replace(c, copied=_copies(_words(c.text), described)) for c in result.captions]
    notes = [*result.notes, *[_COPIED] * any(caption.copied for caption in captions)]
    return replace(result, captions=captions, notes=notes).within_commons_limit()


def _copies(own: list[str], described: list[str]) -> bool:
    matcher = SequenceMatcher(None, [*map(fold, own)], [*map(fold, described)], autojunk=False)
    runs = (run for run in matcher.get_matching_blocks() if run.size >= _RUN)
    taken = [word for run in runs for word in own[run.a : run.a + run.size]]
    unspaced = sum(is_unspaced(word[0]) for word in taken)
    ordinary = sum(word.islower() and word not in FUNCTION_WORDS for word in taken)
    count = len(taken) - unspaced + unspaced / _LETTERS_OF_A_WORD
    return count > _PLAIN_WORDS or ordinary > _PLAIN_ORDINARY_WORDS


def _words(text: str) -> list[str]:
    """A script without spaces gives its letters."""
    found = word_pattern().findall(text)
    return [part for word in found for part in (word if is_unspaced(word[0]) else [word])]
