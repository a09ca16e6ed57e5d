"""Scoring suggested captions against the real ones, beside the trivial baselines."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from witcap.evaluate import caption_metrics as metrics
from witcap.figure import Figure
from witcap.text.common_words import CommonWords
from witcap.text.description import description_sentences
from witcap.text.file_wording import file_wording
from witcap.text.names import Support, name_words
from witcap.text.sentences import sentences
from witcap.text.words import fold, words

SUGGESTIONS = 5
_FULLER_WORDS = 9
_RESAMPLES = 1000

Metric = Callable[[np.ndarray], float]  # of the sum of the rows' statistics


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # the ends of a 95% bootstrap interval over rows
    high: float


@dataclass(frozen=True)
class Comparison:
    """One system's score less another's, with the same rows drawn for both."""

    difference: float
    low: float
    high: float
    p: float  # two-sided, for no difference


@dataclass(frozen=True)
class Case:
    """A figure, and every caption that people wrote for its image there."""

    figure: Figure
    references: list[str]


def cases_of(figures: Sequence[Figure]) -> list[Case]:
    cases: dict[object, Case] = {}
    for number, figure in enumerate(figures):
        key = (figure.image, figure.context) if figure.image else number
        cases.setdefault(key, Case(figure, [])).references.append(figure.caption)
    return list(cases.values())


def baselines(cases: Sequence[Case]) -> dict[str, list[list[str]]]:
    """What can be had with no model. They read every input, whatever the model is denied."""
    contexts = [case.figure.context for case in cases]
    chance = random.Random(0)

    def unrelated(case: Case) -> list[str]:
        drawn = chance.sample(cases, min(len(cases), 10 * SUGGESTIONS))
        article = case.figure.article
        others = (o for o in drawn if not (article and o.figure.article == article))
        return [other.references[0] for other in others if other is not case][:SUGGESTIONS]

    described = [description_sentences(context.file_description)[:1] for context in contexts]
    names = [[file_wording(context)] for context in contexts]
    # A row with no English description falls back on its file name.
    descriptions = [list(first) or name for first, name in zip(described, names, strict=True)]
    return {
        **({"description": descriptions} if any(described) else {}),
        "file name": names,
        "page title": [[context.page_title] for context in contexts],
        "first sentence": [sentences(context.text)[:1] for context in contexts],
        "unrelated captions": [unrelated(case) for case in cases],
    }


def inputs_used(cases: Sequence[Case], without: Collection[str]) -> dict[str, int]:
    """For each input, how many rows gave the models one."""
    contexts = [case.figure.context.without(without) for case in cases]
    has: dict[str, list[object]] = {
        "image": ["image" not in without and case.figure.image for case in cases],
        "file-name": [context.file_name for context in contexts],
        "description": [context.is_described for context in contexts],
        "title": [context.title for context in contexts],
        "text": [context.text for context in contexts],
    }
    return {name: sum(map(bool, values)) for name, values in has.items()}


class CaptionScorer:
    def __init__(self, cases: Sequence[Case], vectors: Any = None) -> None:
        """`vectors` are gensim's; without them WEmbSim is left out."""
        self.cases = cases
        self.cider = metrics.Cider([case.references for case in cases])
        self.vectors = vectors
        texts = {text for case in cases for text in (*case.references, case.figure.context.text)}
        self.is_common = CommonWords(texts)
        self._supports = [Support(case.figure.context, self.is_common) for case in cases]

    def by_row(self, suggestions: Sequence[Sequence[str]]) -> dict[str, list[float]]:
        """The metrics that are means over rows. No suggestion scores as an empty caption."""
        pairs = self.pairs(suggestions)
        ciders = [[self.cider.score(text, real) for text in texts] for texts, real in pairs]
        rows = {
            "cider": [row[0] for row in ciders],
            "cider_best_of_5": [max(row) for row in ciders],
            "rouge_l": [metrics.rouge_l(texts[0], real) for texts, real in pairs],
        }
        if self.vectors is not None:
            rows["wembsim"] = [
                float(np.mean([metrics.wembsim(text, real, self.vectors) for text in texts]))
                for texts, real in pairs
            ]
        return rows

    def bleu_counts(self, suggestions: Sequence[Sequence[str]]) -> list[list[int]]:
        return [metrics.bleu_counts(texts[0], real) for texts, real in self.pairs(suggestions)]

    def pairs(self, suggestions: Sequence[Sequence[str]]) -> list[tuple[list[str], list[str]]]:
        return [
            (list(texts[:SUGGESTIONS]) or [""], case.references)
            for texts, case in zip(suggestions, self.cases, strict=True)
        ]

    def score(self, suggestions: Sequence[Sequence[str]]) -> dict[str, Estimate]:
        pairs, rows = self.pairs(suggestions), self.by_row(suggestions)
        names = np.array([self._name_counts(texts[0], real) for texts, real in pairs])
        firsts = [texts[0] for texts, _ in pairs]
        unsupported = map(Support.unsupported, self._supports, firsts)
        commonest = Counter(firsts).most_common(1)[0][0]
        scores = {
            "cider": _mean(rows["cider"]),
            "cider_best_of_5": _mean(rows["cider_best_of_5"]),
            "bleu4": _bootstrap(self.bleu_counts(suggestions), metrics.bleu),
            "rouge_l": _mean(rows["rouge_l"]),
            "name_precision": _bootstrap(names[:, :2], _percent),
            "name_recall": _bootstrap(names[:, 2:], _percent),
            "unsupported_percent": _mean([100 * bool(found) for found in unsupported]),
            "with_fuller_percent": _mean([100 * any(map(_is_fuller, texts)) for texts, _ in pairs]),
            "commonest_percent": _mean([100 * (text == commonest) for text in firsts]),
        }
        if "wembsim" in rows:
            scores["wembsim"] = _mean(rows["wembsim"], digits=3)
        return scores

    def _name_counts(self, caption: str, references: Sequence[str]) -> list[int]:
        """Written names that a reference has, and all written; then the same the other way."""

        def names(texts: Sequence[str]) -> set[str]:
            found = (name[0] for text in texts for name in name_words(text, self.is_common))
            return {fold(name) for name in found if name[0].isalpha()}

        ours, theirs = names([caption]), names(references)
        in_references, in_caption = set(words(" ".join(references))), set(words(caption))
        return [len(ours & in_references), len(ours), len(theirs & in_caption), len(theirs)]


def compare(
    scorer: CaptionScorer, first: Sequence[Sequence[str]], second: Sequence[Sequence[str]]
) -> dict[str, Comparison]:
    ours, theirs = scorer.by_row(first), scorer.by_row(second)
    leads = {
        name: _lead([[v, 1] for v in ours[name]], [[v, 1] for v in theirs[name]], _ratio)
        for name in ours
    }
    bleu = _lead(scorer.bleu_counts(first), scorer.bleu_counts(second), metrics.bleu)
    return leads | {"bleu4": bleu}


def _lead(first: Any, second: Any, metric: Metric) -> Comparison:
    ours, our_draws = _resampled(first, metric)
    theirs, their_draws = _resampled(second, metric)
    gaps = our_draws - their_draws
    against = min(np.sum(gaps <= 0), np.sum(gaps >= 0))
    p = min(1.0, 2 * (against + 1) / (_RESAMPLES + 1))
    values = (ours - theirs, *np.percentile(gaps, [2.5, 97.5]), p)
    return Comparison(*(round(float(value), 3) for value in values))


def _is_fuller(text: str) -> bool:
    return len(words(text)) >= _FULLER_WORDS


def _percent(counts: np.ndarray) -> float:
    return 100 * counts[0] / max(counts[1], 1)


def _mean(values: Sequence[Any], digits: int = 1) -> Estimate:
    return _bootstrap([[value, 1] for value in values], _ratio, digits)


def _ratio(sums: np.ndarray) -> float:
    return sums[0] / sums[1]


def _bootstrap(rows: Any, metric: Metric, digits: int = 1) -> Estimate:
    whole, draws = _resampled(rows, metric)
    values = (whole, *np.percentile(draws, [2.5, 97.5]))
    return Estimate(*(round(float(value), digits) for value in values))


def _resampled(rows: Any, metric: Metric) -> tuple[float, np.ndarray]:
    """The metric of all the rows, and of each draw. Every call draws the same, which pairs them."""
    table, chance = np.array(rows, np.float64), np.random.default_rng(0)
    draws = (chance.integers(len(table), size=len(table)) for _ in range(_RESAMPLES))
    return metric(table.sum(axis=0)), np.array([metric(table[d].sum(axis=0)) for d in draws])
