"""How many swapped captions `witcap page` doubts, and how many of the others.

usage: swaps.py ROWS

Two captions change places in each article of ROWS that has two. The baseline is `fit` alone.
"""

import random
import sys
from collections import defaultdict
from dataclasses import replace

from witcap import Checker, Ranker, Sources
from witcap.figure import Figure
from witcap.review.reviewer import DOUBTFUL_BELOW, Reviewer
from witcap.review.reviews import FigureReview
from witcap.review.swaps import Swaps


def main(rows: str) -> None:
    articles: defaultdict[str, list[Figure]] = defaultdict(list)
    for figure in Sources([rows]).figures():
        articles[figure.article].append(figure)
    ranker, chance = Ranker(), random.Random(0)
    reviewer = Reviewer(ranker, Checker(ranker.embedder))
    reviews: dict[str, list[FigureReview]] = {"Swapped": [], "Others": []}
    for figures in (figures for figures in articles.values() if len(figures) > 1):
        pair = chance.sample(range(len(figures)), 2)
        for number, caption in zip(pair, [figures[n].caption for n in pair[::-1]], strict=True):
            figures[number] = replace(figures[number], caption=caption)
        swaps = Swaps(figures, ranker)
        for number, figure in enumerate(figures):
            review = reviewer.judged(figure, number, swaps)
            reviews["Swapped" if number in pair else "Others"].append(review)
    for label, found in reviews.items():
        doubted = sum(review.verdict in ("conflict", "doubtful") for review in found) / len(found)
        conflicts = sum(review.verdict == "conflict" for review in found) / len(found)
        by_fit = sum((review.fit or 0) < DOUBTFUL_BELOW for review in found) / len(found)
        print(
            f"{label}: {doubted:.1%} of {len(found)} doubted, {conflicts:.1%} as conflicts; "
            f"{by_fit:.1%} by fit alone"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
