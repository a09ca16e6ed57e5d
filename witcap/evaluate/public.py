"""The metrics of `witcap eval`, for captions and scores that a caller holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from witcap.errors import UsageError
from witcap.evaluate.captions import CaptionScorer, Case, Comparison, Estimate, compare
from witcap.evaluate.retrieval import Ranks, RetrievalScores
from witcap.figure import BadRow, Figure, text_of


@dataclass(frozen=True)
class CaptionScores:
    metrics: dict[str, Estimate]
    rows: dict[str, list[float]]  # by metric


def score_captions(predictions: Iterable[Any], references: Iterable[Any]) -> CaptionScores:
    """Each row's prediction is a caption, a ranked list of them, or witcap's `Suggestions`.

    Each row's reference is a caption or a list of them.
    """
    scorer = _scorer(references)
    texts = _predictions(predictions, scorer)
    metrics = scorer.score(texts)
    del metrics["unsupported_percent"]  # which needs the context
    return CaptionScores(metrics, scorer.by_row(texts))


def compare_captions(
    first: Iterable[Any], second: Iterable[Any], references: Iterable[Any]
) -> dict[str, Comparison]:
    """By metric, how far the first system is ahead of the second, by a paired bootstrap."""
    scorer = _scorer(references)
    return compare(scorer, _predictions(first, scorer), _predictions(second, scorer))


def score_ranking(scores: Any, answers: Sequence[Any] | None = None) -> RetrievalScores:
    """`scores` is (queries, candidates). Each query's answers are by default the diagonal's."""
    table = np.asarray(scores, np.float64)
    if table.ndim != 2 or not table.size:
        raise UsageError(f"scores of shape {table.shape} aren't a table; give queries × candidates")
    given = range(len(table)) if answers is None else answers
    right = [set(np.atleast_1d(list(a) if isinstance(a, set) else a).tolist()) for a in given]
    columns = set(range(table.shape[1]))
    if len(right) != len(table) or not all(own and own <= columns for own in right):
        raise UsageError("the answers don't fit the scores; give each row its right columns")
    return Ranks.of(table, right).scores()


def _scorer(references: Iterable[Any]) -> CaptionScorer:
    cases = [Case(Figure(), _texts(row)) for row in _rows(references)]
    if len(cases) < 2:
        raise UsageError("CIDEr needs two rows or more; give a list with each row's references")
    if empty := [number for number, case in enumerate(cases) if not case.references]:
        raise UsageError(f"row {empty[0]} has no reference; leave it out")
    return CaptionScorer(cases)


def _predictions(predictions: Iterable[Any], scorer: CaptionScorer) -> list[list[str]]:
    texts = [_texts(row) for row in _rows(predictions)]
    if len(texts) != len(scorer.cases):
        raise UsageError(
            f"there are {len(texts)} predictions for {len(scorer.cases)} rows; give one for each"
        )
    return texts


def _rows(rows: Any) -> Iterable[Any]:
    if hasattr(rows, "itertuples"):
        return rows.itertuples(False, None)
    if hasattr(rows, "keys") and not hasattr(rows, "index"):
        raise UsageError("a dict has no order of rows; give lists in the same order")
    return [rows] if isinstance(rows, str) else rows


def _texts(row: Any) -> list[str]:
    if isinstance(row, BadRow):
        return []
    row = getattr(row, "captions", row)
    items = row if isinstance(row, Iterable) and not isinstance(row, str) else [row]
    return [text for item in items if (text := text_of(getattr(item, "text", item)).strip())]
