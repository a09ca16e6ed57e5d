"""Building figures from a source's fields."""

from collections.abc import Mapping
from pathlib import Path

from witcap.figure import Context, Figure, ImageRef
from witcap.text.words import one_line
from witcap.wiki.addresses import file_name, is_url

CAPTION = "caption_reference_description"
TITLE_AND_CAPTION = "caption_title_and_reference_description"
DESCRIPTION = "caption_attribution_description"
SEPARATOR = "[SEP]"


def image_ref(name: str, folder: Path = Path(), data: bytes | None = None) -> ImageRef | None:
    """An image named by a URL, or by a path relative to `folder`."""
    if not name:
        return None
    return ImageRef(name, name if is_url(name) else str((folder / name).absolute()), data)


def split_title_and_caption(text: str) -> tuple[str, str]:
    """Split Kaggle's `Title [SEP] caption`."""
    title, separator, caption = text.partition(SEPARATOR)
    return (title.strip(), caption.strip()) if separator else ("", text.strip())


def wit_figure(fields: Mapping[str, object], image: ImageRef | None) -> Figure:
    """A figure from WIT's column names, any of which may be missing or null."""

    def text(name: str) -> str:
        value = fields.get(name)
        return "" if value is None else str(value).replace("\r\n", "\n").strip()

    title, caption = split_title_and_caption(text(TITLE_AND_CAPTION))
    return Figure(
        image=image,
        caption=one_line(text(CAPTION) or caption or text("caption")),
        context=Context(
            page_title=text("page_title") or title,
            section_title=text("section_title"),
            page_description=text("context_page_description"),
            section_text=text("context_section_description"),
            file_name=file_name(image.name) if image else "",
            file_description=text(DESCRIPTION) or text("file_description"),
            file_date=text("file_date"),
            file_creator=text("file_creator"),
        ),
        page_url=text("page_url"),
        language=text("language").lower(),
        row_id=text("id"),
        alt_text=one_line(text("caption_alt_text_description")),
        fault=text("fault"),
    )


def captioned(image: ImageRef | None, caption: str) -> Figure:
    """A figure from a data set of bare images and captions."""
    return wit_figure({CAPTION: caption}, image)
