"""Wikitext as the text that a reader sees."""

import re
from collections import Counter
from functools import cache

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Node, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from witcap.errors import WitcapError
from witcap.text import scripts
from witcap.text.words import one_line
from witcap.wiki.dialect import Dialect, namespace_of
from witcap.wiki.read import templates

MAX_NESTING = 30  # of links, templates and tables
LITERAL_TAGS = "nowiki|math|chem|pre"
NOT_PROSE_TAGS = "ref|references|timeline|score|graph|mapframe|templatedata|syntaxhighlight"


def element(names: str) -> re.Pattern[str]:
    """A tag that never closes is given up at the next of its name, not at the page's end."""
    return re.compile(rf"<({names})\b[^<>]*(?<!/)>((?:(?!<\1\b).)*?)</\1\s*>", re.S | re.I)


_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_LITERAL, _NOT_PROSE = element(LITERAL_TAGS), element(NOT_PROSE_TAGS)
GALLERY, _SCRIPT = element("gallery|imagemap"), element("sup|sub")
_TAG = re.compile(r"</?([a-z]+[1-6]?)(?:[\s/][^<>]*)?>|<", re.I)
_BLOCK_TAGS = {"br", "hr", "div", "p", "li", "dd", "dt", "td", "th", "center", "blockquote"}
_BRACKET = re.compile(r"(\{\{|\[\[|^\{\||<table)|\}\}|\]\]|^\|\}|</table", re.M | re.I)
_UNCLOSED_LINK = re.compile(r"(?<!\[)\[(?!\[)(?=[^\[\]\n]*+(?:\[(?!\[)|$))", re.M)
_NOT_SHOWN = re.compile(r"'{2,}|__[A-Z]+__")


def parse(wikitext: str) -> Wikicode:
    """Tags are settled first, as unclosed ones slow the parser."""

    def script(found: re.Match[str]) -> str:
        text = found[2].replace("&minus;", "−").strip("' ")
        return scripts.raised(text) if found[1].lower() == "sup" else scripts.lowered(text)

    def tag(found: re.Match[str]) -> str:
        name = (found[1] or "").lower()
        return found[0] if name == "table" else " " * (name in _BLOCK_TAGS) if name else "&lt;"

    text = _LITERAL.sub(lambda found: _inert(found[2]), _COMMENT.sub("", wikitext))
    text = _SCRIPT.sub(script, GALLERY.sub(" ", _NOT_PROSE.sub("", text)))
    text = _UNCLOSED_LINK.sub("&#91;", _TAG.sub(tag, text))
    depth = 0
    for bracket in _BRACKET.finditer(text):
        check_depth(depth := max(0, depth + (1 if bracket[1] else -1)))
    # An unclosed pair of apostrophes would otherwise swallow the markup after it.
    return mwparserfromhell.parse(text, skip_style_tags=True)


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise WitcapError(f"over {MAX_NESTING} links, templates or tables are open at once")


class Renderer:
    def __init__(self, dialect: Dialect) -> None:
        self._hidden = dialect.files | dialect.categories
        self.unknown: Counter[str] = Counter()  # the templates that it has had to leave out

    def shown(self, wikitext: str) -> str:
        return self.text(*parse(wikitext).nodes)

    def text(self, *nodes: Node) -> str:
        return one_line("".join(map(self._shown, nodes)))

    def _shown(self, node: Node) -> str:
        if isinstance(node, Text):
            return _NOT_SHOWN.sub("", node.value)
        if isinstance(node, HTMLEntity):
            return " " if "\ud800" <= (letter := node.normalize()) <= "\udfff" else letter
        if isinstance(node, Wikilink):
            if namespace_of(str(node.title)) in self._hidden:
                return " "
            return self.text(*(node.text or node.title).nodes).removeprefix(":" * (not node.text))
        if isinstance(node, ExternalLink):
            return (
                self.text(*node.title.nodes) if node.title else "" if node.brackets else str(node)
            )
        if isinstance(node, Template):
            return self._template(node)
        return " " if isinstance(node, Tag) else ""  # a table, a list's mark or a rule

    def _template(self, template: Template) -> str:
        given = {parameter.name.strip(): parameter.value for parameter in template.params}

        @cache
        def value(name: str | int) -> str:
            return self.text(*given[str(name)].nodes) if str(name) in given else ""

        name = one_line(str(template.name).replace("_", " "))
        if (shown := templates.shown(name, value)) is None:
            self.unknown[name.lower()] += 1
        return shown or ""


def _inert(text: str) -> str:
    return re.sub(r"[|\[\]{}<>'=_]", lambda mark: f"&#{ord(mark[0])};", text)
