"""What a check reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import shorten
from typing import Literal

Status = Literal["supported", "unverified", "conflict"]
Source = Literal["description", "file-name", "image", "article"]

STATUSES: tuple[Status, ...] = ("supported", "unverified", "conflict")  # from best to worst
_QUOTED_CHARACTERS = 160


@dataclass(frozen=True)
class Claim:
    """A piece of a caption that could be wrong. `text` is `caption[start:end]`."""

    text: str
    status: Status
    source: Source | None  # None where nothing settles it
    quote: str | None  # the evidence's words; for the image, what was seen
    start: int
    end: int

    @classmethod
    def unverified(cls, caption: str, span: tuple[int, int]) -> "Claim":
        return cls(caption[span[0] : span[1]], "unverified", None, None, *span)


@dataclass(frozen=True)
class StyleFinding:
    rule: str
    message: str


def short_quote(claim: Claim) -> str:
    return shorten(claim.quote or "", _QUOTED_CHARACTERS, placeholder="…")


def evidence_lines(claims: Iterable[Claim]) -> str:
    """A line for each piece of evidence, with the claims that rest on it."""
    resting: dict[tuple[str, str], list[str]] = {}
    for claim in claims:
        quote = short_quote(claim)
        source = f" ({claim.source}: {quote})" if claim.source and quote else ""
        resting.setdefault((claim.status, source), []).append(f"“{claim.text}”")
    return "\n".join(f"{status}: {', '.join(own)}{why}" for (status, why), own in resting.items())


def verdict_of(claims: Iterable[Claim]) -> Status:
    """The worst status. A caption that claims nothing has nothing to support."""
    return max((claim.status for claim in claims), key=STATUSES.index, default="unverified")


def pieces(caption: str, claims: Iterable[Claim]) -> Iterator[tuple[str, Status]]:
    """The whole caption in order, for marking. Neighbours with one status are one piece."""
    spans: list[tuple[int, int, Status]] = []
    for claim in (claim for claim in claims if claim.status != "supported"):
        start = claim.start
        if spans and spans[-1][2] == claim.status and not caption[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, claim.end, claim.status))
    done = 0
    for start, end, status in spans:
        if start > done:
            yield caption[done:start], "supported"
        yield caption[start:end], status
        done = end
    if done < len(caption):
        yield caption[done:], "supported"
