"""What the article says in a caption's very words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from witcap.check.evidence import Evidence, Passage
from witcap.check.findings import Finding
from witcap.check.phrases import Sentence
from witcap.check.terms import ARTICLES, NEGATIONS, Term

# `Poros, a small island` says what `Poros is a small island` does.
_SKIPPED = ARTICLES | {"is", "was", "are", "were", "who", "which", "however", "also"}
_DOUBTS = NEGATIONS | frozenset(
    "if whether claimed alleged allegedly supposedly wrongly falsely myth rumored".split()  # noqa: SIM905
)
# What follows one of these limits it: `the first pilot` isn't `the first pilot to cross`.
_SUPERLATIVES = frozenset({"1th", "last", "only", "most", "best", "sole"})


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    passage: Passage
    is_a_title: bool = False

    def settles(self, finding: Finding) -> bool:
        """A title says what a thing is called, and not what part it has in the picture."""
        is_its_part = self.is_a_title and finding.kind == "relation" and finding.start == self.start
        return self.start <= finding.start and finding.end <= self.end and not is_its_part


def quoted_spans(sentence: Sentence, evidence: Evidence) -> Iterator[Span]:
    """The whole of a statement, or else the title, and what follows a name to say what it is."""
    is_a_statement = sentence.verbs or (sentence.text.endswith(".") and len(sentence.roots) > 3)
    if is_a_statement and (passage := _saying(sentence.terms, evidence)):
        yield Span(0, len(sentence.text), passage)
        return
    yield from _titles(sentence, evidence)
    for before, phrase in pairwise(sentence.phrases):
        subject = before.terms[-1]
        after = [term for term in sentence.terms if term.start >= subject.end]
        is_plain = not (after[0].is_connector or after[0].is_capitalised or after[0].is_number)
        if (phrase.is_set_off or phrase.link) and (after[0].key in _SKIPPED or is_plain):
            yield from islice(_descriptions(subject, after, evidence), 1)


def _titles(sentence: Sentence, evidence: Evidence) -> Iterator[Span]:
    """The title may complete what the record has half of: `Northwest Hospital & Medical Center`."""
    keys, roots = [term.key for term in evidence.title.terms], evidence.title.roots
    needed = len(roots) // 2 + (len(roots) != 4)
    if any(len(roots & passage.roots) >= needed for passage in evidence.record):
        for start in range(len(sentence.terms)):
            run = sentence.terms[start : start + len(keys)]
            if [term.key for term in run] == keys:
                yield Span(run[0].start, run[-1].end, evidence.title, is_a_title=True)


def _descriptions(subject: Term, after: Sequence[Term], evidence: Evidence) -> Iterator[Span]:
    """Longest first, each ending at the sentence's end or at punctuation."""
    ends = [n for n, term in enumerate(after) if n and term.gap.strip(" -'’")]
    for end in (len(after), *reversed(ends)):
        terms = after[:end]
        passage = _saying([subject, *terms], evidence)
        if passage and _is_of_a_work(subject, terms, passage):
            continue
        if passage := passage or _defining(subject, terms, evidence):
            yield Span(terms[0].start, terms[-1].end, passage)


def _is_of_a_work(subject: Term, terms: Sequence[Term], passage: Passage) -> bool:
    """In `an album by Ana Belu, released in 1962` it wasn't she who was released."""
    return any(
        maker.terms[-1].key == subject.key
        and after.terms[0].key == terms[0].key
        and after.terms[0] in passage.verbs
        for maker, after in pairwise(passage.phrases)
        if any(
            phrase.connector == "by" and phrase.start <= maker.start for phrase in passage.phrases
        )
    )


def _saying(terms: Sequence[Term], evidence: Evidence) -> Passage | None:
    said = [term for term in terms if term.key not in _SKIPPED]
    if len(said) < 2:
        return None
    word = max(said, key=lambda term: len(term.text) * term.text.isalpha())
    return next((p for p in evidence.sentences_with(word.text) if _runs_in(said, p)), None)


def _defining(subject: Term, terms: Sequence[Term], evidence: Evidence) -> Passage | None:
    """The lead says what the title is, though other names may stand before its verb."""
    said = [term for term in terms if term.key not in _SKIPPED]
    if not said or subject.root not in evidence.title.roots:
        return None
    for passage in evidence.sentences_with(said[0].text):
        verb = next((v for v in passage.verbs if v.key in _SKIPPED), None)
        named = {term.root for term in passage.terms if verb and term.end <= verb.start}
        if verb and evidence.title.terms[0].root in named and _runs_in(said, passage, verb.end):
            return passage
    return None


def _runs_in(said: Sequence[Term], passage: Passage, after: int | None = None) -> bool:
    """`after` is where the run must start, if that matters."""
    terms = [t for t in passage.terms if t.key not in _SKIPPED and t.start >= (after or 0)]
    keys, wanted = [term.key for term in terms], [term.key for term in said]
    for start in range(len(keys) if after is None else 1):
        end = start + len(wanted)
        if keys[start:end] == wanted and _DOUBTS.isdisjoint(keys[:start]):
            rest = passage.text[terms[end - 1].end :]
            goes_on = end < len(terms) and not rest.startswith((",", ";", " (", ":"))
            is_superlative = any(key in _SUPERLATIVES or key.endswith("est") for key in wanted)
            if not (goes_on and is_superlative):
                return True
    return False
