"""Fitting the model that finds a cataloguer's notes. It replaces the shipped one.

python -m witcap.train.housekeeping data/housekeeping ROWS...

The captions and the articles of ROWS give further sentences that are no notes.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from witcap.sources.read import Sources
from witcap.text.housekeeping import SIZE, WEIGHTS, features
from witcap.text.sentences import sentences

_CAPTIONS_OF_A_SOURCE, _CAPTIONS_WEIGHT, _PENALTY = 8000, 0.3, 0.02


def fit(texts: Sequence[str], is_note: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """The weights, and then the bias."""
    found = [[*features(text)] for text in texts]
    values = [value for own in found for value in (*[max(len(own), 1) ** -0.5] * len(own), 1.0)]
    starts = np.cumsum([0, *(len(own) + 1 for own in found)])
    places = [place for own in found for place in (*own, SIZE)]
    table = csr_array((values, places, starts), shape=(len(texts), SIZE + 1))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = table @ weights
        total = worth @ (np.logaddexp(0, odds) - is_note * odds) + _PENALTY * weights @ weights / 2
        return total, table.T @ (worth * (expit(odds) - is_note)) + _PENALTY * weights

    return minimize(loss, np.zeros(SIZE + 1), jac=True, method="L-BFGS-B").x


def main(folder: str, *sources: str) -> None:
    files = sorted(Path(folder).glob("*.tsv"))
    lines = [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()]
    examples = [(text, label == "note", 1.0) for label, text in lines]
    for source in sources:
        for figure in Sources([source], "all", limit=_CAPTIONS_OF_A_SOURCE).figures():
            own = (*sentences(figure.caption), *sentences(figure.context.text)[1:3])
            examples += [(text, False, _CAPTIONS_WEIGHT) for text in own]
    texts, is_note, worth = zip(*examples, strict=True)
    WEIGHTS.write_bytes(fit(texts, np.array(is_note), np.array(worth)).astype("<f2").tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
