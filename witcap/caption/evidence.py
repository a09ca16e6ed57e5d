"""One figure's record, article and pixels, as its candidates are judged against them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from witcap.caption.naming import absent
from witcap.caption.suggestions import Caption
from witcap.check.claims import Claim, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.judge import Judge
from witcap.check.pointing import by_rule
from witcap.check.sight import Sight
from witcap.embed.embedder import Embedder
from witcap.figure import Catalogued, Context, Figure
from witcap.generate.interface import Candidate
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.text import rules
from witcap.text.language import ENGLISH, figure_language

Scored = tuple[Candidate, dict[str, float]]  # with its score's parts


@dataclass
class FigureEvidence:
    context: Context
    image: ImageFile | None
    language: str  # of the captions to be judged
    embedder: Embedder
    judge: Judge
    catalogued: Catalogued | None = None
    lacks: Sequence[str] = ()  # notes on what couldn't be had

    def __post_init__(self) -> None:
        self.words = Evidence(self.context, self.language)
        image = self.image if self.language == ENGLISH else None
        self._sight = Sight(lambda: self.embedder, image) if image else None
        self._claims: dict[str, list[Claim]] = {}

    @property
    def notes(self) -> list[str]:
        return [*self.lacks, *self.words.notes, *filter(None, [self.judge.shortfall])]

    @rules.using(rules.CURRENT)  # and not those of the reranker that asks
    def allows(self, text: str) -> bool:
        """By the rules alone, which are cheap enough for every candidate."""
        return verdict_of(by_rule(text, self.words)) != "conflict"

    def judged(self, scored: Sequence[Scored]) -> list[Caption]:
        new = [candidate.text for candidate, _ in scored if candidate.text not in self._claims]
        self._claims |= zip(new, self.judge.claims(new, self.words, self._sight), strict=True)
        return [self._caption(candidate, parts) for candidate, parts in scored]

    def _caption(self, candidate: Candidate, parts: dict[str, float]) -> Caption:
        claims, score = self._claims[text := candidate.text], round(sum(parts.values()), 4)
        # With no article there is nothing to be tied to.
        kind = "full" if self.catalogued and candidate.kind == "tied" else candidate.kind
        return Caption(
            text, score, candidate.generator, absent(text, self.words), parts, verdict_of(claims),
            claims, kind, language=self.language,
        )  # fmt: skip


def gather(
    figure: Figure, without: Collection[str], loader: ImageLoader, embedder: Embedder, judge: Judge
) -> FigureEvidence:
    context = figure.given(without)
    image, lacks = (None, []) if "image" in without else loader.at_hand(figure)
    language, judge = figure_language(figure), judge.unless(without)
    return FigureEvidence(context, image, language, embedder, judge, figure.catalogued, lacks)
