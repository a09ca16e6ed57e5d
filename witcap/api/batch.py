"""Suggestions for every row of a source, with a journal that lets a stopped run go on."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from witcap.api.captioner import Caption, Captioner, Suggestions
from witcap.api.describer import Describer
from witcap.api.rows import Pace, in_batches
from witcap.api.server_faults import ServerFaults
from witcap.check.claims import Claim
from witcap.errors import WitcapError
from witcap.figure import BadRow, ExistingCaption, Figure, Row
from witcap.generate.base import BaseGenerator
from witcap.index.search import Index, Neighbour
from witcap.progress import notes
from witcap.store.journal import Journal
from witcap.text.language import is_english
from witcap.version import code_digest
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import with_embedded_record

Work = Callable[[Figure, list[str]], Suggestions]  # of a figure and its references


def caption_rows(
    rows: Iterable[Row],
    captioner: Captioner,
    journal: Path | None = None,
    *,
    count: int = 5,
    without: Collection[str] = (),
    references: Mapping[Figure, Collection[str]] | None = None,
) -> Iterator[Suggestions | BadRow]:
    """One result for each row, in order. Rows that `journal` holds aren't captioned again.

    `references` are the captions that each row will be scored against, and must not retrieve.
    """

    def work(figure: Figure, known: list[str]) -> Suggestions:
        return captioner.caption_figure(figure, count=count, without=without, references=known)

    run = captioner_key(captioner, count, without)
    job = _Job(
        run, work, captioner.client, captioner.pace, "image" not in without, references or {}
    )
    yield from job.results(rows, journal)


def captioner_key(captioner: Captioner, count: int, without: Collection[str]) -> str:
    trained = [g for g in captioner.generators if isinstance(g, BaseGenerator)]
    encoders = [e for g in trained for e in (g.image_encoder, g.text_encoder) if e]
    encoders.append(captioner.reranker.embedder.image_encoder)
    models = [*captioner.digests, *(g.name for g in captioner.generators)]
    models += [*(encoder.key for encoder in encoders), *(c.model.key for c in captioner.chats)]
    return _run_key(models, None if "retrieval" in without else captioner.index, count, without)


def alt_rows(
    rows: Iterable[Row],
    describer: Describer,
    journal: Path | None = None,
    *,
    count: int = 3,
    without: Collection[str] = (),
) -> Iterator[Suggestions | BadRow]:
    """The same for alt text."""
    describer.load()
    models = ["alt", describer.digest, describer.embedder.image_encoder.key]
    models += [f"{g.name} {g.model.key}" for g in describer.generators]
    run = _run_key(
        models, describer.index if describer.retrieves(without) else None, count, without
    )

    def work(figure: Figure, known: list[str]) -> Suggestions:
        return describer.alt_figure(figure, count=count, without=without)

    yield from _Job(run, work, describer.client, describer.pace, True, {}).results(rows, journal)


def _run_key(models: list[str], index: Index | None, count: int, without: Collection[str]) -> str:
    """All that a result depends on, besides its row.

    Opening the index for this makes a damaged one stop the run, not fail each row.
    """
    indexed = index and (index.manifest.fingerprints, index.embedder.image_encoder.key)
    return repr((code_digest(), models, indexed, count, sorted(set(without))))


@dataclass(frozen=True)
class _Job:
    run: str
    work: Work
    client: Client
    pace: Pace
    reads_pixels: bool
    references: Mapping[Figure, Collection[str]]

    def results(self, rows: Iterable[Row], journal: Path | None) -> Iterator[Suggestions | BadRow]:
        has_warned, faults = False, ServerFaults()

        def one(row: Row) -> Suggestions | BadRow:
            nonlocal has_warned
            if isinstance(row, BadRow):
                return row
            if not is_english(row) and not has_warned:
                notes.warning("Some rows aren't English; their notes say what that means.")
                has_warned = True
            try:
                result = self._once(results, row)
            except WitcapError as error:
                faults.add(error)
                return BadRow(row.image_name, str(error))
            faults.clear()
            return result

        with closing(Journal(journal)) as results:
            yield from in_batches(
                one, rows, self.pace, self.client.images if self.reads_pixels else None
            )

    def _once(self, results: Journal, row: Figure) -> Suggestions:
        known = sorted(self.references.get(row, ()))
        figure = with_embedded_record(row, self.client)
        pixels = self.client.images.load(figure.image).digest if self.reads_pixels else ""
        if found := results.get(key := (self.run, figure, pixels, known)):
            return _restored(json.loads(found))
        result = self.work(figure, known)
        results.put(key, json.dumps(asdict(result)))
        return result


def _restored(saved: dict[str, Any]) -> Suggestions:
    captions = [
        Caption(**caption | {"claims": [Claim(**claim) for claim in caption["claims"]]})
        for caption in saved["captions"]
    ]
    neighbours, related = ([Neighbour(**n) for n in saved[k]] for k in ("neighbours", "related"))
    existing = [ExistingCaption(**caption) for caption in saved["existing"]]
    return Suggestions(saved["image"], captions, neighbours, existing, saved["notes"], related)
