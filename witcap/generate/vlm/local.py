"""Several answers from a model on this computer, which reads the picture and the question once."""

import re
from collections.abc import Mapping

import torch
from PIL import Image
from torch import Tensor

from witcap.frozen.vlm import Vlm
from witcap.generate.vlm.chat import Answer, Question
from witcap.text.sentences import sentences

# A draw keeps to tokens with this share of the likeliest one's chance. Rarer ones bring nonsense.
_LEAST_SHARE = 0.3
# Ordinary words that the vocabulary holds whole only with a capital, as it does names.
_NOT_NAMES = frozenset({"jersey", "cape", "plaza", "riverside"})
_ENDED = re.compile(r"(?:[a-z]{4}|\d{4})[.!?][\"”)]?$|[。।]$|\S[^\S\n]*\n")


class LocalModel:
    def __init__(self, vlm: Vlm) -> None:
        self._vlm = vlm
        self.key = vlm.key

    def load(self) -> None:
        self._vlm.load()

    @torch.inference_mode()
    def answers(self, picture: Image.Image | None, question: Question, count: int) -> list[Answer]:
        """The likeliest tokens, then draws from a fixed seed. Each stops after one sentence."""
        vlm, chance = self._vlm, torch.Generator().manual_seed(0)
        asked = f"{question.background}\n\n{question.task}".strip()
        logits, cache = vlm.read(vlm.inputs(picture, asked, question.opening))
        opening = vlm.tokenizer.encode(question.opening, add_special_tokens=False)
        written: list[list[int]] = [[] for _ in range(count)]
        # Answers that agree so far share a row of the cache, and a finished one gives its row up.
        rows = dict.fromkeys(range(count), 0)
        favour = self._favour(question.favour, logits.shape[1])
        for left in reversed(range(question.most_tokens)):
            going: dict[tuple[int, int], int] = {}
            for number, row in list(rows.items()):
                own = logits[row] + favour
                own[written[number]] = logits[row, written[number]]  # or it would say them again
                token = _next_token(own, chance if number else None)
                written[number].append(token)
                if token in vlm.end_tokens or _has_ended(self._text(written[number])):
                    del rows[number]
                else:
                    rows[number] = going.setdefault((row, token), len(going))
            if not (going and left):
                break
            sources, tokens = torch.tensor(list(going)).T
            if sources.tolist() != list(range(len(logits))):
                cache.reorder_cache(sources)
            logits, cache = vlm.step(tokens, cache)
        lines = (self._text([*opening, *tokens]).strip().partition("\n")[0] for tokens in written)
        firsts = ("".join(sentences(line)[:1]) for line in lines)
        # Only a question in English has an opening.
        texts = map(self._with_names, firsts) if question.opening else firsts
        return [Answer(text, number not in rows) for number, text in enumerate(texts) if text]

    def _text(self, tokens: list[int]) -> str:
        return self._vlm.tokenizer.decode(tokens, skip_special_tokens=True)

    def _favour(self, bonuses: Mapping[str, float], size: int) -> Tensor:
        favour = torch.zeros(size)
        for word, bonus in bonuses.items():
            if len(tokens := self._tokens(word)) == 1:
                favour[tokens] = bonus
        return favour

    def _with_names(self, text: str) -> str:
        """It may write `baltimore`. Its vocabulary has a token for that only with a capital."""

        def cased(word: re.Match[str]) -> str:
            is_a_name = len(self._tokens(word[0].title())) == 1 < len(self._tokens(word[0]))
            return word[0].title() if is_a_name and word[0] not in _NOT_NAMES else word[0]

        return re.sub(r"(?<= )[a-z]{4,}\b", cased, text)

    def _tokens(self, word: str) -> list[int]:
        return self._vlm.tokenizer.encode(f" {word}", add_special_tokens=False)


def _next_token(logits: Tensor, chance: torch.Generator | None) -> int:
    if chance is None:
        return int(logits.argmax())
    shares = (logits - logits.max()).exp()
    (likely,) = (shares >= _LEAST_SHARE).nonzero(as_tuple=True)
    return int(likely[torch.multinomial(shares[likely], 1, generator=chance)])


def _has_ended(text: str) -> bool:
    """After a short word a full stop may mark an abbreviation, and the next word tells."""
    return bool(_ENDED.search(text)) or ("." in text and len(sentences(text)) > 1)
