"""The multilingual MiniLM's tokens, from SentencePiece.

Its tokenizer.json gives the same ones. Either takes a second to load, but this one can do so on
another thread while torch is imported, and so it imports no torch.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from sentencepiece import SentencePieceProcessor

from witcap.frozen.catalogue import MINILM
from witcap.frozen.hub import ModelFiles, loading

_FILE = "sentencepiece.bpe.model"
# XLM-R's ids are SentencePiece's plus one, apart from these.
_START, _END, _UNKNOWN = 0, 2, 3


@lru_cache(1)
def _loading(files: ModelFiles) -> Future[SentencePieceProcessor]:
    thread = ThreadPoolExecutor(1)
    model = thread.submit(SentencePieceProcessor, str(files.path(_FILE)))
    thread.shutdown(wait=False)
    return model


def load_ahead() -> None:
    if (files := ModelFiles.find(MINILM)).downloaded(_FILE):
        _loading(files)


class XlmrPieces:
    def __init__(self, files: ModelFiles) -> None:
        try:
            with loading(files.place):
                self._model = _loading(files).result()
        finally:
            _loading.cache_clear()

    def table(self, texts: Sequence[str], length: int) -> np.ndarray:
        """(batch, tokens) ids, filled up with -1."""
        pieces = (self._model.encode(text)[: length - 2] for text in texts)
        rows = [[_START, *(n + 1 if n else _UNKNOWN for n in row), _END] for row in pieces]
        longest = max(map(len, rows))
        return np.array([row + [-1] * (longest - len(row)) for row in rows], np.int64)

    def number_of(self, word: str) -> int | None:
        """If it is one token."""
        number = self._model.piece_to_id(f"▁{word}")
        return number + 1 if number else None
