"""Where sentences end."""

import re
from collections.abc import Iterator

import sentencex

from witcap.text import rules
from witcap.text.words import word_pattern

# Each line is read alone, and so is each item of a list that has lost its line breaks.
_BREAK = r"\n|(?<=\s)\*(?=\s)"
_END_BEFORE_RULES_4 = re.compile(
    r"(?<![A-Z]\.)(?<!\b[cv]\.)(?<!\b(?:St|Mt|Dr|Mr|No|ca|Lt|Jr|Sr|vs)\.)"
    r"(?<!\b(?:Mrs|Gen|Col|Rev|Sgt|Fig|e\.g|i\.e)\.)(?<=[.!?])\s+(?=[\"“(]?[A-Z0-9])"
    rf"|{_BREAK}"
)


def sentences(text: str) -> list[str]:
    """Each is a piece of `text`, unchanged."""
    if rules.in_force() < rules.WITH_SENTENCEX:
        parts = _END_BEFORE_RULES_4.split(text)
    else:
        parts = [part for line in re.split(_BREAK, text) for part in _of_line(line)]
    return [part.strip().strip(" *") for part in parts if word_pattern().search(part)]


def _of_line(line: str) -> Iterator[str]:
    """sentencex would also cut `Oklahoma! poster`, `Ludwig II. von Bayern` and `Savoie.PNG`."""
    sentence = [""]
    for part in sentencex.segment("en", line):
        if not (part[:1].islower() or sentence[-1].endswith((".", "!", "?"))):
            yield "".join(sentence)
            sentence = []
        sentence.append(part)
    yield "".join(sentence)
