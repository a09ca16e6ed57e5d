"""Ranking captions that people wrote, for one image."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, Figure
from witcap.frozen.devices import find_device
from witcap.progress import batched, track
from witcap.rank.matcher import Matcher
from witcap.rank.ranking import Ranked, Ranking
from witcap.sources.caption_list import CaptionLine
from witcap.store.checkpoint import Checkpoint
from witcap.text.language import is_english, looks_english
from witcap.wiki.client.cached import Client

# None fits when all the candidates together are less likely than this to hold the image's own.
# On `modern/val.tsv`, 8% of lists fall below that hold it beside other articles' near misses.
_NO_FIT_BELOW = 0.15
_CAPTIONS_AT_ONCE = 96


class FigureRanker:
    def __init__(
        self,
        embedder: str | Path | None = None,
        reranker: str | Path = "matcher",
        *,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        self.matcher = Matcher.load(reranker, embedder, find_device(device))
        self.embedder = self.matcher.embedder
        self._reranker = reranker

    @property
    def key(self) -> object:
        """All that its results depend on."""
        return self.embedder.key, Checkpoint.find(self._reranker, "matcher").digest()

    def rank_figure(
        self,
        figure: Figure,
        captions: Sequence[str | CaptionLine],
        *,
        without: Collection[str] = (),
    ) -> Ranking:
        return self.rank_figures([figure], captions, without)[0]

    def rank_figures(
        self,
        figures: Sequence[Figure],
        captions: Sequence[str | CaptionLine],
        without: Collection[str] = (),
    ) -> list[Ranking]:
        lines = [
            c if isinstance(c, CaptionLine) else CaptionLine(c, n)
            for n, c in enumerate(captions, 1)
        ]
        if not (texts := [line.plain for line in lines]):
            raise UsageError("there are no captions to rank; give a list of at least one")
        by_image = [np.zeros(len(lines), np.float32)] * len(figures)
        if "image" not in without:
            images, vectors = self.figure_vectors(figures), self.caption_vectors(texts)
            by_image = [vectors @ image for image in images]
        rankings = []
        for figure, image_scores in zip(figures, by_image, strict=True):
            scores = self.matcher.scores(image_scores, self.context_of(figure, without), texts)
            rankings.append(self.ranking(figure, lines, scores, len(set(texts)), without))
        return rankings

    def fit(self, figure: Figure) -> float | None:
        """The chance that its caption is the image's own and not a stranger's, from even odds."""
        (ranked,) = self.rank_figure(figure, [figure.caption]).ranking
        fits = self.matcher.fits(np.array([ranked.score]), figure.context)
        return None if fits is None or ranked.probability is None else round(float(fits[0]), 4)

    def figure_vectors(self, figures: Sequence[Figure]) -> np.ndarray:
        return self.embedder.images([self.client.images.load(figure.image) for figure in figures])

    def judges(self, figure: Figure, best: Sequence[str]) -> bool:
        """A backbone that knows English alone gives scores in other languages, but no verdict."""
        if self.embedder.is_multilingual:
            return True
        return is_english(figure) and looks_english(" ".join(best[:20]))

    def caption_vectors(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) <= _CAPTIONS_AT_ONCE:
            return self.embedder.captions(texts)
        batches = batched(track(texts, "Embedding captions"), _CAPTIONS_AT_ONCE)
        return np.concatenate([self.embedder.captions(batch) for batch in batches])

    def context_of(self, figure: Figure, without: Collection[str]) -> Context:
        name = figure.image_name or "the row"
        context = figure.given(without)
        if "image" in without and not self.matcher.reads(context):
            raise WitcapError(
                f"{name}: without the image there is nothing to rank by; give context"
            )
        return context

    def ranking(
        self,
        figure: Figure,
        lines: Sequence[CaptionLine],
        scores: np.ndarray,
        candidates: int,
        without: Collection[str],
    ) -> Ranking:
        """Sort scored lines, which may be a shortlist from a pool of `candidates`."""
        order = np.argsort(-scores, kind="stable").tolist()
        context = figure.context.without(without)
        chances = None
        if "image" not in without and self.judges(figure, [lines[n].text for n in order]):
            # The copies of a repeated line share its chance.
            texts = np.array([line.plain for line in lines], object)
            _, first, own, copies = np.unique(texts, True, True, True)
            distinct = self.matcher.probabilities(scores[first], context, candidates)
            chances = None if distinct is None else (distinct / copies)[own]
        ranked = [
            Ranked(
                lines[number].text,
                round(float(scores[number]), 4),
                lines[number].line,
                None if chances is None else round(float(chances[number]), 4),
            )
            for number in order
        ]
        if chances is None:
            return Ranking(figure.image_name, ranked, None)
        none = round(max(1 - float(chances.sum()), 0), 4)
        return Ranking(figure.image_name, ranked, 1 - none >= _NO_FIT_BELOW, none)
