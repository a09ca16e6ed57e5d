"""A whole article: how well each caption fits its image, and what might replace it."""

from dataclasses import dataclass, field, replace

from witcap.api import other_languages
from witcap.api.captioner import Caption, Captioner
from witcap.api.ranker import Ranker
from witcap.errors import WitcapError
from witcap.figure import Context, Figure
from witcap.progress import track
from witcap.text.language import ENGLISH, figure_language
from witcap.wiki.addresses import is_url, origin
from witcap.wiki.file_page import file_records
from witcap.wiki.loader import ImageLoader
from witcap.wiki.parsoid import Article

DOUBTFUL_BELOW = 0.5
_ORDER = ("missing", "doubtful", "unchecked", "fits")


@dataclass(frozen=True)
class FigureReview:
    image: str
    file_name: str
    section: str  # empty in the lead
    position: int  # among the article's figures, from 1
    caption: str
    verdict: str  # one of missing, doubtful, unchecked and fits
    fit: float | None = None  # the chance that the caption is this image's, from even odds
    captions: list[Caption] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class ArticleReview:
    title: str
    url: str
    language: str
    notes: list[str]
    total: int  # the article's figures, even if only a part was asked for
    figures: list[FigureReview]  # missing and doubtful captions first


def review_article(
    article: Article,
    captioner: Captioner,
    ranker: Ranker,
    *,
    count: int = 5,
    templates: bool = False,
    part: slice = slice(None),
) -> ArticleReview:
    """`templates` adds the images that templates lay out, and `part` keeps to some figures."""
    figures = article.figures + (article.in_templates if templates else [])
    chosen, notes = _with_records(figures[part], article, captioner.loader)
    if languages := {figure_language(figure) for figure in figures} - {ENGLISH}:
        notes.append(other_languages.note(min(languages)))
        if not ranker.embedder.is_multilingual:
            notes.append("This embedder knows English alone, so there is no verdict on fit.")
    if article.in_templates and not templates:
        notes.append(
            f"{len(article.in_templates)} more images are laid out by templates, such as "
            "{{multiple image}}; the templates option lists them too."
        )
    positions = range(1, len(figures) + 1)[part]
    reviews = [
        _review(figure, position, captioner, ranker, count)
        for position, figure in track(list(zip(positions, chosen, strict=True)), "Figures")
    ]
    reviews.sort(key=lambda r: (_ORDER.index(r.verdict), r.fit if r.verdict == "doubtful" else 0))
    return ArticleReview(article.title, article.url, article.language, notes, len(figures), reviews)


def _with_records(
    figures: list[Figure], article: Article, loader: ImageLoader
) -> tuple[list[Figure], list[str]]:
    """The figures with what their files' pages say, or else as they are with a note."""
    if not is_url(article.url):
        return figures, []
    names = [figure.context.file_name for figure in figures]
    try:
        records = file_records(origin(article.url), names, loader)
    except WitcapError as error:
        return figures, [f"Going on without the files' descriptions. {error}"]
    contexts = (f.context.over(records.get(f.context.file_name, Context())) for f in figures)
    return [replace(f, context=c) for f, c in zip(figures, contexts, strict=True)], []


def _review(
    figure: Figure, position: int, captioner: Captioner, ranker: Ranker, count: int
) -> FigureReview:
    context = figure.context
    verdict = "unchecked" if figure.caption else "missing"
    review = FigureReview(
        figure.image_name,
        context.file_name,
        context.section_title,
        position,
        figure.caption,
        verdict,
    )
    try:
        captioner.loader.load(figure.image).picture()
    except WitcapError as error:
        return replace(review, error=str(error))
    if figure.caption:
        fit = ranker.rank_figure(figure, [figure.caption]).ranking[0].probability
        if fit is not None:
            review = replace(
                review, fit=fit, verdict="doubtful" if fit < DOUBTFUL_BELOW else "fits"
            )
    return replace(review, captions=captioner.caption_figure(figure, count=count).captions)
