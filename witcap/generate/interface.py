"""What the reranker needs from a generator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from witcap.figure import Context
from witcap.generate.kinds import Kind
from witcap.images.file import ImageFile


@dataclass(frozen=True)
class Brief:
    """What a generator is given of a figure."""

    context: Context
    image: ImageFile | None = None
    neighbours: Sequence[str] = ()
    near: Sequence[str] = ()  # more of them, but only those that are really near


@dataclass(frozen=True)
class Candidate:
    text: str
    generator: str
    per_token: float  # its log-likelihood over its tokens, the end mark included
    kind: Kind = "usual"


@dataclass(frozen=True)
class Likelihood:
    total: float  # the log-probability of a whole caption
    ending: float  # the end mark's part of that, which is low after a cut-off phrase


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate]  # each kind's best first
    samples: list[str]  # draws that stand for what a person might have written; never shown
    # It takes other generators' candidates too. A chat model has none.
    judge: Callable[[Sequence[str]], list[Likelihood]] | None = None
    is_pretrained: bool = False  # whether its decoder knew English before it learnt captions


class Generator(Protocol):
    @property
    def name(self) -> str: ...

    def propose(self, briefs: Sequence[Brief], count: int) -> list[Proposal]:
        """For each, up to `count` well-formed candidates of the usual kind, and a few of others."""

    def is_common(self, word: str) -> bool:
        """Whether a word is known not to be a name. This matters at the start of a caption."""
