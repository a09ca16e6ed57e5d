"""Alt text with a small vision model, which often errs: the record's subject, and what is sure.

The limits were chosen on 120 model-labelled figures.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from witcap.caption.evidence import FigureEvidence, Scored
from witcap.caption.pipeline import Pipeline
from witcap.caption.strays import strays
from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.generate.interface import Candidate
from witcap.generate.vlm.wording import as_alt
from witcap.text.clauses import without_full_stop
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH
from witcap.text.lexicon import USUAL, usage
from witcap.text.words import fold, stems

# Of the answers, for each word that the record lacks. They vary more once they know the subject.
_AGREEING, _AGREEING_WHEN_TOLD = 2 / 3, 1 / 2
_DOUBTED = 0.25  # the checker's chance of a conflict
_CLEAR_MATCH = 0.1  # with the picture; a description with less must still beat the subject's
_BARE_WORDS = 3
_SUBJECT_CHARACTERS, _SUBJECTS, _FIRSTS_LEAD = 110, 3, 0.015


def subjects(
    writer: Callable[[], Pipeline], figure: Figure, given: FigureEvidence, without: Collection[str]
) -> list[Scored]:
    """Captions from the record alone, which the checker supports and the critic would publish."""
    if not (given.context.file_description or file_wording(given.context)):
        return []
    try:
        bare, withheld = replace(figure, caption=""), [*without, "text", "retrieval"]
        (result,) = writer().caption_figures([bare], without=withheld)
    except WitcapError as error:
        if error.ends_batch:
            raise
        return []
    found = [
        Candidate(as_alt(c.text) if c.language == ENGLISH else c.text, c.generator, 0.0)
        for c in result.captions
        if c.language == given.language and len(c.text) <= _SUBJECT_CHARACTERS and not c.weak
        if c.language != ENGLISH or (c.verdict == "supported" and not strays(c.text, given.words))
    ][:_SUBJECTS]
    matches = _matches([one.text for one in found], given)
    order = sorted(range(len(found)), key=lambda n: -matches[n] - _FIRSTS_LEAD * (n == 0))
    return [(found[n], {"image": matches[n]}) for n in order]


def sure(
    offered: Sequence[Candidate], answers: Sequence[str], given: FigureEvidence, told: str
) -> list[Candidate]:
    """Those that the answers agree on, and the checker doesn't doubt.

    Alone, `large building` would seem to contradict the bare name that the model was `told`.
    """
    said, recorded = [*map(stems, answers)], {s for p in given.words.record for s in p.stems}
    least = len(said) * (_AGREEING_WHEN_TOLD if told else _AGREEING)

    def is_agreed(text: str) -> bool:
        counts = (sum(word in answer for answer in said) for word in stems(text) - recorded)
        return all(count >= least for count in counts)

    agreed = [one for one in offered if is_agreed(one.text)]
    doubts = given.judge.doubts(
        [f"{told}: {c.text}" if told else c.text for c in agreed], given.words
    )
    return [one for one, doubt in zip(agreed, doubts, strict=True) if doubt < _DOUBTED]


def to_tell(leads: Sequence[Scored], language: str) -> str:
    """The model describes better for being told a name, but only repeats a longer subject."""
    return next((c.text for c, _ in leads[:1] if _is_bare(c.text) and language == ENGLISH), "")


def _is_bare(subject: str) -> bool:
    return len(stems(subject)) <= _BARE_WORDS


def joined(subject: Scored, seen: Sequence[Scored], given: FigureEvidence) -> list[Scored]:
    """`Holm Mill: stone building by a river`, if a description adds something and fits well."""
    lead, matches = subject[0].text, _matches([one.text for one, _ in seen], given)
    for (one, parts), match in zip(seen, matches, strict=True):
        own, said = stems(one.text), stems(lead)
        is_clear = match >= min(_CLEAR_MATCH, subject[1]["image"]) and len(own - said) > 1
        if said < own and (is_clear or _is_bare(lead)):
            return [(one, parts)]
        if own - said and len(own & said) < 2 and (is_clear or _is_bare(lead)):
            first = fold(one.text.split()[0])
            is_a_name = first in given.words.recorded and usage(first) < USUAL
            rest = one.text if is_a_name else one.text[0].lower() + one.text[1:]
            return [(replace(one, text=f"{without_full_stop(lead)}: {rest}"), parts)]
    return []


def _matches(texts: Sequence[str], given: FigureEvidence) -> list[float]:
    if not (texts and given.image):
        return [0.0] * len(texts)
    return [round(match, 4) for match in given.embedder.matches(texts, given.image).tolist()]
