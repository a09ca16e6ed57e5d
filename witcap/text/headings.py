"""A catalogue's titles, names, places and subjects, as a caption would write them."""

import re
from functools import cache

from witcap.text.common_words import GIVEN_NAMES
from witcap.text.lexicon import USUAL, usage
from witcap.text.words import fold, has_word, one_line, words

_PARTICLE = r"(?:v[ao]n|de[lnrs]?|d[aiou]s?|l[ae]|te[nr]?|zu|'t)"
_WORD = r"[^\W\d_a-z](?:[^\W\d_]|['’-])*+"
_LIFE = r"""(?: (?:(?:ca?\.|fl\.|active|approximately)\ ?)? \d{4}\??\ ?[-–]\ ?
      (?:(?:ca?\.|approximately)\ ?)? (?:\d{4}\??)? | (?:-|b\.\ ?|d\.\ ?|born\ |died\ )\d{4} )"""
_INVERTED = re.compile(
    rf"""(?x) (?P<family>(?:{_PARTICLE}\ )*{_WORD}(?:\ {_WORD})?),
    \ (?P<given>{_WORD}(?:(?:\.\ ?|\ ){_WORD}){{0,4}}(?:(?<!\w\w)\.)?(?:\ {_PARTICLE})*)
    (?:\ \({_WORD}(?:\ {_WORD})*\))? (?P<suffix>,\ [JS]r\.?)? (?P<life>,\ {_LIFE}|\ \({_LIFE}\))?
    (?:,\ (?P<role>[a-z ]+))? \.?"""
)
_GIVEN = GIVEN_NAMES | frozenset(
    """abraham albert alexander alfred alice andrew ann anna anne anton antonio arthur barbara
    benjamin carl carlos catherine charles cornelis daniel david dorothy duke edith edward eleanor
    elizabeth ella emil emma ernest ernst francesco francis francois franz frederick friedrich georg
    george georges giovanni giuseppe harriet harry heinrich helen hendrik henri herbert hermann
    jacob jacques james jan jane johann johannes jose josef joseph juan karl lars louis louise
    ludwig luis margaret maria marie martha martin otto paul peter philip pierre pieter richard
    robert rosa ruth samuel susan theodore thomas walter wilhelm willem william""".split()  # noqa: SIM905
)
_ROLE = re.compile(r"(.*?)( \([a-z][^()]*\))?")
_SEVERAL = re.compile(r"\s*(?:[;|\n]+|(?<=[a-z]\)), (?![\d-]))\s*")
_NO_TITLE = re.compile(
    r"""(?ix) \W* (?: untitled | no\ title | unknown | n/?a | ohne\ titel | sans\ titre | o\.\ ?t
    | zonder\ titel | sin\ t[íi]tulo | sem\ t[íi]tulo | senza\ titolo | utan\ titel ) \W*"""
)
# MARC's word for the kind of item, and its statement of who made it.
_AFTER_A_TITLE = re.compile(
    rf"""(?x) \ ?\[(?:graphic|picture|art\ original|electronic\ resource)\]
    | \ /\ (?:(?:\w+\ )?by\ .{{1,80}} | {_WORD}(?:\.?\ {_WORD}){{0,3}})\.$"""
)
_IDENTIFIER = re.compile(r"(?a)(?=.*(?:_\d|(?<!\d)0\d\d|\d{5}))[\w.-]+")
_STORAGE = re.compile(
    r"""(?ix) \d | ^/ | \\ | :// | \b(?: room | shelf | box | stacks? | drawer | cabinet | vault
    | store | storage | depot | magazin | folder | on\ (?:view|display|loan) | off.?site )\b"""
)
_GENERIC_MEDIUM = re.compile(r"(?i)(?:still ?)?image(?:/\w+)?|text|jpe?g|tiff?|png|pdf|digital")


def title(written: str) -> str:
    """Brackets around it only say that the cataloguer supplied it."""
    text = _AFTER_A_TITLE.sub("", one_line(written)).replace(" , ", ", ")
    text = re.sub(r"^\[([^\[\]]*)\](\.?)$", r"\1\2", text)
    if _NO_TITLE.fullmatch(text) or _IDENTIFIER.fullmatch(text) or not words(text):
        return ""
    return heading(text)


def creators(written: str) -> str:
    """`Gottlieb, William P., 1917-2006, photographer` is `William P. Gottlieb`."""
    names = []
    for part in filter(None, _SEVERAL.split(written.strip())):
        name, role = _ROLE.fullmatch(part).groups("")  # type: ignore[union-attr]
        found = _INVERTED.fullmatch(name.strip("[]"))
        is_one = found and (found["life"] or not _is_no_person(found))
        names.append((_natural(found) if found and is_one else name) + role)
    return "; ".join(names)


def heading(written: str) -> str:
    """`Charles, Ray, 1930-2004--Performances` is `Ray Charles, Performances`.

    `Paris, France` has the same shape, so a name needs a life's dates, initials or a known name.
    """
    parts = [part.strip() for part in re.split("--(?!-)", written)]
    if not (found := _INVERTED.fullmatch(parts[0])) or found["role"]:
        return ", ".join(filter(None, parts))
    years = [*map(int, re.findall(r"\d{4}", found["life"] or ""))]
    is_a_life = len(years) == 1 or (len(years) == 2 and 25 < years[1] - years[0] < 110)
    is_a_span = len(years) == 2 and years[0] % 10 == 0 and years[1] % 10 in (0, 5, 9)
    first, *others = words(found["given"])
    is_named = (first in _GIVEN and all(n in _GIVEN or len(n) == 1 for n in others)) or (
        others and len(first) > 1 and len(others[-1]) == 1
    )
    if (is_named or (is_a_life and not is_a_span)) and not (
        _is_a_body(found) or _is_a_place(found)
    ):
        parts[0] = _natural(found)
    return ", ".join(filter(None, parts))


def subjects(written: str) -> list[str]:
    return [heading(part) for part in _SEVERAL.split(written.strip()) if has_word(part)]


def places(written: str) -> list[str]:
    """`United States--New York (State)--New York` runs from large to small, unlike a caption.

    A shelf, a box or a coordinate is none.
    """
    parts = re.split(r"--| > ", _SEVERAL.split(written.strip())[0])
    names = (re.sub(r" \((?:State|Province)\)", "", part).strip(" []") for part in reversed(parts))
    return [n for n in dict.fromkeys(names) if not (_STORAGE.search(n) or _NO_TITLE.fullmatch(n))]


def medium(written: str) -> str:
    """`1 print : lithograph ; 30 x 40 cm.` is `lithograph`."""
    text = re.sub(r"^\d+ | ?\([^()]*\d[^()]*\)", "", one_line(written).partition(" ; ")[0])
    kind, _, detail = text.rstrip(" .").partition(" : ")
    text = detail if kind in ("print", "drawing", "painting") and detail else kind
    return "" if _GENERIC_MEDIUM.fullmatch(text) or _NO_TITLE.fullmatch(text) else text


def _natural(found: re.Match[str]) -> str:
    return f"{found['given'].strip()} {found['family']}{(found['suffix'] or '').lstrip(',')}"


def _is_whole(found: re.Match[str]) -> bool:
    """Whether the words before the comma could be a whole name, as in `Ann Berg, Tom Holm`."""
    return " " in found["family"] and not re.match(f"(?i){_PARTICLE} ", found["family"])


def _is_no_person(found: re.Match[str]) -> bool:
    """Or not one alone. As a creator, `Woolf, Virginia` is likelier a person than a town."""
    is_placed = _is_a_place(found) and not found["given"].endswith(("ia", "ina", "ence"))
    is_a_list = " " in found["given"] and _is_whole(found)
    is_nobody = found["family"].lower() in ("unknown", "anonymous", "unidentified")
    return is_placed or is_a_list or is_nobody or _is_a_body(found)


def _is_a_body(found: re.Match[str]) -> bool:
    """`NASA, Houston`, `Harlan Museum, Kalo` and `Kodak, Inc.`"""
    last = found["family"].split()[-1]
    is_a_firm = re.fullmatch(r"(?:Inc|Ltd|Co|GmbH|LLC)\.?", found["given"].strip())
    is_a_thing = _is_whole(found) and usage(last.lower()) >= USUAL
    return bool(is_a_firm or is_a_thing or (last.isupper() and len(last) < 5))


def _is_a_place(found: re.Match[str]) -> bool:
    return fold(found["given"]) in _place_names()


@cache
def _place_names() -> set[str]:
    """Countries, their regions and their larger cities."""
    import pycountry

    return {fold(place.name) for place in (*pycountry.countries, *pycountry.subdivisions)} - _GIVEN
