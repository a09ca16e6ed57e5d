"""What the reranker needs from a generator."""

from dataclasses import dataclass
from typing import Protocol

from witcap.figure import Context
from witcap.images.loader import ImageFile


@dataclass(frozen=True)
class Candidate:
    text: str
    generator: str
    log_likelihood: float
    tokens: int  # the end mark included
    ending: float = 0.0  # the end mark's log-probability, which is low after a cut-off phrase

    @property
    def per_token(self) -> float:
        return self.log_likelihood / self.tokens


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate]  # best first, by likelihood per token
    samples: list[str]  # draws that stand for what a person might have written; never shown


class Generator(Protocol):
    name: str

    def propose(self, context: Context, image: ImageFile | None, count: int) -> Proposal:
        """Up to `count` well-formed candidates that differ in more than case and articles."""

    def is_common(self, word: str) -> bool:
        """Whether a word is known not to be a name. This matters at the start of a caption."""
