"""From one figure's candidates to its suggestions, each with its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from witcap.api.pool import CANDIDATES, CANDIDATES_PER_CAPTION, Pool
from witcap.api.retrieval import Retrieved
from witcap.api.vetting import Vetter
from witcap.check.claims import Claim, Status, verdict_of
from witcap.check.names import absent
from witcap.figure import Context
from witcap.generate.cuts import DESCRIPTION
from witcap.generate.interface import Generator
from witcap.generate.ties import ARTICLE, tie
from witcap.images.file import ImageFile
from witcap.rank.reranker import Reranker
from witcap.text import rules
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.words import PICTURE_WORDS, content_words, gist, stem

_FEWEST_WITH_A_TIE = 3
# No model judges what a tie quotes. It has the score of the caption that it extends, less this.
_TIE_COST = 1.0


@dataclass(frozen=True)
class Caption:
    text: str
    score: float
    generator: str
    unsupported: list[str]  # names and numbers that the figure's context doesn't contain
    signals: dict[str, float]  # these add up to the score
    verdict: Status = "unverified"  # never `conflict`
    claims: list[Claim] = field(default_factory=list)


class Choice:
    """The reranker works under its own text rules, and the checker under today's."""

    def __init__(
        self, reranker: Reranker, vetter: Vetter, context: Context, image: ImageFile | None
    ) -> None:
        self.reranker, self.vetter, self.context, self.image = reranker, vetter, context, image
        self._is_english = vetter.evidence.language == ENGLISH
        self._rules = reranker.settings.text_rules
        self._screen = cache(rules.using(rules.CURRENT)(vetter.screen))

    def pool(self, generators: Sequence[Generator], found: Retrieved, count: int) -> Pool:
        size = max(CANDIDATES, CANDIDATES_PER_CAPTION * count)
        with rules.using(self._rules):
            return Pool.of(
                generators, self.context, self.image, found, size, self._allows, self._is_english
            )

    def likeliest(self, pool: Pool, count: int) -> list[Caption]:
        return [
            checked(c.text, c.generator, {"likelihood": round(c.per_token, 4)}, self.vetter)
            for c in pool.candidates[:count]
        ]

    def best(self, pool: Pool, count: int) -> list[Caption]:
        if not pool.candidates:
            return []
        is_current = self._rules >= rules.WITH_RECORD
        has_tie = is_current and self._is_english and count >= _FEWEST_WITH_A_TIE
        with rules.using(self._rules):
            offer = pool.offer
            if is_current:
                offer = replace(offer, costs=np.array([*map(self._cost, offer.texts)]))
            if has_tie and self._tie(offer.texts[int(self.reranker.scores(offer).argmax())]):
                offer = replace(offer, wanted=())  # one fuller caption is enough
            ranked = self.reranker.rerank(offer, self.image, count)
        scale = self.reranker.inflation(offer.situation) * is_current
        chosen = [(pool.candidates[scored.number], scored.parts) for scored in ranked]
        captions = [checked(c.text, c.generator, parts, self.vetter, scale) for c, parts in chosen]
        if has_tie and (tied := self._tied(captions, scale)):
            captions[count - 1 :] = [tied]
        return sorted(captions, key=lambda caption: -caption.score)

    @rules.using(rules.CURRENT)
    def _cost(self, text: str) -> float:
        return self.vetter.cost_of(self._screen(text))

    def _allows(self, text: str) -> bool:
        return verdict_of(self._screen(text)) != "conflict"

    def _tie(self, caption: str) -> str:
        tied = tie(caption, self.context)
        return tied if tied and self._allows(tied) else ""

    def _tied(self, captions: Sequence[Caption], scale: float) -> Caption | None:
        """Supported ones are tried first, as a tie would lend the article's weight to a guess."""
        kept = captions[:-1] if len(captions) > 1 else captions
        for caption in [*(c for c in kept if c.verdict == "supported"), captions[0]]:
            tied = self._tie(caption.text)
            if tied and gist(tied) not in [gist(other.text) for other in captions]:
                length = round(caption.signals["length"] - _TIE_COST, 4)
                parts = caption.signals | {"length": length}
                result = checked(tied, ARTICLE, parts, self.vetter, scale)
                # The article's words may have vouched for what they extend.
                if result.score >= caption.score:
                    result = checked(tied, ARTICLE, parts, self.vetter)
                return result
        return None


def after_quotes(quoted: Sequence[str], captions: list[Caption], vetter: Vetter) -> list[Caption]:
    """What is `quoted` in the article's own language comes first, a point apart."""
    best = captions[0].score if captions else 0.0
    first = [
        checked(text, DESCRIPTION, {"description": round(best + len(quoted) - place, 4)}, vetter)
        for place, text in enumerate(quoted)
    ]
    others = [caption for caption in captions if gist(caption.text) not in map(gist, quoted)]
    return [caption for caption in first if caption.verdict != "conflict"] + others


def adds_something(caption: Caption, context: Context) -> bool:
    """Whether it is supported, and says more of the picture than the file's name and the title."""
    given = {*map(stem, content_words(f"{file_wording(context)} {context.page_title}"))}
    added = (
        w for w in content_words(caption.text) if w not in PICTURE_WORDS and stem(w) not in given
    )
    return caption.verdict == "supported" and caption.generator != ARTICLE and any(added)


def checked(
    text: str, generator: str, parts: dict[str, float], vetter: Vetter, scale: float = 0.0
) -> Caption:
    """`scale` turns the cost of unverified claims into a part of the score."""
    claims = vetter.claims(text)
    if scale:
        parts = parts | {"check": round(-scale * vetter.cost_of(claims), 4) + 0.0}
    score, lacking = round(sum(parts.values()), 4), absent(text, vetter.evidence)
    return Caption(text, score, generator, lacking, parts, verdict_of(claims), claims)
