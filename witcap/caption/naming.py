"""Whether the evidence has a suggestion's names whole, and spelt as it spells them."""

from collections.abc import Sequence

from witcap.check.evidence import Evidence, Passage
from witcap.check.names import is_ordinary, names_in
from witcap.text.words import words

_MIDDLE_NAMES = 2
# Shorter names turn up inside a run-together file name by chance.
_SHORTEST_RUN = 5


def is_named(name: str, passages: Sequence[Passage]) -> bool:
    """Whether one has it whole. `President Belu` is two things, which they may have apart."""
    keys = words(name)
    if len(keys) > 1 and is_ordinary(keys[0]) and is_named(" ".join(keys[1:]), passages):
        return True
    return any(_holds(words(f"{p.text} {p.quote}"), keys) for p in passages)


def absent(caption: str, evidence: Evidence) -> list[str]:
    """The names and numbers that no input has anywhere."""
    names = dict.fromkeys(caption[start:end] for start, end in names_in(caption, evidence))
    return [name for name in names if not is_named(name, evidence.passages)]


def _holds(text: Sequence[str], keys: Sequence[str]) -> bool:
    """With only middle names between its words, in any order (`Belu, Ana`), or run together."""
    wanted, run = {key.removesuffix("s") for key in keys}, "".join(keys)
    have, reach = [word.removesuffix("s") for word in text], len(keys) + _MIDDLE_NAMES
    return any(wanted <= {*have[n : n + reach]} for n in range(len(have))) or (
        len(keys) > 1 and len(run) >= _SHORTEST_RUN and any(run in word for word in text)
    )
