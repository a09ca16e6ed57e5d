"""A whole article: whether each caption is true and fits its image, and what might replace it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from witcap.batch.runner import Job, run
from witcap.caption import other_languages
from witcap.caption.alt import AltPipeline
from witcap.caption.neighbours import of_other_pages
from witcap.caption.pipeline import Pipeline
from witcap.check.checker import MAX_CAPTION_CHARACTERS, FigureChecker
from witcap.check.claims import StyleFinding
from witcap.check.evidence import Evidence
from witcap.errors import WitcapError
from witcap.figure import BadRow, Context, Figure, ImageRef
from witcap.progress import track
from witcap.rank.ranker import FigureRanker
from witcap.review.article_figures import ArticleFigures
from witcap.review.reviews import ALT_NOTE, NEEDING_WORK, ArticleReview, FigureReview, lacks_alt
from witcap.review.swaps import Swaps
from witcap.review.to_do import placed
from witcap.text.language import ENGLISH, figure_language
from witcap.wiki import policy
from witcap.wiki.read.article import Article

DOUBTFUL_BELOW = 0.5
_ALTS = 3
_TOO_LONG = StyleFinding("length", "It is too long to check. Move the detail into the article.")


@dataclass(frozen=True)
class Reviewer:
    ranker: FigureRanker
    checker: FigureChecker
    captioner: Pipeline | None = None  # without one it only checks
    describer: AltPipeline | None = None  # for figures that lack alt text
    count: int = 5
    templates: bool = False  # also the images that templates lay out
    # Held while a model works, and never while anything is fetched.
    turn: AbstractContextManager[Any] = field(default_factory=nullcontext)

    def review(self, article: Article, part: slice = slice(None)) -> ArticleReview:
        """`part` keeps to some figures."""
        figures = ArticleFigures(article, self.ranker.client, self.templates)
        swaps = Swaps(figures.plain, self.ranker, figures.described, self.turn)
        numbers, notes = range(len(figures.plain))[part], list(article.notes)
        if self.describer and any(lacks_alt(figures.plain[number]) for number in numbers):
            with self.turn:
                self.describer.load()

        @cache
        def checked(number: int) -> Figure:
            figure = figures.described(number)
            evidence = Evidence(figure.context, figure_language(figure))
            review = self.judged(figure, number, swaps)
            review = judged[number] = placed(review, evidence, figures.lacks_record(number))
            notes.extend(f"{figure.context.file_name}: {note}" for note in evidence.notes)
            if review.verdict in NEEDING_WORK:
                figure = replace(figure, existing=figures.elsewhere(figure))
                judged[number] = replace(review, existing=of_other_pages(figure.existing, figure))
            return figure

        def work(batch: Sequence[int]) -> list[FigureReview]:
            described = [*map(checked, batch)]
            return self._with_suggestions([judged[number] for number in batch], described, notes)

        # What was found before a fault stays in that figure's review.
        judged = {
            n: placed(FigureReview.of(figures.plain[n], n + 1), Evidence(Context()), False)
            for n in numbers
        }
        loader = self.ranker.client.images
        job = Job(
            "Figures", work, self._batch_size, loader, lambda n: _named_image(figures.plain[n])
        )
        done = track(run(job, numbers), job.doing, len(numbers))
        reviews = [
            replace(judged[number], error=review.error) if isinstance(review, BadRow) else review
            for number, review in zip(numbers, done, strict=True)
        ]
        return ArticleReview(
            article.title,
            article.url,
            article.language,
            [*figures.notes, *dict.fromkeys(notes), *self._notes(article, figures.plain)],
            len(figures.plain),
            sorted(reviews, key=lambda review: review.urgency),
            article.revision,
            policy.forbids_generated(article.url),
            policy.rule(article.url) if self.captioner or self.describer else "",
            complete=not figures.notes and not any(review.error for review in reviews),
        )

    @property
    def _batch_size(self) -> int:
        """Others who wait for their turn get one after each figure."""
        if self.describer or not isinstance(self.turn, nullcontext):
            return 1
        return self.captioner.batch_size if self.captioner else 1

    def judged(self, figure: Figure, number: int, swaps: Swaps) -> FigureReview:
        """The review of the article's figure `number`, counted from 0, less its suggestions."""
        review = FigureReview.of(figure, number + 1)
        try:
            self.ranker.client.images.load(_named_image(figure)).picture()
        except WitcapError as error:
            review = replace(review, error=str(error))
        if figure.caption and not review.error:
            review = self._with_fit(review, figure, swaps)
        return self._with_claims(review, figure) if figure.caption else review

    def _with_fit(self, review: FigureReview, figure: Figure, swaps: Swaps) -> FigureReview:
        with self.turn:
            fit = self.ranker.fit(figure)
        if fit is None:
            return review
        partner = swaps.partner(review.position - 1)
        return replace(
            review,
            fit=fit,
            verdict="doubtful" if partner or fit < DOUBTFUL_BELOW else "fits",
            swapped_with=partner.context.file_name if partner else None,
        )

    def _with_claims(self, review: FigureReview, figure: Figure) -> FigureReview:
        if len(figure.caption) > MAX_CAPTION_CHARACTERS:
            return replace(review, style=[_TOO_LONG])
        with self.turn:
            check = self.checker.check_figure(figure, without=["image"] if review.error else [])
        return replace(
            review,
            verdict="conflict" if check.verdict == "conflict" else review.verdict,
            claims_verdict=check.verdict,
            claims=check.claims,
            style=check.style,
        )

    def _with_suggestions(
        self, reviews: list[FigureReview], figures: Sequence[Figure], notes: list[str]
    ) -> list[FigureReview]:
        sound = [n for n, review in enumerate(reviews) if not review.error]
        with self.turn:
            if self.captioner:
                suggested = self.captioner.caption_figures([figures[n] for n in sound], self.count)
                for n, found in zip(sound, suggested, strict=True):
                    reviews[n] = replace(
                        reviews[n], captions=found.captions, existing=found.existing
                    )
            for n in sound:
                if self.describer and reviews[n].lacks_alt:
                    alts = self.describer.alt_figure(figures[n], count=min(self.count, _ALTS))
                    reviews[n] = replace(reviews[n], alts=alts.captions)
                    notes += alts.notes
        return reviews

    def _notes(self, article: Article, figures: list[Figure]) -> Iterator[str]:
        if languages := {figure_language(figure) for figure in figures} - {ENGLISH}:
            if self.captioner and all(chat.is_small for chat in self.captioner.chats):
                yield other_languages.note(min(languages))
            if not self.ranker.embedder.is_multilingual:
                yield "This embedder knows English alone, so there is no verdict on fit."
        if lacking := sum(map(lacks_alt, figures)):
            way_out = "" if self.describer else "; the suggest-alt option writes some"
            yield f"{ALT_NOTE}: {lacking} of {len(figures)}{way_out}."
        if article.in_templates and not self.templates:
            yield (
                f"{len(article.in_templates)} more images are laid out by tables or by templates, "
                "such as {{multiple image}}; the templates option lists them too."
            )
        if article.passed_over:
            yield f"Icons, sounds and images in running text aren't listed: {article.passed_over}."
        if self.checker.judge.shortfall:
            yield self.checker.judge.shortfall


def _named_image(figure: Figure) -> ImageRef | None:
    """An error then names the file, and not its thumbnail's address."""
    return figure.image and replace(figure.image, name=figure.context.file_name)
