"""What the commonest inline templates of English Wikipedia and Commons show."""

import re
from collections.abc import Callable

from witcap.text import dates, scripts

# Gives a parameter's text by its name or its place, from 1, or nothing if it is absent.
Parameters = Callable[[str | int], str]

_FOOTNOTES = ("efn", "sfn", "sfnp", "refn", "r", "rp")
_MARKS_FOR_EDITORS = ("cn", "citation needed", "fact", "clarify", "when")
NOTES = _FOOTNOTES + _MARKS_FOR_EDITORS
_FIXED = {
    **{"ndash": "–", "en dash": "–", "snd": " – ", "spaced ndash": " – ", "mdash": "—"},
    **{"em dash": "—", "nbsp": " ", "spaces": " ", "br": " ", "'": "'", "'s": "'s", "!": "|"},
    **{"=": "=", "·": " · ", "dot": " · "},
    **dict.fromkeys((*NOTES, "clear", "-", "anchor", "flagicon"), ""),  # no caption misses these
}
_WRAPPERS = {
    *("nowrap", "nobr", "nobreak", "small", "smaller", "big", "larger", "center", "centre", "em"),
    *("math", "mvar", "abbr", "tooltip", "sic", "nihongo", "flag", "smallcaps", "sc", "nobold"),
    *("noitalic", "not a typo", "strong", "var", "code"),
}
_SHIPS = {"uss", "hms", "hmas", "hmcs", "sms", "ss", "rms", "mv", "usns"}
_NUMBER = re.compile(r"[-−+]?[\d.,]*\d[\d+/]*")
_RANGES = {"-": "–", "–": "–", "to(-)": " to ", "and(-)": " and ", "x": " × ", "+/-": " ± "}
_RANGES |= {word: f" {word} " for word in ("to", "and", "or", "by", "×", "±")}
_UNITS = {"C": "°C", "F": "°F", "kmh": "km/h", "acre": "acres", "LT": "long tons"}


def shown(name: str, value: Parameters) -> str | None:
    """None for a template that isn't known."""
    key = name.lower()
    if key in _FIXED:
        return _FIXED[key]
    if key in _WRAPPERS or key.startswith("lang-"):
        return value("text") or value(1)
    if key in _SHIPS:
        return f"{key.upper()} {value(1)}"
    if key.startswith(("formatnum:", "creator:")):
        return name.partition(":")[2]
    match key:
        case "convert" | "cvt":
            return _measure(value)
        case "circa" | "c.":
            return " – c. ".join(filter(None, (f"c. {value(1)}".strip(), value(2))))
        case "w" | "longitem":
            return value(2) or value(1)
        case "lang" | "langx" | "legend" | "color":
            return value("text") or value(2)
        case "transl" | "transliteration":
            return value("text") or value(3) or value(2)
        case "ill" | "interlanguage link":
            return value("lt") or value(1)
        case "frac" | "sfrac" | "fraction":
            if value(3):
                return f"{value(1)} {value(2)}/{value(3)}"
            return f"{value(1)}/{value(2)}" if value(2) else f"1/{value(1)}"
        case "sup":
            return scripts.raised(value(1))
        case "sub":
            return scripts.lowered(value(1))
    return dates.template_text(key, value)


def _measure(value: Parameters) -> str:
    """The measure that was written, such as `6 ft 2 in` or `3–4 km²`, without its conversion."""
    parts, place = [], 1
    while _NUMBER.fullmatch(amount := value(place)) and value(place + 1):
        while value(place + 1) in _RANGES:
            amount += _RANGES[value(place + 1)] + value(place + 2)
            place += 2
        parts.append(f"{amount} {_unit(value(place + 1))}")
        place += 2
    return " ".join(parts) or f"{value(1)} {value(2)}"


def _unit(code: str) -> str:
    spaced = re.sub(r"^(sq|cu)(?=ft|in|yd|mi|km|m$)", r"\1 ", _UNITS.get(code, code))
    return re.sub(r"(?<=[a-z])[23]\b", lambda power: scripts.raised(power[0]), spaced)
