"""What is suggested for a figure."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from witcap.check.claims import Claim, Status, evidence_lines
from witcap.figure import ExistingCaption, Neighbour
from witcap.generate.kinds import Kind
from witcap.text.language import ENGLISH

COMMONS_CHARACTERS = 250


@dataclass(frozen=True)
class Caption:
    text: str
    score: float
    generator: str
    unsupported: list[str]  # names and numbers that the figure's context doesn't contain
    signals: dict[str, float]  # these add up to the score
    verdict: Status = "unverified"  # never `conflict`
    claims: list[Claim] = field(default_factory=list)
    kind: Kind | None = None  # alt text has none
    weak: bool = False  # the critic expects it to need an edit
    language: str = ENGLISH
    copied: bool = False  # for Commons: it takes more than plain facts from the description

    @property
    def label(self) -> str:
        """Such as `tied, weak`."""
        return ", ".join(filter(None, (self.kind, "weak" * self.weak, "copied" * self.copied)))


@dataclass(frozen=True)
class Suggestions:
    image: str
    captions: list[Caption]
    neighbours: list[Neighbour]
    existing: list[ExistingCaption] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    related: list[Neighbour] = field(default_factory=list)  # found by words, with BM25's scores
    from_starter: bool = False  # whether those and the neighbours are from the starter index
    language: str = ""  # that captions are wanted in; alt text has none

    def within_commons_limit(self) -> Self:
        kept = [caption for caption in self.captions if len(caption.text) <= COMMONS_CHARACTERS]
        count = len(self.captions) - len(kept)
        note = f"Left out {count} that passed Commons' limit of {COMMONS_CHARACTERS} characters."
        return replace(self, captions=kept, notes=[*self.notes, note]) if count else self

    def cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        if self.language:
            cells = {"chosen_caption": "", "chosen_language": self.language}
        for number, caption in enumerate(self.captions, 1):
            cells[f"suggestion_{number}"] = caption.text
            cells |= {f"kind_{number}": caption.label} if caption.kind else {}
            cells[f"verdict_{number}"] = caption.verdict
            cells[f"evidence_{number}"] = evidence_lines(caption.claims)
        existing = "\n".join(caption.with_page for caption in self.existing)
        return cells | {"existing": existing, "notes": "\n".join(self.notes)}
