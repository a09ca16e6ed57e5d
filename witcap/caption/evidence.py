"""One figure's record, article and pixels, as its candidates are judged against them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from witcap.caption.naming import absent
from witcap.caption.suggestions import Caption
from witcap.check.claims import Claim, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.judge import Judge
from witcap.check.names import names_in
from witcap.check.pointing import by_rule
from witcap.check.sight import Sight
from witcap.embed.embedder import Embedder
from witcap.figure import Context, Figure
from witcap.generate.interface import Candidate
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.text import rules
from witcap.text.language import ENGLISH, figure_language
from witcap.text.words import stems

# What being unverified costs in the reranker's points, by the worst that a caption adds to the
# record and the title. Their own words in a new order are seldom false, and often read better.
_NEW_NAME, _NEW_WORD, _NEW_ORDER = 1.0, 0.5, 0.1

Scored = tuple[Candidate, dict[str, float]]  # with its score's parts


@dataclass
class FigureEvidence:
    context: Context
    image: ImageFile | None
    language: str  # of the captions to be judged
    embedder: Embedder
    judge: Judge

    def __post_init__(self) -> None:
        self.words = Evidence(self.context, self.language)
        image = self.image if self.language == ENGLISH else None
        self._sight = Sight(lambda: self.embedder, image) if image else None
        self._given = {stem for p in (*self.words.record, *self.words.title) for stem in p.stems}
        self._claims: dict[str, list[Claim]] = {}

    @property
    def notes(self) -> list[str]:
        return [*self.words.notes, *filter(None, [self.judge.shortfall])]

    @rules.using(rules.CURRENT)  # and not those of the reranker that asks
    def allows(self, text: str) -> bool:
        """By the rules alone, which are cheap enough for every candidate."""
        return verdict_of(by_rule(text, self.words)) != "conflict"

    def judged(self, scored: Sequence[Scored], scale: float = 0.0) -> list[Caption]:
        """`scale` turns the cost of being unverified into a part of the score."""
        new = [candidate.text for candidate, _ in scored if candidate.text not in self._claims]
        self._claims |= zip(new, self.judge.claims(new, self.words, self._sight), strict=True)
        captions = []
        for candidate, parts in scored:
            verdict = verdict_of(claims := self._claims[text := candidate.text])
            if scale:
                cost = 0.0 if verdict == "supported" else max(self.risk(text), _NEW_ORDER)
                parts = parts | {"check": round(-scale * cost, 4) + 0.0}
            score, lacking = round(sum(parts.values()), 4), absent(text, self.words)
            captions.append(
                Caption(
                    text,
                    score,
                    candidate.generator,
                    lacking,
                    parts,
                    verdict,
                    claims,
                    candidate.kind,
                )
            )
        return captions

    def risk(self, text: str) -> float:
        """What it would cost if it were unverified."""
        if any(stems(text[start:end]) - self._given for start, end in names_in(text, self.words)):
            return _NEW_NAME
        return _NEW_WORD if stems(text) - self._given else 0.0


def gather(
    figure: Figure, without: Collection[str], loader: ImageLoader, embedder: Embedder, judge: Judge
) -> FigureEvidence:
    context = figure.given(without)
    image = None if "image" in without else loader.load(figure.image)
    return FigureEvidence(context, image, figure_language(figure), embedder, judge.unless(without))
