"""Telling English from other languages."""

from witcap.figure import Figure
from witcap.text.words import FUNCTION_WORDS, word_pattern, words


def is_english(figure: Figure) -> bool:
    """By the source's word if it gives one, otherwise by the look of the context."""
    if figure.language:
        return figure.language.partition("-")[0] in ("en", "simple")
    return looks_english(f"{figure.context.title} {figure.context.text}")


def looks_english(text: str) -> bool:
    """False for another script, or for a passage with almost none of English's small words."""
    found = words(text[:5000])
    letters = [letter for word in found for letter in word if letter.isalpha()]
    if sum(letter.isascii() for letter in letters) < len(letters) / 2:
        return False
    # Lists of names have no small words either, so only lower-case words count.
    lower = [
        word for word in word_pattern().findall(text[:5000]) if word.islower() and len(word) > 1
    ]
    return len(lower) < 25 or sum(word in FUNCTION_WORDS for word in lower) >= 0.08 * len(lower)
