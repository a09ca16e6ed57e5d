"""An entailment model's second look at a sentence that may put the evidence in other words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from witcap.check import names
from witcap.check.contrasts import kind_of
from witcap.check.evidence import Evidence, Passage
from witcap.check.findings import Finding
from witcap.check.phrases import FINITE_VERBS, Sentence

_SURE = 0.8
_RECORD_SENTENCES, _ARTICLE_SENTENCES = 3, 2
# Of a sentence's words, the share that a premise must have to be worth the model's time.
_SHARED = 0.3


@dataclass(frozen=True)
class Paraphrase:
    """The model is trusted with ordinary words. Names, dates and numbers must be in the premise."""

    chance: Callable[[str, str], float]  # that the second text follows from the first
    evidence: Evidence

    def __call__(self, sentence: Sentence, findings: list[Finding]) -> list[Finding]:
        open_ = [finding for finding in findings if finding.status != "supported"]
        if not open_ or any(finding.status == "conflict" for finding in open_):
            return findings
        for premise in self._premises(sentence, open_):
            text = " ".join(f"{passage.text.rstrip('.')}." for passage in premise)
            if self.chance(text, sentence.text) >= _SURE:
                return [f if f not in open_ else _quoting(f, sentence, premise) for f in findings]
        return findings

    def _premises(self, sentence: Sentence, open_: Sequence[Finding]) -> Iterator[list[Passage]]:
        described = [p for p in self.evidence.describing if p.source == "description"]
        named = [p for p in self.evidence.describing if p.source == "file-name"]
        premises = [[*named[:1], *_closest(sentence, described, _RECORD_SENTENCES)]]
        if all(_is_a_fact(finding, sentence) for finding in open_):
            premises.append(_closest(sentence, self.evidence.article, _ARTICLE_SENTENCES))
        for premise in premises:
            roots = {root for passage in premise for root in passage.roots}
            is_close = len(sentence.roots & roots) >= _SHARED * len(sentence.roots)
            if is_close and all(_has_its_details(f, sentence, premise) for f in open_):
                yield premise


def _closest(sentence: Sentence, passages: Sequence[Passage], count: int) -> list[Passage]:
    """Those that between them have most of its words, in their own order."""
    left, chosen = set(sentence.roots), []
    for _ in range(count):
        best = max(passages, key=lambda passage: len(left & passage.roots), default=None)
        if best and left & best.roots:
            chosen.append(best)
            left -= best.roots
    return sorted(chosen, key=passages.index)


def _is_a_fact(finding: Finding, sentence: Sentence) -> bool:
    """The article may vouch for a statement or a description of someone, and not for a setting."""
    if any(verb.key in FINITE_VERBS for verb in sentence.verbs):
        return True
    # After a name, `signed` tells what someone did. In `a treaty signed at` it says which is shown.
    told = [
        term.start
        for before, term in pairwise(sentence.terms)
        if term in sentence.verbs and (before.is_capitalised or ")" in term.gap)
    ]
    told += [
        phrase.start
        for phrase in sentence.phrases
        if phrase.is_set_off and not phrase.link and not phrase.terms[0].is_capitalised
    ]
    return finding.end > min(told, default=len(sentence.text))


def _has_its_details(finding: Finding, sentence: Sentence, premise: Sequence[Passage]) -> bool:
    terms = finding.terms(sentence)
    if finding.kind == "date":
        (date,) = (date for date in sentence.dates if date.start == finding.start)
        is_known = any(date.against(known) == "within" for p in premise for known in p.dates)
        return is_known and bool(sentence.event_of(date))
    if finding.kind == "name":
        return any(names.holds(passage.terms, terms) for passage in premise)
    roots = {term.root for passage in premise for term in passage.terms}
    return all(term.root in roots for term in terms if kind_of(term))


def _quoting(finding: Finding, sentence: Sentence, premise: Sequence[Passage]) -> Finding:
    own = {term.root for term in finding.terms(sentence)}
    best = max(premise, key=lambda p: (len(own & p.roots), len(sentence.roots & p.roots)))
    return finding.settled("supported", best)
