"""How the user wants sources read, and where readers tell of what they pass over."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from witcap.progress import notes

_KINDS_NAMED = 8


@dataclass(frozen=True)
class Choices:
    split: str = ""
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    sheet: str | None = None
    image_folder: Path | None = None
    said: set[str] = field(default_factory=set)
    quiet: bool = False
    confined_to: Path | None = None  # no image outside this folder counts as found

    def note(self, text: str) -> None:
        """Once, however often the source is read."""
        if not self.quiet and text not in self.said:
            self.said.add(text)
            notes.warning("%s", text)

    def left_out(self, source: object, counts: Counter[str], advice: str = "") -> None:
        if counts := +counts:
            self.note(f"{source}: left out {tally(counts)}. {advice}".strip())


def tally(counts: Counter[str]) -> str:
    """`hidden files (3), .pdf files (1)`."""
    named = counts.most_common(_KINDS_NAMED)
    rest = counts.total() - sum(count for _, count in named)
    return ", ".join(f"{kind} ({count})" for kind, count in (*named, ("others", rest)) if count)
