"""The generators' words as T5's pieces, and back.

Each word is cut up alone, so that it has the same pieces in the context and in a caption.
"""

from collections.abc import Sequence

from tokenizers import Tokenizer

from witcap.text import rules
from witcap.text.tokens import split_once
from witcap.text.words import fold

T5_PAD, T5_END, T5_UNKNOWN = range(3)  # the decoder starts from T5_PAD
_SPACE = "▁"


class Pieces:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._model = tokenizer.model
        self.of = rules.cached(1 << 18)(self._cut)

    def words(self, pieces: Sequence[int]) -> list[str]:
        parts = (
            " unk" if piece == T5_UNKNOWN else self._model.id_to_token(piece) for piece in pieces
        )
        return list(split_once("".join(parts).replace(_SPACE, " ")))

    def _cut(self, word: str) -> tuple[int, ...]:
        """T5 lacks many accented letters, so accents are dropped here and put back later."""
        plain = "".join(fold(c).capitalize() if c.isupper() else fold(c) for c in word)
        spaced = _SPACE + plain if word[0].isalnum() else plain
        pieces = tuple(token.id for token in self._model.tokenize(spaced))
        return pieces if pieces and T5_UNKNOWN not in pieces else (T5_UNKNOWN,)
