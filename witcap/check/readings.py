"""What a model is asked of a caption, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from witcap.check.evidence import Premise
from witcap.frozen.description import FrozenModel
from witcap.frozen.settings import Settings
from witcap.text.words import stems, word_pattern

Question = tuple[Premise, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class CheckerSettings(Settings):
    entailment: FrozenModel
    adapter_rank: int = 0
    adapted_layers: int = 0  # the last so many
    half_tokens: int = 256  # that it reads of the record, and of the article
    # The chances from which a caption is supported or a conflict. These suit an untuned model.
    support: float = 0.98
    conflict: float = 0.95


@dataclass(frozen=True)
class Reading:
    chances: Sequence[float]  # of the three statuses
    offsets: Sequence[tuple[int, int]]  # of the caption's tokens
    tokens: Sequence[Sequence[float]]  # the same chances for each

    @classmethod
    def of_whole(cls, chances: Sequence[float], caption: str, premise: Premise) -> "Reading":
        """For a model that can't point: the words that the premise lacks take the blame."""
        known = {stem for passage in premise for stem in passage.stems}
        words = list(word_pattern().finditer(caption))
        new = [word for word in words if stems(word[0]) - known] or words
        blamed = [chances if word in new else (1, 0, 0) for word in words]
        return cls(chances, [w.span() for w in words], blamed)
