"""What the review of an article finds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from witcap.caption.suggestions import Caption
from witcap.check.claims import Claim, Status, StyleFinding
from witcap.figure import ExistingCaption, Figure, is_url
from witcap.text.words import gist
from witcap.wiki.addresses import origin, page_url

ALT_NOTE = "Figures with no alt text of their own"
NEEDING_WORK = ("conflict", "missing", "doubtful")
THE_REST = len(NEEDING_WORK) + 1  # the urgency from which a figure can wait
_ORDER = (*NEEDING_WORK, "unchecked", "fits")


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
    existing: list[ExistingCaption] = field(default_factory=list)
    use: int = 1  # among the article's figures of this file
    file_url: str = ""  # of the file's page
    description: str = ""  # the file's
    urgency: float = 0.0  # the least is the worst
    label: str = ""  # the verdict, as it is shown
    to_check: str = ""

    @classmethod
    def of(cls, figure: Figure, position: int) -> "FigureReview":
        """Before any model has looked at it."""
        wiki, name = figure.page_url, figure.context.file_name
        return cls(
            figure.image_name,
            name,
            figure.context.section_title,
            position,
            figure.caption,
            "unchecked" if figure.caption else "missing",
            alt=figure.alt_text,
            lacks_alt=lacks_alt(figure),
            use=figure.use,
            file_url=page_url(origin(wiki), f"File:{name}") if is_url(wiki) else "",
        )


@dataclass(frozen=True)
class ArticleReview:
    title: str
    url: str
    language: str
    notes: list[str]
    total: int  # the article's figures, even if only a part was asked for
    figures: list[FigureReview]  # worst first
    revision: str = ""
    forbids_generated: bool = False  # whether its wiki is known to forbid machine-written text
    rule: str = ""  # what to say of that beside the suggestions
    complete: bool = True  # nothing failed, so another try would find no more


@dataclass(frozen=True)
class BadArticle:
    url: str
    error: str


Review = ArticleReview | BadArticle


def worst_first(reviews: Iterable[Review]) -> list[tuple[ArticleReview, FigureReview]]:
    read = (review for review in reviews if isinstance(review, ArticleReview))
    pairs = ((review, figure) for review in read for figure in review.figures)
    return sorted(pairs, key=lambda pair: pair[1].urgency)


def tally(reviews: Sequence[Review]) -> str:
    """Such as `12 figures: 1 conflict, 11 fits (3 of them unverified); 4 with no alt text`."""
    figures = [figure for _, figure in worst_first(reviews)]
    counts = Counter(figure.verdict for figure in figures)
    verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _ORDER if counts[verdict])
    lacking = sum(figure.lacks_alt for figure in figures)
    if unverified := sum(f.verdict == "fits" and f.claims_verdict != "supported" for f in figures):
        verdicts += f" ({unverified} of them unverified)"
    total = f"{len(figures)} figure{'s' * (len(figures) != 1)}"
    return f"{total}: {verdicts}; {lacking} with no alt text" if figures else total


def lacks_alt(figure: Figure) -> bool:
    """MediaWiki fills in the caption or the file's name where an editor gave none."""
    name = figure.context.file_name
    return gist(figure.alt_text) in ((), *map(gist, (figure.caption, name, f"File:{name}")))
