"""Vaguer words for two things that a small chat model gets wrong, and is sure of."""

import re

from witcap.frozen.encoder import Backbone
from witcap.frozen.features import image_features, text_features
from witcap.images.file import ImageFile

_COUNT = re.compile(r"\b(?:four|five|six|seven|eight|nine|ten|eleven|twelve)(?= (?!stor|point))")
_PERSON = re.compile(r"\b(?:wo)?man\b")


def hedged(text: str, image: ImageFile, backbone: Backbone | None) -> str:
    """It can't count past three. Its one man or woman is a person if the backbone disagrees."""
    text = _COUNT.sub("several", text)
    if backbone and len(people := _PERSON.findall(text)) == 1:
        scores = (
            text_features(backbone, ["a man", "a woman"]) @ image_features(backbone, [image])[0]
        )
        if people[0] != ("man", "woman")[scores.argmax()]:
            return re.sub(r"\b(?:his|her)\b(?= \w)", "their", _PERSON.sub("person", text))
    return text
