"""Superscripts and subscripts as plain text, so that 10⁴ doesn't become 104."""

import re

_SIGNS = "0123456789+-−=()"
_RAISED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
# The endings of ordinals and titles, as in 19th and XIXe, read well on the line.
_ENDING = re.compile(r"st|nd|rd|th|e|er|re|ème|me|lle|[oa]|[ºª®™]|TM|\s*")


def raised(text: str) -> str:
    if set(text) <= set(_SIGNS):
        return text.translate(_RAISED)
    return text if _ENDING.fullmatch(text) else f"^{text}"


def lowered(text: str) -> str:
    return text.translate(_LOWERED) if set(text) <= set(_SIGNS) else text
