"""Where sentences end."""

import re

from witcap.text.words import word_pattern

_SENTENCE_END = re.compile(
    r"(?<![A-Z]\.)(?<!\b[cv]\.)(?<!\b(?:St|Mt|Dr|Mr|No|ca|Lt|Jr|Sr|vs)\.)"
    r"(?<!\b(?:Mrs|Gen|Col|Rev|Sgt|Fig|e\.g|i\.e)\.)(?<=[.!?])\s+(?=[\"“(]?[A-Z0-9])"
    r"|\s*\n\s*|\s\*\s"
)


def sentences(text: str) -> list[str]:
    return [part.strip(" *") for part in _SENTENCE_END.split(text) if word_pattern().search(part)]
