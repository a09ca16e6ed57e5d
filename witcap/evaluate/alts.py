"""What alt text is scored against, and what it has to beat."""

from collections.abc import Iterable, Sequence

from witcap.evaluate import captions
from witcap.evaluate.captions import Case
from witcap.figure import Figure


def cases_of(figures: Iterable[Figure]) -> list[Case]:
    """The rows that have alt text, each with its own."""
    return [Case(figure, [figure.alt_text]) for figure in figures if figure.alt_text]


def baselines(cases: Sequence[Case]) -> dict[str, list[list[str]]]:
    """A caption's, and the caption itself if rows have one."""
    trivial = captions.baselines(cases)
    trivial["unrelated alt text"] = trivial.pop("unrelated captions")
    if any(case.figure.caption for case in cases):
        trivial["caption"] = [[case.figure.caption] for case in cases]
    return trivial
