"""A whole article: whether each caption is true and fits its image, and what might replace it."""

from dataclasses import dataclass, field, replace
from functools import cache

from witcap.api import other_languages
from witcap.api.captioner import Caption, Captioner
from witcap.api.checker import MAX_CAPTION_CHARACTERS, Checker
from witcap.api.describer import Describer
from witcap.api.ranker import Ranker
from witcap.api.server_faults import ServerFaults
from witcap.api.swaps import Swaps
from witcap.check.claims import Claim, Status, StyleFinding
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, Figure
from witcap.progress import track
from witcap.text.language import ENGLISH, figure_language
from witcap.text.words import gist
from witcap.wiki.addresses import is_url, origin
from witcap.wiki.file_page import file_records
from witcap.wiki.loader import ImageLoader
from witcap.wiki.parsoid import Article

DOUBTFUL_BELOW = 0.5
_ALTS = 3
_ORDER = ("conflict", "missing", "doubtful", "unchecked", "fits")
_TOO_LONG = StyleFinding("length", "It is too long to check. Move the detail into the article.")


@dataclass(frozen=True)
class FigureReview:
    image: str
    file_name: str
    section: str  # empty in the lead
    position: int  # among the article's figures, from 1
    caption: str
    verdict: str  # one of conflict, missing, doubtful, unchecked and fits
    fit: float | None = None  # the chance that the caption is this image's, from even odds
    captions: list[Caption] = field(default_factory=list)
    error: str | None = None
    claims_verdict: Status | None = None  # what `witcap check` says of the caption
    claims: list[Claim] = field(default_factory=list)
    style: list[StyleFinding] = field(default_factory=list)
    swapped_with: str | None = None  # the file of a figure whose caption may be this one's
    alt: str = ""  # as the article has it
    lacks_alt: bool = False  # it has none, or one that says nothing that the caption doesn't
    alts: list[Caption] = field(default_factory=list)


@dataclass(frozen=True)
class ArticleReview:
    title: str
    url: str
    language: str
    notes: list[str]
    total: int  # the article's figures, even if only a part was asked for
    figures: list[FigureReview]  # in the order of their verdicts


def review_article(
    article: Article,
    captioner: Captioner,
    ranker: Ranker,
    *,
    checker: Checker | None = None,
    describer: Describer | None = None,
    count: int = 5,
    templates: bool = False,
    part: slice = slice(None),
) -> ArticleReview:
    """`templates` adds the images that templates lay out, and `part` keeps to some figures.

    With a `describer`, figures that lack alt text get suggestions for it.
    """
    figures = article.figures + (article.in_templates if templates else [])
    checker = checker or Checker(ranker.embedder, loader=ranker.loader)
    described, notes = _with_records(figures[part], article, captioner.loader)
    chosen = dict(zip(range(len(figures))[part], described, strict=True))
    is_answering = not notes

    @cache
    def with_record(number: int) -> Figure:
        if number in chosen or not is_answering:
            return chosen.get(number, figures[number])
        return _with_records([figures[number]], article, captioner.loader)[0][0]

    swaps, reviews, faults = Swaps(figures, ranker, with_record), [], ServerFaults()
    if describer and any(map(lacks_alt, described)):
        describer.load()
    for number, figure in track(list(chosen.items()), "Figures"):
        review = judged(figure, number, ranker, checker, swaps)
        try:
            if not review.error:
                captions = captioner.caption_figure(figure, count=count).captions
                review = replace(review, captions=captions)
            if describer and review.lacks_alt and not review.error:
                alts = describer.alt_figure(figure, count=min(count, _ALTS))
                review = replace(review, alts=alts.captions)
                notes += (note for note in alts.notes if note not in notes)
            faults.clear()
        except UsageError:
            raise
        except WitcapError as error:
            faults.add(error)
            review = replace(review, error=str(error))
        reviews.append(review)
    reviews.sort(key=lambda r: (_ORDER.index(r.verdict), r.fit if r.verdict == "doubtful" else 0))
    if languages := {figure_language(figure) for figure in figures} - {ENGLISH}:
        if all(chat.is_small for chat in captioner.chats):
            notes.append(other_languages.note(min(languages)))
        if not ranker.embedder.is_multilingual:
            notes.append("This embedder knows English alone, so there is no verdict on fit.")
    if lacking := sum(map(lacks_alt, figures)):
        way_out = "" if describer else "; the suggest-alt option writes some"
        notes.append(
            f"Figures with no alt text of their own: {lacking} of {len(figures)}{way_out}."
        )
    if article.in_templates and not templates:
        notes.append(
            f"{len(article.in_templates)} more images are laid out by tables or by templates, such "
            "as {{multiple image}}; the templates option lists them too."
        )
    if article.passed_over:
        notes.append(
            f"Icons, sounds and images in running text aren't listed: {article.passed_over}."
        )
    notes += filter(None, [checker.shortfall])
    return ArticleReview(article.title, article.url, article.language, notes, len(figures), reviews)


def judged(
    figure: Figure, number: int, ranker: Ranker, checker: Checker, swaps: Swaps
) -> FigureReview:
    """The review of the article's figure `number`, counted from 0, less its suggestions."""
    context = figure.context
    review = FigureReview(
        figure.image_name,
        context.file_name,
        context.section_title,
        number + 1,
        figure.caption,
        "unchecked" if figure.caption else "missing",
        alt=figure.alt_text,
        lacks_alt=lacks_alt(figure),
    )
    try:
        ranker.loader.load(figure.image).picture()
    except WitcapError as error:
        review = replace(review, error=str(error))
    if not figure.caption:
        return review
    fit = (
        None
        if review.error
        else ranker.rank_figure(figure, [figure.caption]).ranking[0].probability
    )
    if fit is not None:
        partner = swaps.partner(number)
        review = replace(
            review,
            fit=fit,
            verdict="doubtful" if partner or fit < DOUBTFUL_BELOW else "fits",
            swapped_with=partner.context.file_name if partner else None,
        )
    if len(figure.caption) > MAX_CAPTION_CHARACTERS:
        return replace(review, style=[_TOO_LONG])
    check = checker.check_figure(figure, without=["image"] if review.error else [])
    verdict = "conflict" if check.verdict == "conflict" else review.verdict
    return replace(
        review,
        verdict=verdict,
        claims_verdict=check.verdict,
        claims=check.claims,
        style=check.style,
    )


def lacks_alt(figure: Figure) -> bool:
    """MediaWiki fills in the caption or the file's name where an editor gave none."""
    name = figure.context.file_name
    return gist(figure.alt_text) in ((), *map(gist, (figure.caption, name, f"File:{name}")))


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
