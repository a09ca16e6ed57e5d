"""A file's description, date or author as it is written for Commons, such as `{{en|1=A weir}}`."""

from collections import defaultdict

from mwparserfromhell.nodes import Node, Template

from witcap.errors import WitcapError
from witcap.text.language import is_language_code, plain_code
from witcap.text.language_labels import labelled
from witcap.wiki import plain
from witcap.wiki.dialect import Dialect


def record_text(written: str) -> str:
    """As its file page would show it. Text with no markup, or too deep for it, stays as it is."""
    if "{{" not in written and "[[" not in written:
        return written
    dialect = Dialect.of("en")
    try:
        nodes = plain.parse(written, dialect).nodes
    except WitcapError:
        return written
    parts: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        code = str(node.name).strip().lower() if isinstance(node, Template) else ""
        if isinstance(node, Template) and is_language_code(code) and node.has(1):
            parts[plain_code(code)] += node.get(1).value.nodes
        else:
            parts[""].append(node)
    texts = {code: plain.Renderer(dialect).text(*own) for code, own in parts.items()}
    return labelled({code: text for code, text in texts.items() if text})
