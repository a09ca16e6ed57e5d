"""The scores that `eval captions` and `eval alt` report."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witcap.batch.output import Input, writing
from witcap.batch.results import check_format, write_records
from witcap.commands import batches, options, terminal
from witcap.figure import BadRow, Figure
from witcap.sources.read import Sources

if TYPE_CHECKING:
    from witcap.batch.runner import Job
    from witcap.caption.suggestions import Suggestions
    from witcap.evaluate.captions import CaptionScorer, Case

report_options = options.together(
    options.output("Write each row's scores."),
    options.as_json,
    options.output("Write a gallery, worst to best.", "--html"),
)
Systems = dict[str, list[list[str]]]  # for each, every row's texts


@dataclass
class Report:
    """The files that an evaluation writes."""

    sources: Sources
    output: Path | None
    html: Path | None

    @contextmanager
    def open(self, inputs: Sequence[Input]) -> Iterator[None]:
        if self.output:
            check_format(self.output)
        with ExitStack() as stack:
            resuming = batches.resuming(self.output or self.html, self.sources.failures)
            self._journal = stack.enter_context(resuming)
            paths, inputs = filter(None, (self.html, self.output)), [self.sources, *inputs]
            self._files = {path: stack.enter_context(writing(path, inputs)) for path in paths}
            yield

    def suggested(self, job: "Job[Figure, Suggestions]", cases: Sequence["Case"]) -> Systems:
        """A row that fails has no captions."""
        figures, failures = (case.figure for case in cases), self.sources.failures
        done = batches.counted(job, figures, len(cases), failures, self._journal)
        self._captions = [[] if isinstance(row, BadRow) else row.captions for row in done]
        return {"witcap": [[caption.text for caption in row] for row in self._captions]}

    def write(self, board: "Board") -> None:
        from witcap.wiki.client.cached import Client

        if self.html:
            from witcap.web.reports import gallery

            title, loader = Path(str(self.sources)).name, Client(self.sources.offline).images
            page = gallery(title, board.scorer, self._captions, board.scores, loader)
            self._files[self.html].write(page.encode())
        if self.output:
            write_records(self._files[self.output], self.output, board.by_row())


class Board:
    def __init__(self, scorer: "CaptionScorer", judged: Systems, trivial: Systems) -> None:
        self.scorer, self._judged, self._systems = scorer, judged, judged | trivial
        self.scores = {name: scorer.score(texts) for name, texts in self._systems.items()}
        self._strongest = max(trivial, key=lambda name: self.scores[name]["cider"].value)

    def by_row(self) -> list[dict[str, Any]]:
        records = []
        for name, texts in self._judged.items():
            scores = self.scorer.by_row(texts)
            records += [
                {
                    "system": name,
                    "row": number + 1,
                    "image": case.figure.image_name,
                    "references": "\n".join(case.references),
                    "prediction": own[0] if own else "",
                    **{metric: round(values[number], 4) for metric, values in scores.items()},
                }
                for number, (case, own) in enumerate(zip(self.scorer.cases, texts, strict=True))
            ]
        return records

    def show(self, as_json: bool, without: Sequence[str]) -> None:
        from witcap.evaluate.captions import compare, inputs_used

        scores, count = self.scores, len(self.scorer.cases)
        leads = {
            (first, second): compare(self.scorer, self._systems[first], self._systems[second])
            for first, second in combinations([*self._judged, self._strongest], 2)
        }
        inputs = inputs_used(self.scorer.cases, without)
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
