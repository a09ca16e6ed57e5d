"""XMP: reading a packet's record, finding an image's sidecar, and giving one a caption."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lxml import etree

from witcap.errors import WitcapError
from witcap.figure import Context
from witcap.text.language import plain_code
from witcap.text.language_labels import labelled

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "witcap": "urn:witcap:xmp:1/",
}
_DC, _, _RDF, _OWN = (f"{{{address}}}" for address in _NAMESPACES.values())
_LANGUAGE, _DEFAULT = "{http://www.w3.org/XML/1998/namespace}lang", "x-default"
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}"/></x:xmpmeta>
<?xpacket end="w"?>""".encode()


def sidecar_of(image: Path) -> Path | None:
    """darktable's `mill.jpg.xmp`, or else Adobe's `mill.xmp`."""
    names = (f"{name}.{suffix}" for name in (image.name, image.stem) for suffix in ("xmp", "XMP"))
    paths = (image.parent / name for name in names)
    return next(filter(os.path.isfile, paths), None)


def record_in(packet: bytes) -> Context:
    root = _parsed(packet)

    def text(name: str) -> str:
        """A property is an attribute, an element, or an element that holds a list."""
        found = root.xpath(f"//@{name} | //{name}//text()", namespaces=_NAMESPACES)
        return ", ".join(part.strip() for part in found if part.strip())

    def in_each_language(name: str) -> str:
        items = root.xpath(f"//{name}//rdf:li[text()]", namespaces=_NAMESPACES)
        texts = {plain_code(item.get(_LANGUAGE, "")): item.text.strip() for item in items}
        # `x-default` repeats one of the others, if there are any.
        own = {
            code: t for code, t in texts.items() if code != "x" or [*texts.values()].count(t) == 1
        }
        return labelled(own) or text(name)

    return Context(
        file_description=in_each_language("dc:description") or text("photoshop:Headline"),
        file_date=text("photoshop:DateCreated"),
        file_creator=text("dc:creator"),
    )


def with_captions(packet: bytes, captions: Mapping[str, str]) -> tuple[bytes, bool]:
    """`captions`, by language, become `dc:description`, and the first is its default.

    The texts that they displace move to `witcap:EarlierDescription`. It says whether any did.
    """
    rdf = _parsed(packet if packet.strip() else _EMPTY)
    texts, holder = _take_description(rdf)
    new = {_DEFAULT: next(iter(captions.values())), **captions}
    now = new | {code: text for code, text in texts.items() if code.lower() not in new}
    displaced = [text for text in dict.fromkeys(texts.values()) if text not in now.values()]
    if holder is None:
        about = rdf.xpath("string(rdf:Description/@rdf:about)", namespaces=_NAMESPACES)
        holder = etree.SubElement(rdf, f"{_RDF}Description", {f"{_RDF}about": about})
    items = _list(holder, "dc", "description", "Alt")
    for code, text in now.items():
        try:
            etree.SubElement(items, f"{_RDF}li", {_LANGUAGE: code}).text = text
        except ValueError as error:
            raise WitcapError(
                "XMP can't hold a control character; type the caption again"
            ) from error
    for text in displaced:
        earlier = rdf.find(f"*/{_OWN}EarlierDescription/{_RDF}Seq")
        earlier = (
            _list(holder, "witcap", "EarlierDescription", "Seq") if earlier is None else earlier
        )
        etree.SubElement(earlier, f"{_RDF}li").text = text
    return etree.tostring(rdf.getroottree(), encoding="utf-8") + b"\n", bool(displaced)


def _parsed(packet: bytes) -> Any:
    """Its `rdf:RDF` element."""
    try:
        tree = etree.parse(io.BytesIO(packet), etree.XMLParser(resolve_entities=False))
        return next(tree.iter(f"{_RDF}RDF"))
    except (etree.XMLSyntaxError, StopIteration) as error:
        raise WitcapError("it is damaged, or isn't XMP; mend or remove it") from error


def _take_description(rdf: Any) -> tuple[dict[str, str], Any]:
    """Remove it, and give its texts by language and the element that held it."""
    texts: dict[str, str] = {}
    holder, name = None, f"{_DC}description"
    for own in rdf.iterchildren(f"{_RDF}Description"):
        found = [(_DEFAULT, own.attrib.pop(name))] if name in own.attrib else []
        for element in own.findall(name):
            items = element.findall(f"*/{_RDF}li") or [element]
            found += [(item.get(_LANGUAGE, _DEFAULT), item.text or "") for item in items]
            own.remove(element)
        holder = own if found else holder
        for code, text in (pair for pair in found if pair[1].strip()):
            texts[code] = f"{texts[code]}\n{text}" if code in texts else text
    return texts, holder


def _list(holder: Any, prefix: str, name: str, kind: str) -> Any:
    address = _NAMESPACES[prefix]
    element = etree.SubElement(holder, f"{{{address}}}{name}", nsmap={prefix: address})
    return etree.SubElement(element, f"{_RDF}{kind}")
