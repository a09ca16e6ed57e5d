"""Captioning every row of a source, with a journal that lets a stopped run go on."""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from witcap.api.captioner import Caption, Captioner, Suggestions
from witcap.check.claims import Claim
from witcap.errors import WitcapError
from witcap.figure import BadRow, ExistingCaption, Figure, Row
from witcap.index.search import Neighbour
from witcap.progress import notes
from witcap.text.language import is_english
from witcap.version import code_digest
from witcap.wiki.links import with_embedded_record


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
    run = _run_key(captioner, count, without)
    has_warned = False
    with _journal(journal) as db:
        for row in rows:
            if isinstance(row, BadRow):
                yield row
                continue
            if not is_english(row) and not has_warned:
                notes.warning("Some rows aren't English; each has a note on what that means.")
                has_warned = True
            try:
                known = sorted((references or {}).get(row, ()))
                figure = with_embedded_record(row, captioner.loader)
                yield _caption_once(db, run, figure, captioner, count, without, known)
            except WitcapError as error:
                yield BadRow(row.image_name, str(error))


def _run_key(captioner: Captioner, count: int, without: Collection[str]) -> str:
    """All that a result depends on, besides its row."""
    generators = captioner.generators
    encoders = [e for g in generators for e in (g.image_encoder, g.text_encoder) if e]
    encoders.append(captioner.reranker.embedder.image_encoder)
    index = None
    if "retrieval" not in without:
        # Opening the index here makes a damaged one stop the run, not fail each row.
        index = captioner.index.manifest.fingerprints
        encoders.append(captioner.index.embedder.image_encoder)
    models = (captioner.digests, [g.name for g in generators], [e.key for e in encoders])
    return repr((code_digest(), models, index, count, sorted(set(without))))


def _caption_once(
    db: sqlite3.Connection,
    run: str,
    figure: Figure,
    captioner: Captioner,
    count: int,
    without: Collection[str],
    references: list[str],
) -> Suggestions:
    pixels = "" if "image" in without else captioner.loader.load(figure.image).digest
    key = hashlib.sha256(repr((run, figure, pixels, references)).encode()).digest()
    if found := db.execute("select result from results where key = ?", [key]).fetchone():
        saved = json.loads(found[0])
        captions = [
            Caption(**caption | {"claims": [Claim(**claim) for claim in caption["claims"]]})
            for caption in saved["captions"]
        ]
        neighbours, related = (
            [Neighbour(**n) for n in saved[k]] for k in ("neighbours", "related")
        )
        existing = [ExistingCaption(**caption) for caption in saved["existing"]]
        return Suggestions(saved["image"], captions, neighbours, existing, saved["notes"], related)
    result = captioner.caption_figure(figure, count=count, without=without, references=references)
    with db:
        db.execute("insert into results values (?, ?)", [key, json.dumps(asdict(result))])
    return result


@contextmanager
def _journal(path: Path | None) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path or "")) as db:
        db.execute(
            "create table if not exists results (key blob primary key, result text not null)"
        )
        yield db
