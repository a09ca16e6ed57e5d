"""What the JSON API takes. Each example works as it stands, unless it needs a collection."""

import base64
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, model_validator

from witcap.check.checker import MAX_CAPTION_CHARACTERS
from witcap.figure import Context
from witcap.images.previews import jpeg

Count = Annotated[int, Field(ge=1, le=20)]
Line = Annotated[str, Field(max_length=10_000)]
Written = Annotated[str, Field(max_length=MAX_CAPTION_CHARACTERS)]
Position = Annotated[int, Field(ge=1, description="As `/api/page` gave it.")]
Wikitext = Annotated[bool, Field(description="The caption is wikitext, and not plain text.")]
Input = Literal["title", "text", "file-name", "description", "context", "image"]

_ARTICLE = "https://en.wikipedia.org/wiki/Barn_owl"
_FIGURE = {
    "image": "Blue_square.jpg",
    "title": "Blue",
    "description": "A square of ultramarine blue",
    "image_base64": base64.b64encode(jpeg(Image.new("RGB", (16, 16), "blue"), 16)).decode(),
}


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ImageRequest(Request):
    model_config = _example(image=_FIGURE["image"], image_base64=_FIGURE["image_base64"])
    image: Line = Field("", description="A Wikimedia URL. With `image_base64`, only a file name.")
    image_base64: Base64Bytes | None = Field(None, description="The image file itself.")

    @model_validator(mode="after")
    def _has_an_image(self) -> "ImageRequest":
        if not self.image and self.image_base64 is None:
            raise ValueError("give `image` or `image_base64`")
        return self


class FigureRequest(ImageRequest):
    model_config = _example(**_FIGURE)
    title: Line = ""
    section: Line = ""
    context: str = Field("", description="The text around the image.")
    description: str = Field("", description="The file's. Otherwise its own, or its wiki's.")
    date: Line = Field("", description="The date of what is shown.")
    creator: Line = ""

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
    model_config = _example(caption="Ultramarine blue", **_FIGURE)
    caption: Written = Field(pattern=r"\S")
    alt: Line = Field("", description="The image's alt text.")
    without: list[Input | Literal["entailment"]] = []


class RankRequest(FigureRequest):
    model_config = _example(captions=["A barn owl", "Ultramarine blue"], **_FIGURE)
    captions: list[Line] = Field(min_length=1, max_length=500)
    without: list[Input] = []


class SearchRequest(Request):
    model_config = _example(text="A blue house")
    text: Line = Field(pattern=r"\S")
    top: Annotated[int, Field(ge=1, le=50)] = 12


class ArticlesRequest(Request):
    model_config = _example(articles=[_ARTICLE])
    articles: list[Line] = Field(
        min_length=1,
        max_length=500,
        description="Links or titles of articles and categories, or PetScan and PagePile links.",
    )
    language: Line = Field("en", description="The Wikipedia that titles belong to.")
    depth: Annotated[int, Field(ge=0, le=10, description="Levels of subcategories.")] = 0


class ArticleRequest(Request):
    article: Line = Field(description="The article's URL.")
    revision: str = Field("", pattern="^[0-9]{0,12}$", description="As an earlier reply gave it.")


class PageRequest(ArticleRequest):
    model_config = _example(article=_ARTICLE, limit=2)
    n: Count = 5
    templates: bool = False
    check_only: bool = Field(False, description="Suggest no captions.")
    suggest_alt: bool = Field(False, description="Suggest alt text where there is none.")
    offset: Annotated[int, Field(ge=0)] = 0
    limit: Annotated[int, Field(ge=1)] | None = Field(None, description="Review only this many.")


class FigureCheckRequest(ArticleRequest):
    model_config = _example(article=_ARTICLE, position=1, caption="A barn owl")
    position: Position
    caption: Written = Field(pattern=r"\S")
    alt: Written = ""
    wikitext: Wikitext = False


class Choice(Request):
    position: Position
    caption: Written = Field("", description="If it is empty, the old one stays.")
    alt: Written = ""
    wikitext: Wikitext = False
    earlier: list[Written] = Field(
        [], max_length=100, description="Your own earlier choices, which you may have saved."
    )
    copied_from: Line = Field("", description="The page to credit in the edit's summary.")


class EditRequest(ArticleRequest):
    model_config = _example(article=_ARTICLE, choices=[{"position": 1, "caption": "A barn owl"}])
    choices: list[Choice] = Field(min_length=1, max_length=500)


class NewCollectionRequest(Request):
    model_config = _example(name="scans")
    name: Line = Field("", description="What to list it as.")
    category: Line = Field("", description="Commons categories or files, one on each line.")
    depth: Annotated[int, Field(ge=0, le=10, description="Levels of subcategories.")] = 0
    sheet: str = Field("", pattern=r"^[^/\\:]*$", description="Its name. Otherwise it is sought.")
    columns: list[Line] = Field([], max_length=100, description="Such as `description=Notes`.")
    language: Line = Field("", description="The captions', where a row names none.")
    template: Line = Field("", description="A house style, such as `{caption}. {Accession}`.")


class CollectionRequest(Request):
    collection: str = Field(pattern="^[0-9a-f]{32}$", description="As `new` gave it.")


class UploadRequest(CollectionRequest):
    name: Line = Field(description="Its path inside the folder.")
    data_base64: Base64Bytes


class RowRequest(CollectionRequest):
    row: Annotated[int, Field(ge=0)]


class ChoiceRequest(RowRequest):
    caption: Written


class DownloadRequest(CollectionRequest):
    kind: Literal["sheet", "quickstatements", "xmp", "txt"]
