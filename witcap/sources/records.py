"""Building figures from a source's fields."""

from collections.abc import Mapping
from pathlib import Path

from witcap.figure import Catalogued, Context, Figure, ImageRef, is_url, text_of
from witcap.sources.listing import IMAGE_SUFFIXES
from witcap.text.language import language_code
from witcap.text.words import mended, one_line
from witcap.wiki.addresses import file_name

CAPTION = "caption_reference_description"
TITLE_AND_CAPTION = "caption_title_and_reference_description"
DESCRIPTION = "caption_attribution_description"
CATALOGUED = "catalogued"
SEPARATOR = "[SEP]"


def image_ref(name: str, folder: Path = Path(), data: bytes | None = None) -> ImageRef | None:
    """An image named by a URL, or by a path relative to `folder`."""
    if not name:
        return None
    return ImageRef(name, name if is_url(name) else str((folder / name).absolute()), data)


def names_an_image(text: str, takes_any_url: bool = True) -> bool:
    return text.lower().endswith((*IMAGE_SUFFIXES, ".svg")) or (takes_any_url and is_url(text))


def split_title_and_caption(text: str) -> tuple[str, str]:
    """Split Kaggle's `Title [SEP] caption`."""
    title, separator, caption = text.partition(SEPARATOR)
    return (title.strip(), caption.strip()) if separator else ("", text.strip())


def wit_figure(fields: Mapping[str, object], image: ImageRef | None) -> Figure:
    """A figure from WIT's column names, any of which may be missing or null."""

    def text(name: str) -> str:
        return mended(text_of(fields.get(name))).replace("\r\n", "\n").strip()

    name = text("published_name") or (image.name if image else "")
    title, caption = split_title_and_caption(text(TITLE_AND_CAPTION))
    catalogued = own if isinstance(own := fields.get(CATALOGUED), Catalogued) else None
    housekeeping = catalogued.housekeeping if catalogued else ()
    return Figure(
        image=image,
        caption=one_line(text(CAPTION) or caption or text("caption")),
        context=Context(
            page_title=text("page_title") or title,
            section_title=text("section_title"),
            page_description=text("context_page_description"),
            section_text=text("context_section_description"),
            file_name=file_name(name if is_url(name) else name.rpartition("\\")[2]),
            file_description=text(DESCRIPTION) or text("file_description"),
            file_date=text("file_date"),
            file_creator=text("file_creator"),
        ),
        page_url=text("page_url"),
        language=language_code(text("language")),
        row_id=text("id"),
        alt_text=one_line(text("caption_alt_text_description")),
        fault=text("fault"),
        catalogued=catalogued,
        notes=tuple(f"Left out, as a cataloguer's note: “{note}”" for note in housekeeping),
    )


def wit_figures(fields: Mapping[str, object], image: ImageRef | None) -> list[Figure]:
    """The same, with a figure for each caption if there is a list of them."""
    captions = fields.get(CAPTION) or fields.get("caption")
    if not isinstance(captions, list):
        return [wit_figure(fields, image)]
    return [
        wit_figure({**fields, CAPTION: text, "caption": ""}, image) for text in captions or [""]
    ]


def captioned(image: ImageRef | None, caption: str) -> Figure:
    """A figure from a data set of bare images and captions."""
    return wit_figure({CAPTION: caption}, image)
