"""How often real and faulty captions get each verdict, beside a rule that only looks words up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from witcap.check.checker import Check
from witcap.check.claims import STATUSES, Claim, Status
from witcap.evaluate.faults import FULL_NAME, REAL, record_words, subject, years
from witcap.figure import Context, Figure
from witcap.text.words import content_words, words

_ANY_FAULT = "any fault"


@dataclass(frozen=True)
class Dispute:
    """A real caption that was called a conflict. The checker or the caption is wrong."""

    image: str
    text: str
    claims: list[Claim]


@dataclass(frozen=True)
class ChecksReport:
    rows: dict[str, int]  # by kind of fault
    systems: dict[str, dict[str, dict[Status, float]]]  # percentages, by kind of fault and verdict
    real_conflicts: list[Dispute]


def report_on(results: Sequence[tuple[Figure, Check]], without: Collection[str]) -> ChecksReport:
    kinds = [figure.fault or REAL for figure, _ in results]
    by_rule = (word_rule(f.caption, f.context.without(without)) for f, _ in results)
    ours = _tally(kinds, (check.verdict for _, check in results))
    disputes = [
        Dispute(check.image, check.text, [c for c in check.claims if c.status == "conflict"])
        for kind, (_, check) in zip(kinds, results, strict=True)
        if kind == REAL and check.verdict == "conflict"
    ]
    return ChecksReport(
        {kind: counts.total() for kind, counts in ours.items()},
        {"witcap": _percentages(ours), "word rule": _percentages(_tally(kinds, by_rule))},
        disputes,
    )


def word_rule(caption: str, context: Context) -> Status:
    """The baseline. It is fitted to planted years and names, and knows no other fault."""
    recorded, said = record_words(context), {*words(caption)}
    known_years, own_years = {*years("; ".join(recorded))}, {*years(caption)}
    titled = {*content_words(subject(context))}
    has_a_stranger = any({*words(name)}.isdisjoint(recorded) for name in FULL_NAME.findall(caption))
    if (known_years and own_years and known_years.isdisjoint(own_years)) or (
        has_a_stranger and titled and titled <= {*recorded} and not titled <= said
    ):
        return "conflict"
    return "supported" if {*content_words(caption)} <= {*recorded} else "unverified"


def _tally(kinds: Iterable[str], verdicts: Iterable[Status]) -> dict[str, Counter[Status]]:
    counts: defaultdict[str, Counter[Status]] = defaultdict(Counter)
    for kind, verdict in zip(kinds, verdicts, strict=True):
        counts[kind][verdict] += 1
        if kind.startswith("conflict:"):
            counts["conflict"][verdict] += 1
        if kind != REAL:
            counts[_ANY_FAULT][verdict] += 1
    order = sorted(counts, key=lambda kind: (kind != REAL, kind == _ANY_FAULT, kind))
    return {kind: counts[kind] for kind in order}


def _percentages(counts: dict[str, Counter[Status]]) -> dict[str, dict[Status, float]]:
    return {
        kind: {status: round(100 * row[status] / row.total(), 1) for status in STATUSES}
        for kind, row in counts.items()
    }
