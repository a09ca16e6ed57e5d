"""An article's wikitext: every image, with its caption and its section."""

import hashlib
import html
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

from mwparserfromhell.nodes import Heading, Node, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from witcap.figure import Context, Figure, ImageRef
from witcap.text.words import one_line
from witcap.wiki import plain
from witcap.wiki.addresses import article_url
from witcap.wiki.dialect import Dialect, namespace_of
from witcap.wiki.prose import Prose

_FILE_NAME = re.compile(r"[^\[\]{}|\n/]+\.(?:jpe?g|png|gif|svg|tiff?|webp|xcf|pdf|djvu|webm)", re.I)
# An infobox's main image, and the names that its caption has, in the largest Wikipedias.
_MAIN_IMAGES = {"image", "image_skyline", "image_name", "image_file", "img", "photo", "cover"}
_MAIN_IMAGES |= {"bild", "bildname", "imagen", "imagem", "immagine", "afbeelding", "изображение"}
_MAIN_CAPTIONS = (
    *("caption", "image_caption", "img_capt", "bildbeschreibung", "bildunterschrift", "légende"),
    *("pie_de_imagen", "legenda", "didascalia", "onderschrift", "bijschrift", "подпись"),
)


class Reader:
    """For the pages of one wiki."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.captions = plain.Renderer(dialect)
        self._prose = plain.Renderer(dialect)

    def figures(self, title: str, wikitext: str) -> Iterator[Figure]:
        """Those with no caption too."""
        sections: list[list[Node]] = [[]]
        for node in plain.parse(wikitext, self.dialect).nodes:
            if isinstance(node, Heading):
                sections.append([])
            sections[-1].append(node)
        language, lead = self.dialect.language, Prose(self._prose.text(*sections[0]))
        for number, nodes in enumerate(sections):
            if not (images := [(name, text) for name, text in self._images(nodes) if name]):
                continue
            heading = self._prose.text(*nodes[0].title.nodes) if number else ""
            prose = Prose(self._prose.text(*nodes)) if number else lead
            for name, text in images:
                caption = text if re.search(r"\w", text) else ""
                around = lead.without(caption), prose.without(caption)
                context, url = Context(title, heading, *around, name), article_url(title, language)
                yield Figure(_commons_image(name), caption, context, url, language)

    def _images(self, nodes: Sequence[Node]) -> Iterator[tuple[str, str]]:
        captions: dict[int, str] = {}  # for the links that are a template's images
        for node in Wikicode(list(nodes)).ifilter(forcetype=(Wikilink, Template)):
            if self._is_image(node):
                yield self._file_name(node.title), captions.get(id(node)) or self._caption(node)
            elif isinstance(node, Template):
                values = {_key(parameter.name): parameter.value for parameter in node.params}
                for name, value in values.items():
                    links = [link for link in value.nodes if self._is_image(link)]
                    file = str(value).partition("{{!}}")[0].strip()
                    if len(links) == 1:
                        captions[id(links[0])] = self._beside(name, values, _key(node.name))
                    elif _FILE_NAME.fullmatch(file):
                        yield self._file_name(file), self._beside(name, values, _key(node.name))

    def _is_image(self, node: Node) -> bool:
        return isinstance(node, Wikilink) and namespace_of(str(node.title)) in self.dialect.files

    def _file_name(self, written: object) -> str:
        name = unquote(html.unescape(str(written))).replace("\u200e", "")
        name = name.partition(":")[2] if namespace_of(name) in self.dialect.files else name
        return "_".join(name.replace("_", " ").split())

    def _caption(self, link: Wikilink) -> str:
        """The last part that isn't an option, as MediaWiki reads it."""
        parts: list[list[Node]] = [[]]
        for node in link.text.nodes if link.text else []:
            first, *rest = map(Text, node.value.split("|")) if isinstance(node, Text) else [node]
            parts[-1].append(first)
            parts += [[text] for text in rest]
        own = [p for p in parts if not self.dialect.is_option("".join(map(str, p)).strip())]
        return self.captions.text(*own[-1]) if own else ""

    def _beside(self, image: str, values: Mapping[str, Wikicode], template: str) -> str:
        """The caption of a template's parameter `image`."""
        is_wide = image == "1" and template in ("wide_image", "tall_image")
        found = (
            values[name] for name in (["3"] if is_wide else _captions(image)) if name in values
        )
        return next(filter(None, (self.captions.text(*value.nodes) for value in found)), "")


def _captions(image: str) -> list[str]:
    """The names that its caption may have, such as `image2_caption` or `caption2` for `image2`."""
    stem = image.rstrip("0123456789")
    number, bare = image.removeprefix(stem), stem.removeprefix("image_").removesuffix("_name")
    stems = [f"{stem}_caption", f"{stem}caption", f"{bare}_caption", f"caption_{bare}"]
    stems += [stem.replace("image", "caption")] * ("image" in stem)
    stems += _MAIN_CAPTIONS * (stem in _MAIN_IMAGES)
    return [f"{image}_caption", *(name + number for name in stems)]


def _key(name: Wikicode) -> str:
    return one_line(str(name)).lower().replace(" ", "_")


def _commons_image(name: str) -> ImageRef:
    """A dump doesn't say which wiki holds a file. Most are on Commons."""
    name = name[0].upper() + name[1:]
    digest = hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
    url = f"https://upload.wikimedia.org/wikipedia/commons/{digest[0]}/{digest[:2]}/{quote(name)}"
    return ImageRef(url, url)
