"""What the rankers' checkpoints record."""

from collections.abc import Sequence
from dataclasses import dataclass

from witcap.frozen.description import FrozenModel
from witcap.frozen.settings import ContextSettings


@dataclass(frozen=True, kw_only=True)
class RankerSettings(ContextSettings):
    signals: Sequence[str]  # the weights' columns
    situations: Sequence[str]  # and their rows
    embedder_digest: str


@dataclass(frozen=True, kw_only=True)
class RerankerSettings(RankerSettings):
    generators: Sequence[str]  # whose candidates it learnt from, for people to read


@dataclass(frozen=True, kw_only=True)
class MatcherSettings(RankerSettings):
    text_encoder: FrozenModel
    pairs_letters: bool = True  # of Chinese, Japanese and Thai, which have no spaces
