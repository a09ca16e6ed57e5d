"""An article's wikitext: every captioned image, with its section."""

import hashlib
import re
from collections.abc import Iterator
from urllib.parse import quote

import mwparserfromhell
from mwparserfromhell.nodes import Template, Wikilink
from mwparserfromhell.wikicode import Wikicode

from witcap.figure import Context, Figure, ImageRef
from witcap.text.words import one_line
from witcap.wiki.addresses import article_url
from witcap.wiki.wikitext import IMAGE_OPTION

# Removed before parsing: footnotes are most of an article's markup, and none of its prose.
_NOT_PROSE = re.compile(r"<!--.*?-->|<ref\b[^<>]*/>|<ref\b[^<>]*>.*?</ref\s*>", re.S | re.I)
_GALLERY = re.compile(r"<gallery\b[^>]*>(.*?)</gallery\s*>", re.S | re.I)
_EMPHASIS = re.compile(r"'{2,}")
_IMAGE_PARAMETER = re.compile(r"image(\d*)")


def figures_in(title: str, wikitext: str, language: str, prefixes: set[str]) -> Iterator[Figure]:
    def is_image(link: Wikilink) -> bool:
        prefix, colon, _ = link.title.partition(":")
        return bool(colon) and prefix.strip().casefold() in prefixes

    def gallery_links(gallery: re.Match[str]) -> str:
        lines = (line.strip() for line in gallery[1].splitlines() if "|" in line)
        return "".join(
            f"[[{line}]]" if ":" in line.partition("|")[0] else f"[[File:{line}]]" for line in lines
        )

    wikitext = _GALLERY.sub(gallery_links, _NOT_PROSE.sub("", wikitext))
    # An unclosed pair of apostrophes would otherwise swallow the markup after it.
    article = mwparserfromhell.parse(wikitext, skip_style_tags=True)
    description = None
    for section in article.get_sections(flat=True, include_lead=True):
        links = [link for link in section.ifilter_wikilinks() if is_image(link)]
        images = [(link.title.partition(":")[2], _link_caption(link)) for link in links]
        for template in section.ifilter_templates(recursive=False):
            images += _template_images(template)
        if not images and description is not None:
            continue
        headings = section.filter_headings(recursive=False)
        hidden = {id(node) for node in (*links, *headings)}
        prose = _plain(Wikicode([node for node in section.nodes if id(node) not in hidden]))
        description = prose if description is None else description
        heading = _plain(headings[0].title) if headings else ""
        for name, caption in images:
            name = name.strip().replace(" ", "_")
            if name and re.search(r"\w", caption):
                context = Context(title, heading, description, prose, name)
                page_url = article_url(title, language)
                yield Figure(_commons_image(name), caption, context, page_url, language)


def _link_caption(link: Wikilink) -> str:
    """The last part that isn't an option, as MediaWiki reads it."""
    parts = [""]
    for node in link.text.nodes if link.text else []:
        first, *rest = (
            str(node).split("|") if isinstance(node, mwparserfromhell.nodes.Text) else [str(node)]
        )
        parts[-1] += first
        parts += rest
    captions = [part for part in parts if not IMAGE_OPTION.fullmatch(part.strip())]
    return _plain(mwparserfromhell.parse(captions[-1], skip_style_tags=True)) if captions else ""


def _template_images(template: Template) -> Iterator[tuple[str, str]]:
    """Infoboxes and `multiple image` pair `image2=` with `caption2=`."""
    values = {parameter.name.strip(): parameter.value for parameter in template.params}
    for name, value in values.items():
        found = _IMAGE_PARAMETER.fullmatch(name)
        if found and not re.search(r"[\[{]", str(value)):
            caption = values.get(f"caption{found[1]}") or values.get(f"image_caption{found[1]}")
            yield str(value).rpartition(":")[2], _plain(caption) if caption else ""


def _plain(markup: Wikicode) -> str:
    for tag in markup.filter_tags(recursive=False):
        if tag.tag in ("br", "table"):
            markup.replace(tag, " ")
    for template in markup.filter_templates(recursive=False):
        if shown := _template_text(template):
            markup.replace(template, shown)
    return one_line(_EMPHASIS.sub("", markup.strip_code()))


def _template_text(template: Template) -> str:
    """What the commonest inline templates show. The rest can't be expanded from a dump."""
    name = template.name.strip().lower()
    values = [str(parameter.value) for parameter in template.params if not parameter.showkey]
    if name in ("convert", "cvt"):
        is_range = len(values) > 3 and values[1].strip() in ("-", "–", "to", "and", "by", "x")
        return " ".join(values[: 4 if is_range else 2])
    if name in ("circa", "c."):
        return " ".join(["c.", *values[:1]])
    if name in ("lang", "transl", "nowrap", "small", "center", "math", "mvar"):
        return "".join(values[-1:])
    return {"ndash": "–", "snd": " – ", "mdash": "—", "nbsp": " "}.get(name, "")


def _commons_image(name: str) -> ImageRef:
    """A dump doesn't say which wiki holds a file. Most are on Commons."""
    name = name[0].upper() + name[1:]
    digest = hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
    url = f"https://upload.wikimedia.org/wikipedia/commons/{digest[0]}/{digest[:2]}/{quote(name)}"
    return ImageRef(url, url)
