"""Where an English sentence can be cut short and stay both grammatical and true."""

import re

from witcap.text.words import one_line

_ASIDE = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\])")
_CLAUSE = re.compile(
    r"""(?x) ;\s | \s?—\s? | \s[–-]\s
    | ,\s(?= (?:which|who|whose|where|while|whereas|although|though|but|with|as\ well\ as|such\ as
        |also|now|known|built|seen|shown|taken|best|often|especially|particularly
        |and\ (?:it|he|she|they|is|was|are|were|has|had|its|his|her)
        |[a-z]{3,}ing|[a-z]{3,}ed\ (?:in|on|at|by|to|from|for|near|with|between))\ )"""
)


def without_asides(text: str) -> str:
    """Less what stands in brackets, and one level of brackets inside those."""
    return one_line(_ASIDE.sub("", _ASIDE.sub("", text)))


def beginnings(sentence: str, boundary: re.Pattern[str] = _CLAUSE) -> list[str]:
    """The sentence up to each `boundary` and then whole, shortest first, with no full stop."""
    whole = without_full_stop(sentence)
    cuts = [whole[: found.start()].rstrip(" ,") for found in boundary.finditer(whole)]
    return [cut for cut in (*cuts, whole) if cut and _is_balanced(cut)]


def without_full_stop(sentence: str) -> str:
    """The one that ends `U.S.` or `Jr.` stays."""
    return re.sub(r"(?<!\.[A-Z])(?<!\b[JS]r)(?<!\b(?:Inc|Ltd|etc))\.+$|[\s,;:]+$", "", sentence)


def _is_balanced(text: str) -> bool:
    pairs = (text.count("(") - text.count(")"), text.count("“") - text.count("”"))
    return not any(pairs) and text.count('"') % 2 == 0
