"""A sentence's claims while they are being judged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from witcap.check.claims import Source, Status
from witcap.check.evidence import Passage
from witcap.check.phrases import Sentence
from witcap.check.terms import Term

Kind = Literal["name", "date", "words", "relation"]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    start: int
    end: int
    status: Status = "unverified"
    source: Source | None = None
    quote: str | None = None

    def settled(self, status: Status, passage: Passage | None) -> "Finding":
        """With no passage it stays as it is."""
        if passage is None:
            return self
        return replace(self, status=status, source=passage.source, quote=passage.quote)

    def terms(self, sentence: Sentence) -> list[Term]:
        return [term for term in sentence.terms if self.start <= term.start < self.end]

    def holds(self, other: "Finding") -> bool:
        return other is not self and self.start <= other.start < self.end


# A model's second look at what the rules made of a sentence.
Opinion = Callable[[Sentence, list[Finding]], list[Finding]]
