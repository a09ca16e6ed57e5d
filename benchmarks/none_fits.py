"""How often `witcap rank` says that no caption fits, with and without the true one in the list.

usage: none_fits.py ROWS [WITHOUT...]

Each image's list has the five wrong captions of ROWS that score highest for it.
"""

import sys

from witcap import Ranker, Sources


def main(rows: str, *without: str) -> None:
    figures, ranker = list(Sources([rows]).figures()), Ranker()
    captions = list(dict.fromkeys(figure.caption for figure in figures))
    lacking = having = first = 0
    for figure, whole in zip(figures, ranker.rank_figures(figures, captions, without), strict=True):
        own = {other.caption for other in figures if other.image == figure.image}
        wrong = [line.text for line in whole.ranking if line.text not in own][:5]
        lacking += not ranker.rank_figure(figure, wrong, without=without).fits
        having += not ranker.rank_figure(figure, [*wrong, figure.caption], without=without).fits
        first += whole.ranking[0].text in own
    print(
        f"None fits: {lacking / len(figures):.1%} without the true caption, and "
        f"{having / len(figures):.1%} with it. R@1: {first / len(figures):.1%}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
