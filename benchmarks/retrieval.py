"""What retrieval adds to CIDEr-D, with a paired bootstrap interval over the rows of every set.

usage: retrieval.py INDEX ROWS...

A row whose image isn't a local file is captioned without it.
"""

import sys

import numpy as np

from witcap import Captioner, Sources
from witcap.evaluate.caption_metrics import Cider
from witcap.wiki.addresses import is_url
from witcap.wiki.links import with_embedded_record

RESAMPLES = 10_000


def scores(captioner: Captioner, rows: str) -> np.ndarray:
    """(rows, 2): the first suggestion's score with retrieval, and without."""
    figures = [figure for figure in Sources([rows]).figures() if figure.caption]
    cider, table = Cider([[figure.caption] for figure in figures]), []
    for figure in (with_embedded_record(figure, captioner.loader) for figure in figures):
        lacks = ["image"] if not figure.image or is_url(figure.image.location) else []
        results = (
            captioner.caption_figure(figure, without=without)
            for without in (lacks, [*lacks, "retrieval"])
        )
        table.append([cider.score(r.captions[0].text, [figure.caption]) for r in results])
    return np.array(table)


def report(label: str, table: np.ndarray) -> None:
    draws = np.random.default_rng(0).integers(len(table), size=(RESAMPLES, len(table)))
    means = table[draws].mean(axis=1)
    low, high = np.percentile(100 * (means[:, 0] / means[:, 1] - 1), [2.5, 97.5])
    with_it, without = table.mean(axis=0)
    gain = 100 * (with_it / without - 1)
    print(f"{label}: {with_it:.1f} against {without:.1f}, {gain:+.1f}% ({low:+.1f} to {high:+.1f})")


def main(index: str, *sets: str) -> None:
    captioner = Captioner(index)
    tables = {rows: scores(captioner, rows) for rows in sets}
    for label, table in (tables | {"All": np.concatenate(list(tables.values()))}).items():
        report(label, table)


if __name__ == "__main__":
    main(*sys.argv[1:])
