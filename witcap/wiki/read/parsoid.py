"""An article's Parsoid HTML: its figures, gallery items and infobox images, with their sections."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from urllib.parse import unquote, urljoin

import lxml.html
from lxml import etree

from witcap.errors import WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.text import scripts
from witcap.text.words import one_line
from witcap.wiki.addresses import file_name, origin, page_title, page_url
from witcap.wiki.read.article import Article, Uses
from witcap.wiki.read.layouts import Element, Layouts, is_media, names_of, text_of
from witcap.wiki.read.prose import Prose

_NOT_PROSE = {"figure", "table", "gallery", "thumb", "navbox", "references", "hatnote"}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_ITEMS = {"ul": "li", "ol": "li", "dl": "*"}


class Redirect(WitcapError):
    def __init__(self, name: str, target: str) -> None:
        super().__init__(f"{name}: it redirects to {target}; give that article")
        self.target = target


def parse_article(html: str, name: str, url: str = "") -> Article:
    """`url` is where the page came from, if that is known; a saved page names its own."""
    root = _parsed(html, name)
    if target := root.xpath("string(//link[@rel='mw:PageProp/redirect']/@href)"):
        raise Redirect(name, unquote(re.split("[#?]", target)[0].removeprefix("./")))
    revision = re.search(r"/revision/([0-9]+)$", root.get("about", ""))
    _make_readable(root)
    title = one_line(root.findtext(".//title") or "").replace("_", " ")
    url = _own_url(url, root.xpath("string(//link[@rel='dc:isVersionOf']/@href)"))
    language = root.xpath("string((//body/@lang | /html/@lang)[last()])").lower()

    @cache
    def read(section: Element | None) -> tuple[str, Prose]:
        if section is None:
            return "", Prose("")
        return _heading(section), Prose(_prose(section))

    _, lead = read(root.find(".//section[@data-mw-section-id]"))
    layouts, uses, passed_over = Layouts(), Uses(), 0
    found: dict[bool, list[Figure]] = {True: [], False: []}
    for media in filter(is_media, root.iter("*")):
        if (placed := layouts.caption_of(media)) is None:
            passed_over += 1
            continue
        heading, prose = read(next(media.iterancestors("section"), None))
        (image, file), caption = _image_of(media, url), placed.caption
        context = Context(title, heading, lead.without(caption), prose.without(caption), file)
        alt_text = one_line(media.xpath("string(.//img/@alt)"))
        figure = Figure(image, caption, context, url, language, alt_text=alt_text)
        found[placed.is_standard].append(uses.counted(figure))
    number = revision[1] if revision else ""
    return Article(title, url, language, lead.text, found[True], found[False], passed_over, number)


def _own_url(fetched: str, stated: str) -> str:
    """A redirect or a revision's link leads to another title, on the wiki that was asked."""
    if not fetched:
        return _joined("https:", stated)
    with suppress(ValueError):
        if "/wiki/" in fetched and (title := page_title(stated)):
            return page_url(origin(fetched), title)
    return fetched


def _parsed(html: str, name: str) -> Element:
    # Without `huge_tree`, libxml2 stops at 256 levels and gives the page up to there.
    parser, root = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True), None
    with suppress(etree.ParserError):
        root = lxml.html.document_fromstring(html.encode(), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise WitcapError(f"{name}: its tags nest over 2,000 deep; look for ones that never close")
    if root is None or root.find(".//section[@data-mw-section-id]") is None:
        raise WitcapError(
            f"{name}: this isn't an article's Parsoid HTML; give the article's URL, or save "
            "/w/rest.php/v1/page/TITLE/html"
        )
    return root


def _make_readable(root: Element) -> None:
    """Leave in the tree the text that a reader sees, less the footnotes' marks."""
    for element in reversed([*root.iter("*")]):
        names = set(names_of(element))
        is_footnote = "sup" in names and names & {"mw-ref", "reference", "noprint"}
        if is_footnote or names & {"style", "script"} or _is_hidden(element):
            _replace(element, "")
        elif element.get("data-mw-variant") and element.tag != "meta":
            _replace(element, _variant(element))
        elif "mwe-math-element" in names:
            _replace(element, _formula(element))
        elif element.tag in ("sup", "sub") and element.find(".//img") is None:
            shown = scripts.raised if element.tag == "sup" else scripts.lowered
            _replace(element, shown(text_of(element)))
        elif element.tag in ("br", "li", "td", "p", "div"):
            element.tail = f" {_storable(element.tail or '')}"


def _is_hidden(element: Element) -> bool:
    """A formula's hidden copy is read for its TeX, and a folded box may hold figures."""
    style = element.get("style", "").replace(" ", "")
    return "display:none" in style and not element.xpath(".//img | .//math")


def _variant(element: Element) -> str:
    """The words of `-{…}-`, in the first script that it gives them in."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        rule = json.loads(element.get("data-mw-variant"))
        form = rule.get("disabled") or rule.get("filter") or rule.get("twoway") or rule["oneway"]
        markup = (form[0] if isinstance(form, list) else form)["t"]
        _make_readable(words := lxml.html.fragment_fromstring(markup, create_parent=True))
        return text_of(words)
    return ""


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = _storable(text)


def _storable(text: str) -> str:
    """lxml reads control characters, and refuses to write them."""
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def _formula(element: Element) -> str:
    """Its TeX, as the editor wrote it if the page says."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(element.get("data-mw", "{}"))["body"]["extsrc"])
    shown = element.xpath("string(.//@alttext | .//img/@alt)")
    return re.sub(r"(?s)^\{\\\w+style (.*)\}$", r"\1", shown)


def _image_of(media: Element, page_url: str) -> tuple[ImageRef, str]:
    # `link=` changes where the picture leads, so the name comes from `resource`.
    resource = media.xpath("string(.//@resource)")
    source = media.xpath("string(.//img/@src | .//video/@poster)")
    name = unquote(resource).partition(":")[2]
    address = _joined(page_url or "https:", source or resource).partition("?")[0]
    return ImageRef(address, address), name or file_name(address)


def _joined(base: str, address: str) -> str:
    """A malformed address stays as it is, to be reported when it is fetched."""
    with suppress(ValueError):
        return urljoin(base, address)
    return address


def _heading(section: Element) -> str:
    for child in section.iterchildren("div", *_HEADINGS):
        for heading in child.iterchildren(*_HEADINGS) if child.tag == "div" else [child]:
            return text_of(heading)
    return ""


def _prose(section: Element) -> str:
    """A section's own paragraphs and lists. One that has none borrows its first subsection's."""
    text = ""
    while section is not None and not text:
        blocks = (block for block in _blocks(section) if block.find(".//figure") is None)
        text, section = "\n".join(filter(None, map(text_of, blocks))), section.find("section")
    return text


def _blocks(parent: Element) -> Iterator[Element]:
    for child in parent.iterchildren("*"):
        if _NOT_PROSE.intersection(names_of(child)):
            continue
        if child.tag in ("p", "blockquote"):
            yield child
        elif child.tag in _ITEMS:
            yield from child.iterchildren(_ITEMS[child.tag])
        elif child.tag == "div" and parent.tag == "section":
            yield from _blocks(child)
