"""The generators' words as T5's pieces, and back.

Each word is cut up alone, so that it has the same pieces in the context and in a caption.
"""

from collections.abc import Sequence
from functools import lru_cache

from tokenizers import Tokenizer

from witcap.embed.hub import model_file
from witcap.generate.t5_model import T5_UNKNOWN
from witcap.generate.tokens import split
from witcap.words import fold

_SPACE = "▁"


class Pieces:
    def __init__(self, model: str) -> None:
        self._model = Tokenizer.from_file(str(model_file(model, "tokenizer.json"))).model
        self.of = lru_cache(maxsize=1 << 18)(self._cut)

    def words(self, pieces: Sequence[int]) -> list[str]:
        parts = (
            " unk" if piece == T5_UNKNOWN else self._model.id_to_token(piece) for piece in pieces
        )
        text = "".join(parts).replace(_SPACE, " ")
        return list(split.__wrapped__(text))

    def _cut(self, word: str) -> tuple[int, ...]:
        """T5 lacks many accented letters, so accents are dropped here and put back later."""
        plain = "".join(fold(c).capitalize() if c.isupper() else fold(c) for c in word)
        spaced = _SPACE + plain if word[0].isalnum() else plain
        pieces = tuple(token.id for token in self._model.tokenize(spaced))
        return pieces if pieces and T5_UNKNOWN not in pieces else (T5_UNKNOWN,)
