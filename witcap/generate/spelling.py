"""Giving generated words the case and accents that they have in the context."""

from collections import Counter

from witcap.figure import Context
from witcap.text.file_wording import file_wording
from witcap.text.record import record_sentences
from witcap.text.tokens import split
from witcap.text.words import FUNCTION_WORDS, fold

_LOWER, _CAPITALISED, _UPPER = range(3)
NO_CASE = -100  # cross-entropy ignores this


def case_of(token: str) -> int:
    if token.lower() == token.upper():
        return NO_CASE
    if token.islower():
        return _LOWER
    return _UPPER if token.isupper() and len(token) > 1 else _CAPITALISED


def written_forms(context: Context) -> dict[str, list[str]]:
    """For each word, the cases that the context has it in, all with one set of accents.

    That is the title's, or else the text's commonest. A file name often lacks accents.
    """
    in_text = [token for token, _ in Counter(split(context.text)).most_common()]
    forms: dict[str, list[str]] = {}
    in_file = split(" ".join((*record_sentences(context), file_wording(context))))
    for token in (*split(context.title), *in_text, *in_file):
        known = forms.setdefault(fold(token), [token])
        if token.lower() == known[0].lower():
            known.append(token)
    return forms


def spell(token: str, forms: dict[str, list[str]], case: int | None) -> str:
    """A token in the predicted case, spelled as the context spells it.

    A word that the context lacks is never capitalised, as that would make a name of it.
    """
    seen = forms.get(fold(token))
    if not seen or token.lower() in FUNCTION_WORDS - {seen[0].lower()}:  # `à` isn't `a`
        return token
    written = {case_of(form): form for form in reversed(seen)}
    if case is None:
        return written.get(_CAPITALISED, written.get(_LOWER, seen[0]))
    if case in written:
        return written[case]
    if NO_CASE in written or any(letter.isdigit() for letter in token):
        return seen[0]
    if _UPPER in written and len(token) <= 4:
        return written[_UPPER]
    return (seen[0].lower(), seen[0].capitalize(), seen[0].upper())[case]
