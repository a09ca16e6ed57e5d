"""One figure's record, article and pixels, and the checker's rules as its candidates meet them.

A generator copies its words, so there is no paraphrase for the entailment model to recognise.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from witcap.caption.suggestions import Caption
from witcap.check.claims import Claim, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.findings import Opinion
from witcap.check.judge import claims_of
from witcap.check.names import absent
from witcap.check.sight import Sight
from witcap.check.terms import terms_of
from witcap.embed.embedder import Embedder
from witcap.figure import Context, Figure
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.text import rules
from witcap.text.language import ENGLISH, figure_language

# What being unverified costs in the reranker's points, by the worst that a caption adds to the
# record and the title. Their own words in a new order are seldom false, and often read better.
_NEW_NAME, _NEW_WORD, _NEW_ORDER = 1.0, 0.5, 0.1


@dataclass
class FigureEvidence:
    context: Context
    image: ImageFile | None
    language: str  # of the captions to be judged
    embedder: Embedder

    def __post_init__(self) -> None:
        self.words = Evidence(self.context, self.language)
        sight = self.language == ENGLISH and self.image and Sight(self.embedder, self.image)
        quick: list[Opinion] = [sight.of_kinds] if sight else []
        self._opinions = [*quick, sight.of_things] if sight else []
        # Cheap enough for every candidate, and it finds each conflict that `judged` would.
        self.screen = cache(lambda text: claims_of(text, self.words, quick))

    @rules.using(rules.CURRENT)  # and not those of the reranker that asks
    def allows(self, text: str) -> bool:
        return verdict_of(self.screen(text)) != "conflict"

    def judged(
        self, text: str, generator: str, parts: dict[str, float], scale: float = 0.0
    ) -> Caption:
        """`scale` turns the cost of unverified claims into a part of the score."""
        claims = claims_of(text, self.words, self._opinions)
        if scale:
            parts = parts | {"check": round(-scale * self.cost_of(claims), 4) + 0.0}
        score, lacking = round(sum(parts.values()), 4), absent(text, self.words)
        return Caption(text, score, generator, lacking, parts, verdict_of(claims), claims)

    def cost_of(self, claims: Sequence[Claim]) -> float:
        if verdict_of(claims) == "supported":
            return 0.0
        doubted = (terms_of(claim.text) for claim in claims if claim.status != "supported")
        given = self.words.record_roots | self.words.title.roots
        added = [t for terms in doubted for t in terms if not (t.is_connector or t.root in given)]
        if any(
            t.is_number or (t.is_capitalised and not self.words.is_common(t.key)) for t in added
        ):
            return _NEW_NAME
        return _NEW_WORD if added else _NEW_ORDER


def gather(
    figure: Figure, without: Collection[str], loader: ImageLoader, embedder: Embedder
) -> FigureEvidence:
    context = figure.given(without)
    image = None if "image" in without else loader.load(figure.image)
    return FigureEvidence(context, image, figure_language(figure), embedder)
