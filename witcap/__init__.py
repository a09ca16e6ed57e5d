"""Suggest and check captions and alt text for Wikipedia images, and rank captions and images.

Names load on first use, so importing witcap doesn't import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from witcap.errors import ImageError, WitcapError
from witcap.figure import BadRow, Context
from witcap.version import __version__ as __version__

if TYPE_CHECKING:
    from witcap.api.captioner import Caption, Captioner, Suggestions
    from witcap.api.checker import Check, Checker
    from witcap.api.describer import Describer
    from witcap.api.display import Results
    from witcap.api.ranker import Ranked, Ranker, Ranking
    from witcap.check.claims import Claim
    from witcap.evaluate.public import compare_captions, score_captions, score_ranking
    from witcap.index.build import build_index
    from witcap.index.search import Neighbour
    from witcap.sources.read import Sources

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
]

_MODULES = {
    "api.captioner": ("Caption", "Captioner", "Suggestions"),
    "api.checker": ("Check", "Checker"),
    "api.describer": ("Describer",),
    "api.display": ("Results",),
    "evaluate.public": ("compare_captions", "score_captions", "score_ranking"),
    "check.claims": ("Claim",),
    "index.build": ("build_index",),
    "index.search": ("Neighbour",),
    "api.ranker": ("Ranked", "Ranker", "Ranking"),
    "sources.read": ("Sources",),
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"witcap.{module}"), name)
    raise AttributeError(f"module 'witcap' has no attribute {name!r}")
