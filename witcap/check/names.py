"""Whether the record bears out a name, in full or in a short form."""

from collections.abc import Sequence
from itertools import pairwise

from witcap.check.evidence import Evidence, Passage
from witcap.check.phrases import PARTICLES, Sentence
from witcap.check.terms import Term
from witcap.text.sentences import sentences

Name = Sequence[Term]

_MIDDLE_NAMES = 2
# Shorter names turn up inside a run-together file name by chance.
_SHORTEST_RUN = 8


def holds(terms: Sequence[Term], name: Name) -> bool:
    """Whether the name's words come together, with only middle names and particles between."""
    keys = [term.key for term in name if term.key not in PARTICLES] or [name[0].key]
    run = "".join(term.key for term in name)
    for start, term in enumerate(terms):
        if len(keys) > 1 and (term.key == run or (len(run) >= _SHORTEST_RUN and run in term.key)):
            return True
        window = terms[start : start + len(keys)]
        is_turned = sorted(other.key for other in window) == sorted(keys)  # `Belu, Ana`
        if is_turned and not any(other.is_number for other in window[:-1]):
            return True
        if _are_one(term.key, keys[0]) and _go_on(terms[start + 1 :], keys[1:]):
            return True
    return any(before.key + after.key == run for before, after in pairwise(terms))


def in_record(name: Name, evidence: Evidence) -> tuple[Passage, Name] | None:
    """The passage that names it, and the part of the name that it has."""
    if passage := next((p for p in evidence.record if holds(p.terms, name)), None):
        return passage, name
    # `Collins.jpg` names Eileen Collins in her own article, and no other Collins there.
    is_titled = holds(evidence.title.terms, name)
    if is_titled or is_in_article(name, evidence):
        parts = [term for term in name if is_titled or term.root not in evidence.title.roots]
        for passage in evidence.record:
            for term in parts:
                if _is_short_form(term, name, passage, evidence):
                    return passage, [term]
    return None


def is_in_article(name: Name, evidence: Evidence) -> bool:
    return holds(evidence.title.terms, name) or any(
        holds(passage.terms, name) for passage in evidence.sentences_with(name[-1].text)
    )


def absent(caption: str, evidence: Evidence) -> list[str]:
    """The names and numbers that no input has anywhere."""
    context, found = evidence.context, []
    others = (context.page_title, context.section_title, context.file_date)
    known = [*evidence.record, *(Sentence(text, evidence.is_common) for text in others)]

    def is_known(name: Name) -> bool:
        return any(holds(text.terms, name) for text in known) or is_in_article(name, evidence)

    for sentence in (Sentence(text, evidence.is_common) for text in sentences(caption)):
        own = sentence.names_in(*sentence.phrases)
        named = {term for name in own for term in name}
        own += [[t] for t in sentence.terms if t.text[0].isdigit() and t not in named]
        for name in sorted(own, key=lambda name: name[0].start):
            # `President Belu` is two things that the inputs may have apart.
            starts = range(1, len(name) * evidence.is_ordinary(name[0]))
            by_halves = (is_known(name[:n]) and is_known(name[n:]) for n in starts)
            if not (is_known(name) or any(by_halves)):
                found.append(sentence.text[name[0].start : name[-1].end - 2 * name[-1].owns])
    return list(dict.fromkeys(found))


def _are_one(key: str, other: str) -> bool:
    return key.removesuffix("s") == other.removesuffix("s")


def _go_on(terms: Sequence[Term], keys: Sequence[str]) -> bool:
    skipped, left = 0, list(keys)
    for term in terms:
        if not left or any(mark in term.gap for mark in ";:" + "," * bool(skipped)):
            break
        if _are_one(term.key, left[0]):
            left.pop(0)
        elif term.key not in PARTICLES:
            skipped += 1
            if skipped > _MIDDLE_NAMES or not term.is_capitalised or "," in term.gap:
                break
    return not left


def _is_short_form(term: Term, name: Name, passage: Passage, evidence: Evidence) -> bool:
    """Whether the passage has `term`, and not as a part of some other name."""
    has_other_number = any(part.is_number and part.root not in passage.roots for part in name)
    if len(term.key) <= 2 or term.is_number or has_other_number:
        return False
    own = {part.key for part in name} | {part.key[0] for part in name}

    def is_alone(place: int) -> bool:
        before, after = passage.terms[place - 1 : place], passage.terms[place + 1 : place + 2]
        sides = [other for other in before if term != name[0] and _is_close(passage.terms[place])]
        sides += [other for other in after if term != name[-1] and _is_close(other)]
        return all(t.key in own or t.is_connector or evidence.is_ordinary(t) for t in sides)

    places = [place for place, found in enumerate(passage.terms) if found.key == term.key]
    return bool(places) and not evidence.is_ordinary(term) and any(map(is_alone, places))


def _is_close(term: Term) -> bool:
    return term.gap in ("", " ", "-", ". ")
