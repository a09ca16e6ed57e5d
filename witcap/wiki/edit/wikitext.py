"""Text as wikitext that shows it as it stands."""

import re

from witcap.text.words import one_line
from witcap.wiki.addresses import wiki_name
from witcap.wiki.dialect import Dialect

_MARKUP = re.compile(r"&(?=#?\w+;)|[|\[\]{}<>]|'{2,}|~{3,}|_{2,}|!{2,}|(?<=\w):(?=//)")


def escape(text: str, dialect: Dialect | None = None) -> str:
    """As a caption, which must not pass for one of the image's options."""
    written = value(text)
    is_like_an_option = (dialect or Dialect.of("en")).may_be_option(written)
    return f"<nowiki>{written}</nowiki>" if is_like_an_option else written


def value(text: str) -> str:
    """As the whole of a parameter, which a template may put at the start of a line."""
    written = literal(one_line(text))
    return entities(written[0]) + written[1:] if opens_a_block(written) else written


def literal(text: str) -> str:
    return _MARKUP.sub(lambda found: entities(found[0]), text)


def opens_a_block(wikitext: str) -> bool:
    return wikitext.startswith(("*", "#", ":", ";", "=", "----"))


def entities(text: str) -> str:
    return "".join(f"&#{ord(letter)};" for letter in text)


def image_link(file_name: str, caption: str, alt: str = "") -> str:
    # MediaWiki allows none of these characters in a title, and uploads turn them into hyphens.
    name = re.sub(r"[#<>\[\]|{}\n]", "-", wiki_name(file_name) or file_name).replace("_", " ")
    alt = value(alt)
    parts = [f"File:{name}", "thumb", alt and f"alt={alt}", escape(caption)]
    return f"[[{'|'.join(filter(None, parts))}]]"
