"""Suggesting captions: generate widely, retrieve neighbours, rerank."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from witcap.api import other_languages
from witcap.api.pool import CANDIDATES, CANDIDATES_PER_CAPTION, Pool
from witcap.api.retrieval import Retrieved, of_other_pages
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, ExistingCaption, Figure, ImageRef
from witcap.frozen.devices import find_device
from witcap.generate.cuts import DESCRIPTION
from witcap.generate.load import load_generator
from witcap.generate.ties import ARTICLE, tie
from witcap.images.file import ImageFile
from witcap.index.search import Index, Neighbour
from witcap.index.starter import find_index
from witcap.rank.reranker import Reranker
from witcap.rank.signals import GUESSES
from witcap.store.checkpoint import SHIPPED_GENERATORS, Checkpoint
from witcap.text import rules
from witcap.text.language import ENGLISH, figure_language
from witcap.text.words import gist
from witcap.wiki.links import figure_for
from witcap.wiki.loader import ImageLoader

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


@dataclass(frozen=True)
class Suggestions:
    image: str
    captions: list[Caption]
    neighbours: list[Neighbour]
    existing: list[ExistingCaption] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    related: list[Neighbour] = field(default_factory=list)  # found by words, with BM25's scores


class Captioner:
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def __init__(
        self,
        index: str | Path | None = None,
        generators: Sequence[str | Path] = SHIPPED_GENERATORS,
        reranker: str | Path = "reranker",
        *,
        embedder: str | Path | None = None,
        device: str = "auto",
        loader: ImageLoader | None = None,
    ) -> None:
        self.loader = loader or ImageLoader()
        checkpoints = [Checkpoint.find(name, "generator") for name in generators]
        ranker, where = Checkpoint.find(reranker, "reranker"), find_device(device)
        self.generators = [load_generator(checkpoint, where) for checkpoint in checkpoints]
        self.reranker = Reranker.load(ranker, where)
        self.digests = [checkpoint.digest() for checkpoint in (*checkpoints, ranker)]
        self._open_index = lambda: Index(find_index(index, device), device, embedder)

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    def caption(
        self,
        image: str | Path | ImageRef | None,
        context: Context | None = None,
        *,
        count: int = 5,
        without: Collection[str] = (),
    ) -> Suggestions:
        """Captions for a path or URL, best first."""
        figure = figure_for(image, context or Context(), self.loader, without)
        return self.caption_figure(figure, count=count, without=without)

    def caption_figure(
        self,
        figure: Figure,
        *,
        count: int = 5,
        without: Collection[str] = (),
        references: Collection[str] = (),
    ) -> Suggestions:
        """The same for a row of a source.

        No model reads the figure's own caption. Nor is it retrieved, or any of its article's, or
        `references`, which are others that the result will be scored against.
        """
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one caption")
        name = figure.image_name or "the row"
        figure.context.check_size(name)
        context, language = figure.context.without(without), figure_language(figure)
        image = None if "image" in without else self.loader.load(figure.image)
        found, existing = Retrieved(), []
        if "retrieval" not in without:
            found = Retrieved.of(self.index, figure, context, image, references)
            indexed = self.index.existing(replace(figure, context=context), image)
            existing = of_other_pages([*figure.existing, *indexed], figure, references, language)
        notes, quoted = list(figure.notes), []
        if language != ENGLISH:
            notes.append(other_languages.note(language))
            quoted = other_languages.quotes(context, language)[:count]
            context = other_languages.english_part(context)
        captions = []
        if len(quoted) < count and (image or language == ENGLISH or context != Context()):
            with rules.using(self.reranker.settings.text_rules):
                wanted = count - len(quoted)
                captions = self._best(context, image, found, wanted, "rerank" not in without)
        if not (captions := _after(quoted, captions)):
            raise WitcapError(f"{name}: the generator wrote nothing usable; give it more context")
        return Suggestions(
            figure.image_name, captions, found.neighbours, existing, notes, found.related
        )

    def _best(
        self,
        context: Context,
        image: ImageFile | None,
        found: Retrieved,
        count: int,
        reranks: bool,
    ) -> list[Caption]:
        generators = self.generators if reranks else self.generators[:1]
        size = max(CANDIDATES, CANDIDATES_PER_CAPTION * count)
        pool = Pool.of(generators, context, image, found, size)
        if not pool.candidates:
            return []

        def caption(number: int, score: float, parts: dict[str, float]) -> Caption:
            text, generator = pool.candidates[number].text, pool.candidates[number].generator
            return Caption(text, score, generator, pool.support.unsupported(text), parts)

        if not reranks:
            scores = [round(candidate.per_token, 4) for candidate in pool.candidates[:count]]
            return [caption(n, score, {"likelihood": score}) for n, score in enumerate(scores)]
        offer, has_tie = pool.offer, count >= _FEWEST_WITH_A_TIE
        has_tie &= rules.in_force() >= rules.WITH_RECORD
        if has_tie and tie(offer.texts[int(self.reranker.scores(offer).argmax())], context):
            offer = replace(offer, wanted=())  # one fuller caption is enough
        ranked = self.reranker.rerank(offer, image, count)
        captions = [caption(scored.number, scored.score, scored.parts) for scored in ranked]
        # A tie would lend the article's authority to a guess.
        safe = [
            other
            for other, scored in zip(captions[1:-1], ranked[1:], strict=False)
            if not offer.signals[scored.number] @ GUESSES
        ]
        ties = ((c, tie(c.text, context)) for c in ([captions[0], *safe] if has_tie else []))
        best, tied = next((pair for pair in ties if pair[1]), (captions[0], ""))
        if tied and gist(tied) not in [gist(other.text) for other in captions]:
            parts = best.signals | {"length": round(best.signals["length"] - _TIE_COST, 4)}
            score, unsupported = round(sum(parts.values()), 4), pool.support.unsupported(tied)
            captions[count - 1 :] = [Caption(tied, score, ARTICLE, unsupported, parts)]
        return sorted(captions, key=lambda caption: -caption.score)


def _after(quoted: Sequence[str], captions: list[Caption]) -> list[Caption]:
    """What is `quoted` in the article's own language comes first, a point apart."""
    best = captions[0].score if captions else 0.0
    scores = [round(best + place, 4) for place in range(len(quoted), 0, -1)]
    first = zip(quoted, scores, strict=True)
    return [Caption(text, s, DESCRIPTION, [], {"description": s}) for text, s in first] + captions
