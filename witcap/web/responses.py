"""What the JSON API answers: the commands' `--json`, with previews."""

from dataclasses import dataclass, field

from witcap.caption.suggestions import Caption
from witcap.check.checker import Check
from witcap.check.claims import Status, pieces
from witcap.figure import Context, ExistingCaption, FoundImage, Neighbour
from witcap.rank.ranking import Ranking
from witcap.review.reviews import ArticleReview, FigureReview
from witcap.text.names import split_at

Marks = list[tuple[str, Status]]  # a caption, split where its claims' status changes


@dataclass(frozen=True, kw_only=True)
class CaptionWithWikitext(Caption):
    wikitext: str
    pieces: list[tuple[str, bool]]  # the text, split where unsupported names begin and end
    marks: Marks

    @classmethod
    def of(cls, caption: Caption, wikitext: str) -> "CaptionWithWikitext":
        return cls(
            **vars(caption),
            wikitext=wikitext,
            pieces=split_at(caption.text, caption.unsupported),
            marks=list(pieces(caption.text, caption.claims)),
        )


@dataclass(frozen=True)
class CaptionResponse:
    image: str
    captions: list[CaptionWithWikitext]
    neighbours: list[Neighbour]
    related: list[Neighbour]
    from_starter: bool
    existing: list[ExistingCaption]
    context: Context  # what was used, which the file or its link may have supplied
    notes: list[str]
    preview: str | None
    wiki_name: str  # the file's name in `wikitext`; empty if that can't be its real one
    forbids_generated: bool
    rule: str


@dataclass(frozen=True)
class PreviewResponse:
    preview: str | None
    wiki_name: str


@dataclass(frozen=True)
class CheckResponse(Check):
    marks: Marks
    context: Context
    preview: str | None

    @classmethod
    def of(cls, check: Check, context: Context, preview: str | None) -> "CheckResponse":
        marks = list(pieces(check.text, check.claims))
        return cls(**vars(check), marks=marks, context=context, preview=preview)


@dataclass(frozen=True, kw_only=True)
class RankResponse(Ranking):
    preview: str | None
    context: Context
    notes: list[str]


@dataclass(frozen=True)
class FoundImageWithPreview(FoundImage):
    preview: str | None = None


@dataclass(frozen=True)
class SearchResponse:
    text: str
    ranking: list[FoundImageWithPreview]


@dataclass(frozen=True)
class FigureWithPreview(FigureReview):
    captions: list[CaptionWithWikitext] = field(default_factory=list)  # type: ignore[assignment]
    alts: list[CaptionWithWikitext] = field(default_factory=list)  # type: ignore[assignment]
    marks: Marks = field(default_factory=list)
    preview: str | None = None


@dataclass(frozen=True)
class PageResponse(ArticleReview):
    figures: list[FigureWithPreview]  # type: ignore[assignment]


@dataclass(frozen=True)
class ArticlesResponse:
    articles: list[str]
    notes: list[str]


@dataclass(frozen=True)
class EditResponse:
    url: str  # where a browser posts `fields` to get the wiki's “Show changes”
    fields: dict[str, str]
    diff: str
    notes: list[str]
    errors: list[str]  # one for each choice that is left out


@dataclass(frozen=True)
class CollectionListed:
    collection: str
    name: str
    total: int


@dataclass(frozen=True)
class CollectionResponse:
    collection: str
    name: str
    choices: list[str]  # one for each row
    place: int
    kinds: list[str]  # of download
    notes: list[str]


@dataclass(frozen=True)
class RowResponse:
    preview: str | None
    record: list[tuple[str, str]]  # headers and cells
    language: str
    limit: int | None  # in characters


@dataclass(frozen=True)
class Offered:
    text: str
    kind: str
    verdict: str
    evidence: str


@dataclass(frozen=True)
class RowSuggestions:
    captions: list[Offered]
    notes: list[str]


@dataclass(frozen=True)
class DownloadResponse:
    name: str
    data_base64: str
    notes: list[str]


@dataclass(frozen=True)
class ErrorResponse:
    error: str
