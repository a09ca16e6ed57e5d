"""Image links in wikitext."""

import re

# A part of an image link that matches this is taken as an option, never shown as the caption.
IMAGE_OPTION = re.compile(
    r"thumb(nail)?|frame(d|less)?|enframed|border|left|right|cent(er|re)|none|top|middle|bottom"
    r"|baseline|sub|sup(er)?|text-(top|bottom)|upright( ?[\d.]+)?|\d*(x\d+)?\s*px|page \d+"
    r"|(alt|link|class|lang|page|thumb|thumbnail|upright|thumbtime|start|end|lossy)\s*=.*",
    re.I | re.S,
)
_MARKUP = re.compile(r"[&|\[\]{}<>]|'{2,}|~{3,}|_{2,}|(?<=\w):(?=//)")


def escape(text: str) -> str:
    """Wikitext that shows `text` as it stands, as the caption of an image link."""
    text = " ".join(text.split())
    escaped = _MARKUP.sub(lambda found: "".join(f"&#{ord(c)};" for c in found[0]), text)
    return f"<nowiki>{escaped}</nowiki>" if IMAGE_OPTION.fullmatch(text) else escaped


def image_link(file_name: str, caption: str) -> str:
    # MediaWiki allows none of these characters in a title, and uploads turn them into hyphens.
    name = re.sub(r"[#<>\[\]|{}\n]", "-", file_name).replace("_", " ")
    return f"[[File:{name}|thumb|{escape(caption)}]]"
