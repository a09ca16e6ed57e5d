"""From a model's reading of a caption to its claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from witcap.check import dating, names
from witcap.check.claims import Claim
from witcap.check.evidence import Evidence, Passage, Premise
from witcap.check.readings import CheckerSettings, Reading
from witcap.text.dates import dates_in
from witcap.text.phrases import Span, overlaps
from witcap.text.words import is_unspaced, stems, word_pattern

_PLAUSIBLE = 0.1  # the chance of a conflict that a rule's finding needs
_QUOTED = 0.5  # and that a quote needs, read alone, where no rule suspects anything
_DOUBTED = 0.2  # the chance from which a token is at fault, given other cause to think so


def by_rule(caption: str, evidence: Evidence) -> list[Claim]:
    return [*dating.clashes(caption, evidence), *names.namesakes(caption, evidence)]


@dataclass(frozen=True)
class Judged:
    caption: str
    reading: Reading
    premise: Premise
    evidence: Evidence
    settings: CheckerSettings

    def conflicts(
        self, ruled: list[Claim], quoting: Callable[[], tuple[Passage, float]]
    ) -> list[Claim]:
        """The model has the last word, but needn't be sure where a rule suspects the same."""
        caption, evidence, reading = self.caption, self.evidence, self.reading
        if ruled and reading.chances[2] >= _PLAUSIBLE:
            return ruled
        suspects = (*dating.unrecorded(caption, evidence), *names.strangers(caption, evidence))
        wrong = next((span for span in suspects if reading.doubts(span, 2) >= _DOUBTED), None)
        # An article can't contradict a caption that is about something else.
        is_about = any(p.source != "article" or p.stems & stems(caption) for p in self.premise)
        if not (wrong or (is_about and reading.conflict >= self.settings.conflict)):
            return []
        if overlaps(span := wrong or self._wrong(), *dating.possible_dates(caption, evidence)):
            return []
        passage, chance = quoting()
        return [passage.settles(caption, span, "conflict")] if wrong or chance > _QUOTED else []

    def phrases(self, spans: Sequence[Span]) -> list[Claim]:
        """A date or name that the evidence lacks is unverified, whatever the model says."""
        caption, evidence, reading = self.caption, self.evidence, self.reading
        vetoed = [*dating.unknown_dates(caption, evidence), *names.unknown_names(caption, evidence)]
        doubts = [reading.doubts(span, 1) for span in spans]
        if reading.chances[0] < self.settings.support:
            limit = min(_DOUBTED, max(doubts))
            vetoed += [span for span, doubt in zip(spans, doubts, strict=True) if doubt >= limit]
        written = [passage for passage in self.premise if passage.source != "image"]
        record = [passage for passage in written if passage.source != "article"]
        shown = {stem for passage in record for stem in passage.stems}
        if not record:  # what the article says may be true, and yet not what this picture shows
            vetoed.append(spans[0])

        def quoted(span: Span) -> Claim:
            own = stems(caption[span[0] : span[1]])
            is_shown = span == spans[0] and own & shown
            best = max(
                record if is_shown else written,
                key=lambda p: (len(own & p.stems), p in record, p.source == "description"),
            )
            return best.settles(caption, span, "supported")

        return [Claim.unverified(caption, s) if overlaps(s, *vetoed) else quoted(s) for s in spans]

    def _wrong(self) -> Span:
        """The likeliest token and neighbours half as likely, out to whole words and names."""
        caption, chances = self.caption, [chance[2] for chance in self.reading.tokens]
        first = last = chances.index(most := max(chances))
        while first > 0 and chances[first - 1] >= most / 2:
            first -= 1
        while last + 1 < len(chances) and chances[last + 1] >= most / 2:
            last += 1
        span = self.reading.offsets[first][0], self.reading.offsets[last][1]
        found = word_pattern().finditer(caption)
        wholes = [word.span() for word in found if not any(map(is_unspaced, word[0]))]
        wholes += [(date.start, date.end) for date in dates_in(caption)]
        wholes += [s for s in names.names_in(caption, self.evidence) if caption[s[0]].isupper()]
        edges = [edge for one in (span, *wholes) if overlaps(span, one) for edge in one] or span
        text, end = caption[min(edges) : max(edges)].lstrip(), max(edges)
        return (end - len(text), end) if text else (0, len(caption))
