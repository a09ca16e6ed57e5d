"""Suggest and check captions and alt text for Wikipedia images, and rank captions and images.

Names load on first use, so importing witcap doesn't import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from witcap.errors import ImageError, WitcapError
from witcap.figure import BadRow, Context, Neighbour
from witcap.version import __version__ as __version__

if TYPE_CHECKING:
    from witcap.api.captioner import Captioner, Describer
    from witcap.api.checker import Checker
    from witcap.api.display import Check, Ranking, Results, Suggestions
    from witcap.api.ranker import Ranker
    from witcap.caption.suggestions import Caption
    from witcap.check.claims import Claim
    from witcap.evaluate.public import compare_captions, score_captions, score_ranking
    from witcap.index.build import build_index
    from witcap.rank.ranking import Ranked
    from witcap.sources.read import Sources
    from witcap.train.public import train_generator

__all__ = [
    "BadRow",
    "Caption",
    "Captioner",
    "Check",
    "Checker",
    "Claim",
    "Context",
    "Describer",
    "ImageError",
    "Neighbour",
    "Ranked",
    "Ranker",
    "Ranking",
    "Results",
    "Sources",
    "Suggestions",
    "WitcapError",
    "build_index",
    "compare_captions",
    "score_captions",
    "score_ranking",
    "train_generator",
]

_MODULES = {
    "api.captioner": ("Captioner", "Describer"),
    "api.checker": ("Checker",),
    "api.display": ("Check", "Ranking", "Results", "Suggestions"),
    "api.ranker": ("Ranker",),
    "caption.suggestions": ("Caption",),
    "check.claims": ("Claim",),
    "evaluate.public": ("compare_captions", "score_captions", "score_ranking"),
    "index.build": ("build_index",),
    "rank.ranking": ("Ranked",),
    "sources.read": ("Sources",),
    "train.public": ("train_generator",),
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"witcap.{module}"), name)
    raise AttributeError(f"module 'witcap' has no attribute {name!r}")
