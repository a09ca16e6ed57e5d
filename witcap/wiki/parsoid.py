"""An article's Parsoid HTML: its figures, gallery items and infobox images, with their sections."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urljoin

import lxml.html
from lxml import etree

from witcap.errors import WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.text.sentences import sentences
from witcap.text.words import one_line, words
from witcap.wiki.addresses import file_name

Element = Any

# Narrower images are flags and icons.
_MIN_WIDTH = 50
# Shorter captions, such as a bare name, may well stand in the text without giving anything away.
_TELLING_WORDS = 4


def _has_class(name: str) -> str:
    return f"contains(concat(' ', normalize-space(@class), ' '), ' {name} ')"


_MEDIA = "//*[contains(@typeof, 'mw:File') or contains(@typeof, 'mw:Image')]"
_HIDDEN = (
    f"//style | //script | //sup[{_has_class('mw-ref')} or {_has_class('reference')} "
    f"or {_has_class('noprint')}] | //*[{_has_class('mwe-math-mathml-a11y')}]"
)
_NOT_PROSE = " or ".join(
    ["self::figure", "self::table", "self::section"]
    + [_has_class(name) for name in ("gallery", "thumb", "navbox", "references", "hatnote")]
)
_HEADING = "(h1|h2|h3|h4|h5|h6|div/h2|div/h3|div/h4|div/h5|div/h6)[1]"


@dataclass(frozen=True)
class Article:
    title: str
    url: str
    language: str
    lead: str
    figures: list[Figure]
    in_templates: list[Figure]  # laid out by other templates, where captions are a guess


def parse_article(html: str, name: str, url: str = "") -> Article:
    """`url` is where the page came from, if that is known; a saved page names its own."""
    try:
        root = lxml.html.document_fromstring(html.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:
        root = None
    if root is None or not root.xpath("//section[@data-mw-section-id]"):
        raise WitcapError(
            f"{name}: this isn't an article's Parsoid HTML; give the article's URL, or save "
            "/w/rest.php/v1/page/TITLE/html"
        )
    for element in root.xpath(_HIDDEN):
        element.drop_tree()
    for element in root.xpath("//br | //li | //td | //p | //div"):
        element.tail = f" {element.tail or ''}"
    title = one_line(root.findtext(".//title") or "").replace("_", " ")
    url = url or urljoin("https:", root.xpath("string(//link[@rel='dc:isVersionOf']/@href)"))
    language = root.xpath("string((//body/@lang | /html/@lang)[last()])").lower()
    lead = _prose(root.xpath("//section[@data-mw-section-id]")[0])

    article = Article(title, url, language, lead, [], [])
    for media in root.xpath(_MEDIA):
        if (found := _caption_of(media)) is None:
            continue
        caption, is_standard = found
        section = next(media.iterancestors("section"), None)
        heading = "" if section is None else _text(section.xpath(_HEADING))
        text = "" if section is None else _prose(section)
        image, file = _image_of(media, url)
        context = Context(title, heading, _without(lead, caption), _without(text, caption), file)
        alt_text = one_line(media.xpath("string(.//img/@alt)"))
        figure = Figure(image, caption, context, url, language, alt_text=alt_text)
        (article.figures if is_standard else article.in_templates).append(figure)
    return article


def _caption_of(media: Element) -> tuple[str, bool] | None:
    """The caption and whether the markup is standard, or None if this is no figure."""
    if media.xpath("ancestor::figcaption | .//audio"):
        return None
    if media.tag == "figure":
        return _text(media.xpath("figcaption")), True
    if media.xpath("number(.//img/@width) < $least", least=_MIN_WIDTH):
        return None
    if box := _ancestor(media, "gallerybox"):
        if _ancestor(media, "gallerytext"):
            return None
        return _text(box[0].xpath(f".//*[{_has_class('gallerytext')}]")), True
    if box := _ancestor(media, "tsingle"):
        own = box[0].xpath(f".//*[{_has_class('thumbcaption')}]")
        shared = box[0].xpath(f"../../*/*[{_has_class('thumbcaption')}]")
        return _text(own or shared[-1:]), False
    if _ancestor(media, "infobox-caption"):
        return None
    if cell := _ancestor(media, "infobox-image"):
        caption = _text(cell[0].xpath(f".//*[{_has_class('infobox-caption')}]")[-1:])
        return caption or _inline_caption(media), True
    return (_inline_caption(media), False) if _ancestor(media, "infobox") else None


def _inline_caption(media: Element) -> str:
    try:
        markup = json.loads(media.get("data-mw", "{}"))["caption"]
        return _text([lxml.html.fragment_fromstring(markup, create_parent=True)])
    except (ValueError, KeyError, TypeError):
        return ""


def _image_of(media: Element, page_url: str) -> tuple[ImageRef, str]:
    # `link=` changes where the picture leads, so the name comes from `resource`.
    resource = media.xpath("string(.//@resource)")
    source = media.xpath("string(.//img/@src | .//video/@poster)")
    name = unquote(resource).partition(":")[2]
    address = urljoin(page_url or "https:", source or resource).partition("?")[0]
    return ImageRef(address, address), name or file_name(address)


def _ancestor(element: Element, class_name: str) -> list[Element]:
    return element.xpath(f"ancestor::*[{_has_class(class_name)}][1]")


def _text(elements: list[Element]) -> str:
    return one_line(" ".join(element.text_content() for element in elements))


def _prose(section: Element) -> str:
    """A section's own paragraphs and lists. One that has none borrows its first subsection's."""
    blocks = [
        _text([block])
        for block in section.xpath("p | ul/li | ol/li | dl/* | blockquote | div/p | div/ul/li")
        if not block.xpath(f"ancestor-or-self::*[{_NOT_PROSE}][1][not(self::section)] | .//figure")
    ]
    inner = section.xpath("section[1]")
    return "\n".join(filter(None, blocks)) or (_prose(inner[0]) if inner else "")


def _without(text: str, caption: str) -> str:
    """Drop any sentence that repeats the caption, which would otherwise vouch for itself."""
    own = words(caption)
    phrase = f" {' '.join(own)} "
    if len(own) < _TELLING_WORDS or phrase not in f" {' '.join(words(text))} ":
        return text
    parts = [f" {' '.join(words(part))} " for part in sentences(caption)]
    telling = [part for part in parts if len(part.split()) >= _TELLING_WORDS] or [phrase]
    return " ".join(
        sentence
        for sentence in sentences(text)
        if not any(part in f" {' '.join(words(sentence))} " for part in telling)
    )
