"""The multilingual MiniLM's tokens, from SentencePiece.

Its tokenizer.json gives the same ones, and takes a quarter of `rank`'s time to load.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

# XLM-R's ids are SentencePiece's plus one, apart from these.
_START, _END, _UNKNOWN = 0, 2, 3


class XlmrPieces:
    def __init__(self, path: Path) -> None:
        self._model = SentencePieceProcessor(str(path))

    def tables(self, texts: Sequence[str], length: int) -> tuple[Tensor, Tensor]:
        """(batch, tokens) ids, and which of them aren't padding."""
        pieces = (self._model.encode(text)[: length - 2] for text in texts)
        rows = [[_START, *(n + 1 if n else _UNKNOWN for n in row), _END] for row in pieces]
        ids = pad_sequence([*map(torch.tensor, rows)], batch_first=True, padding_value=-1)
        return ids.clamp(min=0), ids >= 0

    def number_of(self, word: str) -> int | None:
        """If it is one token."""
        number = self._model.piece_to_id(f"▁{word}")
        return number + 1 if number else None
