"""Splitting a caption into claims, and giving each the status that the evidence allows.

These rules compare words, so they need no model and can't see through a paraphrase.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from witcap.check import contrasts, dating, names, relations
from witcap.check.claims import Claim
from witcap.check.evidence import Evidence, Passage
from witcap.check.findings import Finding, Opinion
from witcap.check.phrases import Phrase, Sentence
from witcap.check.quotes import quoted_spans
from witcap.check.relations import Found
from witcap.check.rivals import rival
from witcap.check.terms import NEGATIONS, Term
from witcap.text.language import ENGLISH
from witcap.text.sentences import sentences


def claims_of(caption: str, evidence: Evidence, opinions: Sequence[Opinion] = ()) -> list[Claim]:
    """In the caption's order, and never overlapping."""
    parsed = [Sentence(text, evidence.is_common) for text in sentences(caption)]
    claims: list[Claim] = []
    offset = 0
    for sentence in parsed:
        findings = _Judge(sentence, parsed, evidence).findings()
        for opinion in opinions:
            findings = opinion(sentence, findings)
        offset = caption.index(sentence.text, offset)
        for finding in findings:
            start, end = offset + finding.start, offset + finding.end
            facts = (finding.status, finding.source, finding.quote)
            claims.append(Claim(caption[start:end], *facts, start, end))
        offset += len(sentence.text)
    # What only the article says may be true, and yet not what this picture shows.
    if {(claim.source, claim.status) for claim in claims} == {("article", "supported")}:
        claims[0] = replace(claims[0], status="unverified", source=None, quote=None)
    return claims


@dataclass(frozen=True)
class _Judge:
    sentence: Sentence
    caption: Sequence[Sentence]
    evidence: Evidence

    def findings(self) -> list[Finding]:
        sentence, evidence = self.sentence, self.evidence
        findings = [f for number in range(len(sentence.phrases)) for f in self._of_phrase(number)]
        for date in sentence.dates:
            finding = Finding("date", date.start, date.end)
            findings.append(finding.settled(*dating.judge(date, sentence, evidence)))
        findings = _without_overlaps(findings)
        if any(finding.status != "supported" for finding in findings):
            for span in quoted_spans(sentence, evidence):
                findings = [
                    f.settled("supported", span.passage)
                    if f.status != "supported" and span.settles(f)
                    else f
                    for f in findings
                ]
        return findings

    def _of_phrase(self, number: int) -> Iterator[Finding]:
        sentence, evidence = self.sentence, self.evidence
        phrase = sentence.phrases[number]
        own_names = sentence.names_in(phrase)
        named = {term for name in own_names for term in name}
        others = [term for term in phrase.terms if term not in named]
        places: list[Found] = []
        for name in own_names:
            if known := self._known_part(name):
                start, passage, recorded = known
                others += name[:start]
                places += relations.with_name(recorded, evidence)
                yield Finding("name", name[start].start, name[-1].end).settled("supported", passage)
            else:
                finding = Finding("name", name[0].start, name[-1].end)
                yield finding.settled("conflict", self._other_name(name, phrase))
        for run in _runs(relations.telling(others), sentence):
            found = list(relations.with_words(run, sentence, evidence))
            if places and any(map(contrasts.kind_of, run)):  # `red Ferrari` needs both together
                found = [place for place in found if place in places]
            places += found
            finding = Finding("words", run[0].start, run[-1].end)
            if found:
                yield finding.settled("supported", found[0].passage)
            else:
                yield finding.settled("conflict", self._contradiction(run))
        is_denied = not NEGATIONS.isdisjoint(term.key for term in phrase.link)
        if (places or is_denied) and not any(
            relations.is_joined_alike(number, sentence, place, evidence) for place in places
        ):
            finding = Finding("relation", phrase.start, phrase.end)
            yield finding.settled("conflict", self._contradiction(phrase.link))

    def _known_part(self, name: names.Name) -> tuple[int, Passage, names.Name] | None:
        """Where it starts once words like `General` are left off, and what the record has of it."""
        for start, term in enumerate(name):
            if known := names.in_record(name[start:], self.evidence):
                return start, *known
            if not self.evidence.is_ordinary(term):
                break
        return None

    def _other_name(self, name: names.Name, phrase: Phrase) -> Passage | None:
        if self.evidence.language != ENGLISH:  # German gives every noun a capital
            return None
        other_number = self._contradiction([term for term in name if term.is_number])
        return other_number or rival(name, phrase, self.caption, self.evidence)

    def _contradiction(self, terms: Sequence[Term]) -> Passage | None:
        said = {term.root for sentence in self.caption for term in sentence.terms}
        record = self.evidence.describing
        found = (contrasts.contradiction(term, self.sentence, said, record) for term in terms)
        return next(filter(None, found), None)


def _runs(words: Sequence[Term], sentence: Sentence) -> list[list[Term]]:
    """Those that stand side by side."""
    runs = groupby(sentence.terms, lambda term: term in words)
    return [list(run) for are_words, run in runs if are_words]


def _without_overlaps(findings: list[Finding]) -> list[Finding]:
    """A relation that isn't borne out stands for its whole phrase, unless a part is as bad."""
    joins = [
        join
        for join in findings
        if join.kind == "relation"
        and (
            join.status == "conflict"
            or all(part.status == "supported" for part in findings if join.holds(part))
        )
    ]
    parts = [f for f in findings if f.kind != "relation" and not any(j.holds(f) for j in joins)]
    return sorted([*joins, *parts], key=lambda finding: finding.start)
