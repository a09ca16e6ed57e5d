"""Image links in wikitext."""

import re

from witcap.text.words import one_line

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
    is_an_option = IMAGE_OPTION.fullmatch(one_line(text))
    return f"<nowiki>{_literal(text)}</nowiki>" if is_an_option else _literal(text)


def image_link(file_name: str, caption: str, alt: str = "") -> str:
    # MediaWiki allows none of these characters in a title, and uploads turn them into hyphens.
    name = re.sub(r"[#<>\[\]|{}\n]", "-", file_name).replace("_", " ")
    parts = [f"File:{name}", "thumb", alt.strip() and f"alt={_literal(alt)}", escape(caption)]
    return f"[[{'|'.join(filter(None, parts))}]]"


def _literal(text: str) -> str:
    return _MARKUP.sub(lambda found: "".join(f"&#{ord(c)};" for c in found[0]), one_line(text))
