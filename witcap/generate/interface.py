"""What the reranker needs from a generator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from witcap.figure import Context
from witcap.images.file import ImageFile


@dataclass(frozen=True)
class Candidate:
    text: str
    generator: str
    per_token: float  # its log-likelihood over its tokens, the end mark included


@dataclass(frozen=True)
class Likelihood:
    total: float  # the log-probability of a whole caption
    ending: float  # the end mark's part of that, which is low after a cut-off phrase


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate]  # best first
    samples: list[str]  # draws that stand for what a person might have written; never shown
    # It takes other generators' candidates too. A chat model has none.
    judge: Callable[[Sequence[str]], list[Likelihood]] | None = None
    is_pretrained: bool = False  # whether its decoder knew English before it learnt captions


class Generator(Protocol):
    @property
    def name(self) -> str: ...

    def propose(
        self, context: Context, image: ImageFile | None, count: int, neighbours: Sequence[str] = ()
    ) -> Proposal:
        """Up to `count` well-formed candidates that differ in more than case and articles."""

    def is_common(self, word: str) -> bool:
        """Whether a word is known not to be a name. This matters at the start of a caption."""
