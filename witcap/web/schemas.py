"""The JSON API's requests and responses. Responses are the commands' `--json`, with previews."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, model_validator

from witcap.api.captioner import Caption
from witcap.api.checker import MAX_CAPTION_CHARACTERS, Check
from witcap.api.ranker import Ranking
from witcap.api.review import ArticleReview, FigureReview
from witcap.check.claims import Status, pieces
from witcap.embed.image_search import FoundImage
from witcap.figure import Context, ExistingCaption
from witcap.index.search import Neighbour
from witcap.text.names import split_at
from witcap.wiki.wikitext import image_link

Count = Annotated[int, Field(ge=1, le=20)]
Line = Annotated[str, Field(max_length=10_000)]
Input = Literal["title", "text", "file-name", "description", "context", "image"]
Marks = list[tuple[str, Status]]  # a caption, split where its claims' status changes


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class FigureRequest(Request):
    image: Line = Field("", description="A Wikimedia URL. With `image_base64`, only a file name.")
    image_base64: Base64Bytes | None = Field(None, description="The image file itself.")
    title: Line = ""
    section: Line = ""
    context: str = Field("", description="The text around the image.")
    description: str = Field("", description="The file's. Otherwise its own, or its wiki's.")
    date: Line = Field("", description="The date of what is shown.")
    creator: Line = ""

    @model_validator(mode="after")
    def _has_an_image(self) -> "FigureRequest":
        if not self.image and self.image_base64 is None:
            raise ValueError("give `image` or `image_base64`")
        return self

    def given_context(self) -> Context:
        return Context(
            self.title.strip(),
            self.section.strip(),
            section_text=self.context.strip(),
            file_description=self.description.strip(),
            file_date=self.date.strip(),
            file_creator=self.creator.strip(),
        )


class CaptionRequest(FigureRequest):
    n: Count = 5
    without: list[Input | Literal["retrieval", "rerank"]] = []


class AltRequest(FigureRequest):
    caption: Line = Field("", description="The image's caption, which alt text won't repeat.")
    n: Count = 3
    without: list[Literal["title", "text", "file-name", "description", "context", "retrieval"]] = []


class CheckRequest(FigureRequest):
    caption: str = Field(pattern=r"\S", max_length=MAX_CAPTION_CHARACTERS)
    alt: Line = Field("", description="The image's alt text.")
    without: list[Input | Literal["entailment"]] = []


class RankRequest(FigureRequest):
    captions: list[Line] = Field(min_length=1, max_length=500)
    without: list[Input] = []


class SearchRequest(Request):
    text: Line = Field(pattern=r"\S")
    top: Annotated[int, Field(ge=1, le=50)] = 12


class PageRequest(Request):
    article: Line = Field(description="The article's URL.")
    n: Count = 5
    templates: bool = False
    suggest_alt: bool = Field(False, description="Suggest alt text where there is none.")
    offset: Annotated[int, Field(ge=0)] = 0
    limit: Annotated[int, Field(ge=1)] | None = Field(None, description="Review only this many.")


@dataclass(frozen=True, kw_only=True)
class CaptionWithWikitext(Caption):
    wikitext: str
    pieces: list[tuple[str, bool]]  # the text, split where unsupported names begin and end
    marks: Marks

    @classmethod
    def of(
        cls, caption: Caption, file_name: str, alt_beside: str | None = None
    ) -> "CaptionWithWikitext":
        """With `alt_beside`, which is the image's caption, it is alt text."""
        texts = (caption.text, "") if alt_beside is None else (alt_beside, caption.text)
        return cls(
            **vars(caption),
            wikitext=image_link(file_name, *texts),
            pieces=split_at(caption.text, caption.unsupported),
            marks=list(pieces(caption.text, caption.claims)),
        )


@dataclass(frozen=True)
class CaptionResponse:
    image: str
    captions: list[CaptionWithWikitext]
    neighbours: list[Neighbour]
    related: list[Neighbour]
    existing: list[ExistingCaption]
    context: Context  # what was used, which the file or its link may have supplied
    notes: list[str]
    preview: str | None


@dataclass(frozen=True)
class CheckResponse(Check):
    marks: Marks
    context: Context
    preview: str | None


@dataclass(frozen=True)
class RankResponse(Ranking):
    preview: str | None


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
class ErrorResponse:
    error: str
