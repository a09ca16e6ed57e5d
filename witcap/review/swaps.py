"""Finding two figures of one article whose captions suit each other's pictures."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.rank.ranker import FigureRanker

# In the matcher's points: what the two figures must gain between them by an exchange.
_GAIN = 0.04
# How far behind a figure's own caption another may be, and still have its picture fetched.
_BEHIND = 0.02
_RIVALS = 3
# Figures further apart aren't compared, so that a long list takes time in step with its length.
_REACH = 25


class Swaps:
    """A picture is looked at only when it is needed, so a part of an article costs a part."""

    def __init__(
        self,
        figures: Sequence[Figure],
        ranker: FigureRanker,
        with_record: Callable[[int], Figure] | None = None,
        turn: AbstractContextManager[Any] | None = None,
    ) -> None:
        """`with_record` gives a figure by its number, with what its wiki says of its file.

        `turn` is held while the ranker works.
        """
        self._figures, self._ranker, self._turn = figures, ranker, turn or nullcontext()
        self._with_record = with_record or figures.__getitem__
        self._leads = cache(self._measure)

    def partner(self, number: int) -> Figure | None:
        """The figure that has this one's caption, if that seems so."""
        leads = self._leads(number)
        rivals = sorted(leads, key=lambda other: -leads[other])[:_RIVALS]
        gains = {
            other: leads[other] + self._leads(other)[number]
            for other in rivals
            if leads[other] > -_BEHIND and number in self._leads(other)
        }
        best = max(gains, key=gains.__getitem__, default=None)
        return self._figures[best] if best is not None and gains[best] > _GAIN else None

    def _measure(self, number: int) -> dict[int, float]:
        """By figure, how much better its caption suits this picture than the picture's own."""
        own = self._figures[number]
        near = range(max(number - _REACH, 0), min(number + _REACH + 1, len(self._figures)))
        captions = {
            n: other.caption
            for n in near
            if (other := self._figures[n]).caption not in ("", own.caption)
            and other.image != own.image
        }
        if not captions:
            return {}
        try:
            figure, texts = self._with_record(number), [own.caption, *captions.values()]
            self._ranker.client.images.load(figure.image)
            with self._turn:
                ranking = self._ranker.rank_figure(figure, texts).ranking
        except WitcapError:  # that figure's own review reports it
            return {}
        scores = {ranked.text: ranked.score for ranked in ranking}
        return {n: scores[text] - scores[own.caption] for n, text in captions.items()}
