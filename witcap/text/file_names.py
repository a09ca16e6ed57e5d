"""What a file name says by itself."""

import re

from witcap.text.words import has_word

_EXTENSIONS = re.compile(r"(\.(jpe?g|png|gif|svg|tiff?|webp|bmp|pdf|djvu|og[gv]|webm|xcf))+$", re.I)
_DEBRIS = re.compile(
    r"""(?ix) (?<![^\W_]) (?:
      [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | (?=[a-f]*\d)[0-9a-f]{12,}     # hashes
    | (?:img|imgp|dsc[fn]?|dcp|pict|cimg|pxl|mvimg|gopr|dji|sam|mg|hpim)[\s-]?e?\d{3,}(?:[\s-]\d+)*
    | p[\da-c]\d{6}                                                            # camera names
    | (?:screen\s?shot|whatsapp\simage|photo)\s\d{4}-\d\d-\d\d(?:\sat)?[\s\d.-]*(?:[ap]m)?
    | ^(?:image|img|photo|picture|pic|untitled|download|file|upload|scan)[\s\d()-]*$
    | \d+\s?px | \d{3,}x\d{3,} | \d{5,}(?:\s[0-9a-f]{10}\s[a-z])? # sizes and ids
    | (?<![\d.,-])0\d+                                                         # counters
    | cropped|crop(?=\W*$)|edit(?:ed)?\d?|retouched|resized|thumb(?:nail)?
    | (?:hi|lo|high|low)[\s-]?res
    | geograph\.org\.uk|panoramio|flickr|wikipedia|wiki|google\sart\sproject|jpe?g|png|svg
    ) (?![^\W_])"""
)
_JOINT = re.compile(
    r"(?<=[a-z])(?<!Mc)(?<!Mac)(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
    r"|(?<=[a-z]{2})(?=\d)|(?<=\d)(?=[A-Za-z][a-z]{2})|(?<=[^\W\d]{2})\.(?=[^\W\d]{2})"
)


def file_stem(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name).replace("_", " ")


def file_phrase(file_name: str) -> str:
    """What a file name says, without camera names, sizes and counters. Often nothing."""
    phrase = _DEBRIS.sub(" ", _JOINT.sub(" ", _DEBRIS.sub(" ", file_stem(file_name))))
    phrase = re.sub(r"\([\W\d]{0,2}\)|\(\W*\)", " ", phrase)
    phrase = re.sub(r"(?:\s+[-,.]+)+\s", " - ", " ".join(phrase.split())).strip(" -,.+")
    return phrase if has_word(phrase) else ""
