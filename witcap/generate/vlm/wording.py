"""From a chat model's answer to the phrases that could stand under, or for, a picture."""

import re

from witcap.generate.vlm.chat import Answer
from witcap.generate.wording import is_whole, polished
from witcap.text.clauses import beginnings, without_full_stop
from witcap.text.sentences import sentences
from witcap.text.words import mended, one_line

_LONGEST = 300  # characters
_PRONOUNS = (" it", " them", " him")  # which may end a phrase
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LABEL = re.compile(
    r"(?i)^(?:[-*•#>]+ |\d{1,2}[.)] )?(?:(?:caption|alt[ -]?text|alt|answer|option) ?\d*: )?"
)
_QUOTED = re.compile(r"[\"“„«'`]([^\"“”«»]*)[\"”“»'`]\.?")
_TALK = re.compile(
    r"""(?ix) :$ | ^(?:sure|certainly|okay|sorry|unfortunately|as\ an\ ai|note:|let\ me)\b
    | ^i(?:['’]m|\ am|\ can|\ cannot|\ do|\ don['’]t|\ hope|\ apologi[sz]e)\b"""
)
_PICTURE = r"(?:image|picture|photo(?:graph)?)"
_OPENING = re.compile(
    rf"""(?ix) ^(?: in\ (?:this|the)\ {_PICTURE},?\ (?:(?:we|i)\ can\ see\ |there\ (?:is|are)\ )?
    | (?:this|the)\ {_PICTURE}\ (?:shows|depicts|features|captures|displays|is\ of|is)\ (?=\w)
    | (?:this\ is\ )? (?:an?\ )?{_PICTURE}\ of\ (?=\w) | (?:this|there)\ (?:is|are)\ (?=\w) )"""
)
_MEDIUM_SHOWS = re.compile(
    r"\b(photo(?:graph)?|image|picture|painting) (?:shows|depicts|depicting) "
)
_COPULA = re.compile(
    r"""(?x) ^((?:(?!\b(?:that|which|who|where|while|one|some|most|and\ an?)\b)[^,])+?)
    \ (?:is|are) (?:\ (?:shown|seen|displayed|presented|depicted|pictured))?
    (?=$|\ (?:[a-z]+(?:ing|ed)|on|in|at|next|near|by|beside|from|against|with|made)\b)"""
)
# What follows one of these can be left out. A comma or `and` alone may stand between adjectives.
_ADDITION = re.compile(
    r"""(?x) [;:]\s | \s?—
    | ,\ (?:and\ )?(?=(?:an?|the|some|one|each|s?he|it|they|there|with|while|which|likely
        |possibly|probably|perhaps|[a-z]{3,}ing|[a-z]{3,}ed\ (?:by|in|with))\ )
    | \ and\ (?=(?:an?|the|is|are|has|s?he|it|they|there|[a-z]{3,}ing)\ )
    | \ (?=(?:while|that|which|featuring|representing|indicating|surrounded\ by|called|named
        |titled|labell?ed|captioned)\ )
    | (?<!ed)(?<!ing)(?<!along)\ (?=with\ )"""
)
_PLACE = re.compile(r"(?<!ed)(?<!\bis)(?<!\bare)\ (?=(?:on|in|at|next to|near) (?:an?|the|front) )")
_DETAIL = re.compile(
    r"""(?x) (?<!ed)(?<!ing)(?<!,)(?<!\ is)(?<!that)(?<!and)
    \ (?=(?:on|in|at|next\ to|near|under|against|behind|beside|with|is
        |[a-z]{3,}ing(?<!building)(?<!painting)(?<!drawing)\ (?:on|in|at|from|an?|the))\ )"""
)
_VISIBLE = re.compile(
    r" (?:(?:is|are) (?:shown|visible)\b(?= in|,|$)|(?:in|of) th(?:e|is) (?:image|photo)$)"
)
# A guess, a second sentence run on to the first, or a clause that the cut took the rest of.
_LEFT_OPEN = re.compile(
    r"""(?x) \b(?:likely|possibly|probably|perhaps|appears?|seems?|suggesting)\b
    | (?:,|\ and)\ (?:s?he|it|they|there|one(?:\ of\ \w+(?:\ \w+)?)?)\ (?:is|are|has)\b
    | ,\ \w+$ | \b(?:title|words?|others|showing|representing|featuring)$"""
)


def cleaned(answer: Answer) -> Answer:
    """Less its label, its quotation marks and any talk. An empty text means nothing was left."""
    line = _LABEL.sub("", one_line(mended(answer.text[: 10 * _LONGEST])).replace("**", ""))
    line = quoted[1] if (quoted := _QUOTED.fullmatch(line)) else line
    first, *rest = sentences(line) or [""]
    if len(first) > _LONGEST or _TALK.search(first) or _CONTROL.search(first):
        return Answer("")
    first = _OPENING.sub("", without_full_stop(first))
    return Answer(_MEDIUM_SHOWS.sub(r"\1 of ", first), answer.is_finished or bool(rest))


def phrases(answer: Answer) -> list[str]:
    """Of a cleaned English answer: the whole and each beginning that can stand alone."""
    text = _COPULA.sub(r"\1", _VISIBLE.sub("", answer.text))
    cuts = beginnings(text, _ADDITION)
    if not answer.is_finished:
        cuts = [cut for cut in cuts if cut != without_full_stop(text)]
        cuts = cuts or beginnings(text, _PLACE)[:-1]
    whole = (cut for cut in cuts if is_whole(cut, is_sentence=cut.endswith(_PRONOUNS)))
    return [_closed(cut) for cut in whole if not _LEFT_OPEN.search(cut)]


def shorter(phrase: str) -> list[str]:
    """It and its beginnings, up to each word of place and each verb."""
    cuts = beginnings(phrase, _DETAIL)
    return [cut for cut in cuts if cut == phrase or (is_whole(cut) and not _LEFT_OPEN.search(cut))]


def as_alt(phrase: str) -> str:
    """Seven in ten of editors' alt texts open with no article, and as many have no full stop."""
    return polished(re.sub(r"^(?:An?|The) (?!(?:few|lot|number|couple|bunch) )", "", phrase))


def _closed(text: str) -> str:
    """A list that was cut short gets its `and`."""
    return re.sub(r"( with an? .*), (an? (?:(?! and )[^,])+)$", r"\1 and \2", text)
