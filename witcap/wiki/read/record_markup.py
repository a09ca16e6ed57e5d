"""A file's description, date or author as it is written for Commons, such as `{{en|1=A weir}}`."""

from collections import defaultdict

from mwparserfromhell.nodes import Node, Template

from witcap.errors import WitcapError
from witcap.figure import Context
from witcap.text.dates import without_templates
from witcap.text.language import is_language_code, plain_code
from witcap.text.language_labels import labelled
from witcap.wiki.dialect import Dialect, folded
from witcap.wiki.read import plain

_BOXES = ("information", "artwork", "photograph", "art photo", "map", "book")


def page_record(wikitext: str) -> Context:
    """What a file's page says in `{{Information}}` or its like, or else in plain words."""
    try:
        code = plain.parse(wikitext)
    except WitcapError:
        return Context()
    for template in code.ifilter_templates():
        if folded(str(template.name)) in _BOXES:
            given = {folded(str(p.name)): str(p.value).strip() for p in template.params}
            return Context(
                file_description=_first(given, "description", "title"),
                file_date=record_date(given.get("date", "")),
                file_creator=_first(given, "author", "artist", "photographer"),
            )
    sections = code.get_sections(flat=True, include_lead=True, include_headings=False)
    texts = (plain.Renderer(Dialect.of("en")).text(*section.nodes) for section in sections[:2])
    return Context(file_description=next(filter(None, texts), ""))


def _first(given: dict[str, str], *names: str) -> str:
    texts = (_shown(given.get(name, "")) for name in names)
    return next(filter(None, texts), "")


def record_text(written: str) -> str:
    """As its file page would show it. Text with no markup, or too deep for it, stays as it is."""
    if "{{" not in written and "[[" not in written:
        return written
    return _shown(written)


def record_date(written: str) -> str:
    """A template that isn't known stays, so that the checker can say that it isn't understood."""
    text = without_templates(written)
    return text if "{{" in text else _shown(text) if "<" in text else record_text(text)


def _shown(written: str) -> str:
    try:
        nodes = plain.parse(written).nodes
    except WitcapError:
        return written
    parts: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        code = str(node.name).strip().lower() if isinstance(node, Template) else ""
        if isinstance(node, Template) and is_language_code(code) and node.has(1):
            parts[plain_code(code)] += node.get(1).value.nodes
        else:
            parts[""].append(node)
    texts = {code: plain.Renderer(Dialect.of("en")).text(*own) for code, own in parts.items()}
    return labelled({code: text for code, text in texts.items() if text})
