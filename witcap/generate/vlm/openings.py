"""How the description of a map, chart or emblem opens: with its kind, and what it is of."""

import re

from witcap.figure import Context
from witcap.frozen.encoder import Backbone
from witcap.frozen.features import image_features, text_features
from witcap.images.file import ImageFile
from witcap.text.clauses import without_asides
from witcap.text.file_wording import file_wording
from witcap.text.record import record_sentences

PLAIN = "A"
# By what the backbone is shown. `with` leads to what is visible, where `of` would lead to a guess.
_OPENINGS = {
    "a map with one region highlighted": "A map with one region highlighted in",
    "a map with regions in different colors": "A map with regions in",
    "a world map": "A world map with",
    "a globe": "A globe with",
    "a relief map": "A relief map with",
    "a street map": "A street map with",
    "an old map": "An old map with",
    "a bar chart": "A bar chart",
    "a line graph": "A line graph",
    "a pie chart": "A pie chart",
    "a flag": "A flag with",
    "a coat of arms": "A coat of arms with",
    "a logo": "A logo with",
}
_OTHERS = """a photograph, a painting, a drawing, a diagram, a stamp, a coin, a poster, a planet,
    a screenshot, a document, a satellite image, a building, a landscape, a group of people"""
# Over `a photograph`. Among 60 real figures, photographs with a flag in them led by up to 0.039.
_CLEAR_LEAD = 0.045
_UNNAMED = re.compile(r"An? (?:\w+ )?(map|flag|coat of arms|logo)(?= with )")
_WORD = r"[^\W\d_a-z][^\W\d_]+(?:['’-][^\W\d_]+)*"
_NAME = rf"(?:the )?{_WORD}(?: (?:(?:of|and|the|de) )*{_WORD})*"
_ONE_REGION = "A map with one region highlighted"
# Locator maps are named like `Gansu in China`, which only the title tells from `Floods in China`.
_LOCATION = re.compile(
    rf"(?P<said>(?:Location|Locator map) of )?(?P<part>{_NAME}) (?:with)?in "
    rf"(?P<whole>{_NAME})(?=$|[,.]| \()"
)


def opening_for(image: ImageFile, backbone: Backbone | None) -> str:
    """The backbone tells these kinds apart better than a small chat model does."""
    if not backbone:
        return PLAIN
    kinds = [*_OPENINGS, *re.split(r",\s+", _OTHERS)]
    scores = text_features(backbone, kinds) @ image_features(backbone, [image])[0]
    is_clear = scores.max() - scores[len(_OPENINGS)] > _CLEAR_LEAD
    return _OPENINGS.get(kinds[scores.argmax()], PLAIN) if is_clear else PLAIN


def with_subject(text: str, context: Context) -> str:
    """`A flag of Kenya with…`, if the file's record opens by saying whose flag it is."""
    if not (unnamed := _UNNAMED.match(text)):
        return text
    pattern = rf"(?i:(?:[a-z]+ ){{0,3}}?{unnamed[1]}) of ({_NAME})(?=$|[,.]| \(| (?:with|showing) )"
    for said in (*record_sentences(context)[:1], file_wording(context)):
        places = _LOCATION.match(said) if text.startswith(_ONE_REGION) else None
        if places and (places["said"] or places["part"] == without_asides(context.page_title)):
            rest = text.removeprefix(_ONE_REGION)
            return f"A map of {places['whole']} with {places['part']} highlighted{rest}"
        if subject := re.match(pattern, said):
            return f"{unnamed[0]} of {subject[1]}{text[unnamed.end() :]}"
    return text
