"""Stand-in descriptions, for training data in which few files have a real one.

None is made from its row's own caption, which would teach a model to copy whatever it is given.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from witcap.figure import Context, Figure
from witcap.text.file_wording import file_wording
from witcap.text.words import gist

# A file that more articles share is a blank map or an icon, and their captions aren't about it.
_MOST_USES = 4
_FEWEST_NAME_WORDS = 4


def are_scarce(figures: Sequence[Figure]) -> bool:
    """On WIT nearly every row has a description, and nothing needs to stand in."""
    return sum(figure.context.is_described for figure in figures) < len(figures) / 3


def with_borrowed(figures: Sequence[Figure]) -> list[Figure]:
    """Another article's caption of the same file is what someone else says of that picture."""
    uses: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for lender in figures:
        if lender.context.file_name and lender.article:
            uses[lender.context.file_name].setdefault(lender.article, lender.caption)

    def described(figure: Figure) -> Figure:
        captions = uses.get(figure.context.file_name, {})
        if figure.context.is_described or len(captions) > _MOST_USES:
            return figure
        others = (text for article, text in captions.items() if article != figure.article)
        borrowed = next((text for text in others if gist(text) != gist(figure.caption)), "")
        return replace(figure, context=replace(figure.context, file_description=borrowed))

    return list(map(described, figures))


def from_file_name(context: Context, chance: random.Random) -> Context:
    """Many real descriptions say what a long file name would, with or without such a name."""
    phrase = file_wording(context)
    if context.is_described or len(phrase.split()) < _FEWEST_NAME_WORDS:
        return context
    return replace(
        context, file_description=phrase, file_name=chance.choice([context.file_name, ""])
    )
