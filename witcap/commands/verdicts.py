"""Claims and verdicts as the terminal shows them."""

from collections.abc import Iterable, Sequence

from witcap.caption.suggestions import Caption
from witcap.check.claims import Claim, StyleFinding, pieces, short_quote, verdict_of
from witcap.commands import terminal
from witcap.progress import notes
from witcap.wiki import policy

MARK_NOTE = "[?] follows what the evidence doesn't settle."
_MARKS = {"supported": "", "unverified": " [?]", "conflict": " [!]"}
_SOURCES = {
    "description": "the description",
    "file-name": "the file's name",
    "image": "the image",
    "article": "the article",
}


def marked(caption: str, claims: Iterable[Claim]) -> str:
    return "".join(text + _MARKS[status] for text, status in pieces(caption, claims))


def show_captions(captions: Sequence[Caption]) -> None:
    for number, suggestion in enumerate(captions, 1):
        terminal.show(f"{number:3}. {marked(suggestion.text, suggestion.claims)}")
        terminal.show(f"{'':7}{suggestion.label}; {_summary(suggestion.text, suggestion.claims)}")


def show_alts(alts: Sequence[Caption]) -> None:
    """Only the picture can bear out most of their words, so marks would follow nearly each."""
    for number, suggestion in enumerate(alts, 1):
        terminal.show(f"{number:3}. {suggestion.text}")
        terminal.show(f"{'':7}{_summary(suggestion.text, suggestion.claims)}")


def note_unverified(suggestions: Sequence[Caption]) -> None:
    claims = (claim for suggestion in suggestions for claim in suggestion.claims)
    if doubted := dict.fromkeys(claim.text for claim in claims if claim.status != "supported"):
        notes.warning("Unverified, so check: %s", ", ".join(doubted))


def note_a_ban(page_url: str) -> None:
    if policy.forbids_generated(page_url):
        notes.warning("%s", policy.rule(page_url))


def show_claims(claims: Iterable[Claim], style: Iterable[StyleFinding] = ()) -> None:
    for claim in claims:
        terminal.show(f"  {claim.status:10}  {claim.text}")
        if claim.source and claim.quote:
            quote = short_quote(claim)
            evidence = f"looks like {quote}" if claim.source == "image" else f"says “{quote}”"
            terminal.show(f"{'':16}{_SOURCES[claim.source]} {evidence}")
    for finding in style:
        terminal.show(f"  {'style':10}  {finding.message}")


def _summary(caption: str, claims: Sequence[Claim]) -> str:
    if (verdict := verdict_of(claims)) == "supported":
        sources = dict.fromkeys(_SOURCES[claim.source] for claim in claims if claim.source)
        return f"supported by {' and '.join(sources)}"
    doubted = [f"“{text}”" for text, status in pieces(caption, claims) if status == verdict]
    return f"{verdict}: {', '.join(doubted)}".removesuffix(": ")
