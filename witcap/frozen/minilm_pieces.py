"""The multilingual MiniLM's tokens, from SentencePiece.

Its tokenizer.json gives the same ones for ordinary text, but loading that adds a fifth to `rank`.
This can load on another thread while torch is imported, and so it imports no torch.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from sentencepiece import SentencePieceProcessor

from witcap.frozen.catalogue import MINILM
from witcap.frozen.hub import ModelFiles, loading

_FILE = "sentencepiece.bpe.model"
# The model's ids are SentencePiece's plus one, apart from these.
_START, _END, _UNKNOWN = 0, 2, 3


def load_ahead() -> None:
    if (files := ModelFiles.find(MINILM)).downloaded(_FILE):
        _loading(files)


def token_ids(files: ModelFiles, text: str, length: int) -> list[int]:
    pieces = _model(files).encode(text)[: length - 2]
    return [_START, *(number + 1 if number else _UNKNOWN for number in pieces), _END]


def word_id(files: ModelFiles, word: str) -> int | None:
    """If it is one token."""
    return number + 1 if (number := _model(files).piece_to_id(f"▁{word}")) else None


def _model(files: ModelFiles) -> SentencePieceProcessor:
    with loading(files.place):
        return _loading(files).result()


@cache
def _loading(files: ModelFiles) -> Future[SentencePieceProcessor]:
    return ThreadPoolExecutor(1).submit(SentencePieceProcessor, str(files.path(_FILE)))
