"""The scores that `eval captions` and `eval alt` report."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witcap.commands import terminal
from witcap.figure import BadRow
from witcap.progress import track

if TYPE_CHECKING:
    from witcap.api.captioner import Caption, Suggestions
    from witcap.evaluate.captions import CaptionScorer
    from witcap.sources.read import Failures
    from witcap.wiki.client.cached import Client

MODEL = "witcap"
Systems = dict[str, list[list[str]]]  # for each, every row's texts


def suggestions(
    results: Iterable["Suggestions | BadRow"], doing: str, total: int, failures: "Failures"
) -> list[list["Caption"]]:
    """A row that fails has none."""
    rows = []
    for result in track(results, doing, total):
        if isinstance(result, BadRow):
            failures.add(result.error)
        rows.append([] if isinstance(result, BadRow) else result.captions)
    return rows


class Board:
    def __init__(self, scorer: "CaptionScorer", judged: Systems, trivial: Systems) -> None:
        self._scorer, self._judged, self._systems = scorer, judged, judged | trivial
        self._scores = {name: scorer.score(texts) for name, texts in self._systems.items()}
        self._strongest = max(trivial, key=lambda name: self._scores[name]["cider"].value)

    def gallery(self, rows: str, suggested: list[list["Caption"]], client: "Client") -> str:
        from witcap.web.reports import gallery

        return gallery(Path(rows).name, self._scorer, suggested, self._scores, client.images)

    def by_row(self) -> list[dict[str, Any]]:
        records = []
        for name, texts in self._judged.items():
            scores = self._scorer.by_row(texts)
            records += [
                {
                    "system": name,
                    "row": number + 1,
                    "image": case.figure.image_name,
                    "references": "\n".join(case.references),
                    "prediction": own[0] if own else "",
                    **{metric: round(values[number], 4) for metric, values in scores.items()},
                }
                for number, (case, own) in enumerate(zip(self._scorer.cases, texts, strict=True))
            ]
        return records

    def show(self, as_json: bool, without: Sequence[str]) -> None:
        from witcap.evaluate.captions import compare, inputs_used

        scores, count = self._scores, len(self._scorer.cases)
        leads = {
            (first, second): compare(self._scorer, self._systems[first], self._systems[second])
            for first, second in combinations([*self._judged, self._strongest], 2)
        }
        inputs = inputs_used(self._scorer.cases, without)
        if as_json:
            terminal.show_json(
                {
                    "rows": count,
                    "without": list(without),
                    "inputs": inputs,
                    "systems": {name: _plain(row) for name, row in scores.items()},
                    "comparisons": [
                        {"first": first, "second": second, "metrics": _plain(row)}
                        for (first, second), row in leads.items()
                    ],
                }
            )
            return
        terminal.show_table(
            [f"{count} rows", *scores],
            [
                [name, *(f"{(e := row[name]).value} ({e.low}–{e.high})" for row in scores.values())]
                for name in next(iter(scores.values()))
            ],
        )
        terminal.show()
        for (first, second), row in leads.items():
            lead = row["cider"]
            terminal.show(
                f"CIDEr-D, {first} less {second}: {lead.difference:+.1f} "
                f"({lead.low:+.1f} to {lead.high:+.1f}), p = {lead.p} by a paired bootstrap"
            )
        used = ", ".join(f"{name} {count}" for name, count in inputs.items())
        terminal.show(f"Rows with each input: {used}. The baselines read every input.")


def _plain(row: dict[str, Any]) -> dict[str, Any]:
    return {metric: asdict(value) for metric, value in row.items()}
