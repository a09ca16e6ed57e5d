"""What is supported with no model: a caption that says just what the record does, in its order."""

from collections.abc import Sequence

from witcap.check.claims import Claim
from witcap.check.dating import picture_dates
from witcap.check.evidence import Evidence
from witcap.text.dates import dates_in
from witcap.text.phrases import Span
from witcap.text.words import gist

_BEFORE_A_DATE = ((), ("in",), ("on",))


def exact_claims(caption: str, spans: Sequence[Span], evidence: Evidence) -> list[Claim]:
    """A part of a sentence won't do, as the rest may be `impersonator` or `probably`."""
    # A description may say that the file's name isn't what it seems.
    passages = [(p, _wordings(p.text)) for p in evidence.description[:1] or evidence.file_name]
    openings = ((spans[0][0], end) for _, end in reversed(spans))
    matches = (
        passage.settles(caption, (start, end), "supported")
        for start, end in openings
        for passage, wordings in passages
        if gist(caption[start:end].removeprefix("of ")) in wordings
    )
    if not (match := next(matches, None)):
        return [Claim.unverified(caption, span) for span in spans]
    rest = [span for span in spans if span[0] >= match.end]
    # Only a date that follows the match is surely the picture's.
    dated = [claim for span in rest[:1] if (claim := _dated(caption, span, evidence))]
    return [match, *dated, *(Claim.unverified(caption, span) for span in rest[len(dated) :])]


def _wordings(text: str) -> list[tuple[str, ...]]:
    """Whole, and less a date that ends it."""
    dates = [date for date in dates_in(text)[-1:] if not gist(text[date.end :])]
    before = gist(text[: dates[0].start]) if dates else ()
    return [gist(text), *filter(None, [before[:-1] if before[-1:] in _BEFORE_A_DATE else before])]


def _dated(caption: str, span: Span, evidence: Evidence) -> Claim | None:
    for date in dates_in(phrase := caption[span[0] : span[1]]):
        is_all = gist(phrase[: date.start]) in _BEFORE_A_DATE and not gist(phrase[date.end :])
        for passage, known in picture_dates(evidence):
            if is_all and date.against(known) == "within":
                return passage.settles(caption, span, "supported")
    return None
