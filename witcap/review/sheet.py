"""The sheet that `page` writes, an editor fills in and `apply` reads."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from witcap.check.claims import evidence_lines
from witcap.errors import WitcapError
from witcap.figure import text_of
from witcap.review.reviews import ArticleReview, BadArticle, FigureReview, Review, worst_first
from witcap.sources.choices import Choices
from witcap.sources.tables import find_table
from witcap.store.table_writing import unguarded
from witcap.wiki.dialect import folded
from witcap.wiki.edit.targets import Change

_OPENING = (
    *("article", "section", "file_name", "verdict", "to_check", "caption", "chosen_caption"),
    *("description", "alt", "chosen_alt", "evidence", "style", "existing"),
)
_CLOSING = ("fit", "notes", "error", "file_url", "page_url", "revision", "use", "image")


@dataclass(frozen=True)
class Chosen:
    """A row that the editor has filled in."""

    change: Change
    article: str = ""
    page_url: str = ""
    revision: str = ""
    suggestions: tuple[str, ...] = ()


def sheet_rows(reviews: Sequence[Review]) -> list[list[Any]]:
    """A header, the figures worst first, and then the articles that couldn't be read."""
    rows = [_cells(review, figure) for review, figure in worst_first(reviews)]
    rows += ({"article": r.url, "error": r.error} for r in reviews if isinstance(r, BadArticle))
    keys = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    header = [*_OPENING, *(key for key in keys if key not in _OPENING + _CLOSING), *_CLOSING]
    return [header, *([row.get(key) for key in header] for row in rows)]


def chosen_rows(path: Path, is_wikitext: bool = False) -> list[Chosen]:
    """A row that can't be read stops all, since it may have held a choice."""
    return [
        Chosen(
            Change(
                _required(row, "file_name", place),
                row.get("chosen_caption", ""),
                row.get("chosen_alt", ""),
                _use(row.get("use", ""), place),
                row.get("caption"),
                row.get("alt"),
                is_wikitext=is_wikitext,
            ),
            row.get("article", ""),
            row.get("page_url", ""),
            row.get("revision", ""),
            tuple(text for key, text in row.items() if "suggestion_" in key),
        )
        for place, row in _rows(path)
        if row.get("chosen_caption") or row.get("chosen_alt")
    ]


def _cells(review: ArticleReview, figure: FigureReview) -> dict[str, Any]:
    cells = vars(figure) | {"article": review.title, "page_url": review.url}
    cells = {key: cells.get(key) for key in _OPENING + _CLOSING}
    for prefix, suggestions in (("", figure.captions), ("alt_", figure.alts)):
        for number, suggestion in enumerate(suggestions, 1):
            cells[f"{prefix}suggestion_{number}"] = suggestion.text
            cells |= {f"kind_{number}": suggestion.label} if suggestion.kind else {}
            cells[f"{prefix}verdict_{number}"] = suggestion.verdict
    notes = ["It has no alt text of its own."] * figure.lacks_alt
    notes += [review.rule] * bool(figure.captions or figure.alts)
    return cells | {
        "evidence": evidence_lines(
            sorted(figure.claims, key=lambda claim: claim.status != "conflict")
        ),
        "style": "\n".join(finding.message for finding in figure.style),
        "existing": "\n".join(caption.with_page for caption in figure.existing),
        "notes": "\n".join(notes),
        "revision": review.revision,
    }


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    table = find_table(path, Choices(columns={"image": "file_name"}, quiet=True))
    headers = (
        [folded(header).replace(" ", "_") for header in table.columns.headers] if table else []
    )
    if not table or "file_name" not in headers or not {"chosen_caption", "chosen_alt"} & {*headers}:
        raise WitcapError(
            f"{path}: it needs the column file_name, and chosen_caption or chosen_alt; give the "
            "sheet that `witcap page --output` wrote"
        )
    for record in table.records():
        if record.error:
            raise WitcapError(record.error)
        cells = (unguarded(unicodedata.normalize("NFC", text_of(c))) for c in record.cells)
        yield f"{table.name}, line {record.line}", dict(zip(headers, cells, strict=False))


def _required(row: dict[str, str], key: str, place: str) -> str:
    if not row.get(key):
        raise WitcapError(f"{place}: {key} is empty; say which file the row is for")
    return row[key]


def _use(cell: str, place: str) -> int | None:
    if cell and not re.fullmatch(r"0*[1-9][0-9]{0,5}([.,]0+)?", cell):
        raise WitcapError(f"{place}: use is “{cell}”; give a whole number from 1, or nothing")
    return int(re.split("[.,]", cell)[0]) if cell else None
