"""What a model is asked of a caption, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from witcap.check.evidence import Premise
from witcap.frozen.description import FrozenModel
from witcap.frozen.settings import Settings
from witcap.text.phrases import Span, overlaps
from witcap.text.words import stems, word_pattern

Question = tuple[Premise, Sequence[str]]
_CAUTION = 3  # among words that go beyond the evidence, a model takes the unsaid for the denied


@dataclass(frozen=True, kw_only=True)
class ReaderSettings(Settings):
    entailment: FrozenModel
    adapter_rank: int = 0
    adapted_layers: int = 0  # the last so many
    half_tokens: int = 256  # that it reads of the record, and of the article


@dataclass(frozen=True, kw_only=True)
class CheckerSettings(ReaderSettings):
    # The chances from which a caption is supported or a conflict. These suit an untuned model.
    support: float = 0.98
    conflict: float = 0.95


@dataclass(frozen=True)
class Reading:
    chances: Sequence[float]  # of the three statuses
    offsets: Sequence[tuple[int, int]]  # of the caption's tokens
    tokens: Sequence[Sequence[float]]  # the same chances for each

    @property
    def conflict(self) -> float:
        """The likeliest token's chance, lowered for each token that the evidence leaves open."""
        most = max((chances[2] for chances in self.tokens), default=0)
        unsaid = sum(chances[1] for chances in self.tokens)
        return most / (most + (1 - most) * (1 + _CAUTION * unsaid))

    def doubts(self, span: Span, status: int) -> float:
        """The highest chance that one of its tokens has that status, or a worse one."""
        tokens = zip(self.offsets, self.tokens, strict=True)
        return max((sum(c[status:]) for at, c in tokens if overlaps(at, span)), default=0)

    @classmethod
    def of_whole(cls, chances: Sequence[float], caption: str, premise: Premise) -> "Reading":
        """For a model that can't point: the words that the premise lacks take the blame."""
        known = {stem for passage in premise for stem in passage.stems}
        words = list(word_pattern().finditer(caption))
        new = [word for word in words if stems(word[0]) - known] or words
        blamed = [chances if word in new else (1, 0, 0) for word in words]
        return cls(chances, [w.span() for w in words], blamed)
