"""Frozen BERT models (MiniLM is one), giving states for tokens, for words or for whole texts."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from tokenizers.models import Unigram
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from witcap.errors import WitcapError
from witcap.frozen import minilm_pieces
from witcap.frozen.catalogue import BERT, MINILM
from witcap.frozen.description import FrozenModel, TextPreprocessing
from witcap.frozen.encoder import Encoder
from witcap.frozen.runtime import Input, Pass

# Marks and single letters take up about this share of a vocabulary, at its start.
_FIRST_WORD = 0.065
_TOKENS = "embeddings.word_embeddings.weight"


class Bert(Encoder):
    own_text = TextPreprocessing(length=128)  # the most that MiniLM was trained on

    def __init__(self, model: FrozenModel, device: torch.device, layers: int | None = None) -> None:
        """`layers` stops after that many; None runs them all."""
        super().__init__(model, device)
        self.layers = layers
        self.key = f"{self.key}[:{layers}]"
        self._tokenizing = threading.Lock()

    @property
    def width(self) -> int:
        return self._config["hidden_size"]

    def rarity(self, word: str) -> float:
        """From 0 to 1. A BERT vocabulary lists its whole words from common to rare."""
        number = self._number_of(word)
        size = self._config["vocab_size"]
        if number is None:
            return 1.0
        return (math.log(max(number - _FIRST_WORD * size, 1)) / math.log(size)) ** 2

    def token_states(self, texts: Sequence[str], length: int) -> Tensor:
        """(batch, length, width), each text cut or padded to `length` tokens."""
        return self._run(*_tables(self._encode(list(texts), length, pad_to=length)))[0]

    def word_states(self, spans: Sequence[Sequence[str]]) -> list[Tensor]:
        """For each span, (words, width): the mean over each word's pieces."""
        encodings = self._encode(
            [list(span) for span in spans], self.text.length, is_pretokenized=True
        )
        states, _ = self._run(*_tables(encodings))
        owners = torch.tensor([[-1 if w is None else w for w in e.word_ids] for e in encodings])
        numbers = torch.arange(max(map(len, spans)))
        pieces = (numbers[:, None] == owners[:, None]).to(states)  # (batch, words, tokens)
        means = pieces @ states / pieces.sum(-1, keepdim=True).clamp(min=1)
        return [mean[: len(span)] for mean, span in zip(means, spans, strict=True)]

    def sentence_vectors(self, texts: Sequence[str]) -> Tensor:
        """(batch, width) unit vectors, pooled as sentence-transformers does."""
        if self.name == MINILM:
            rows = (minilm_pieces.token_ids(self._files, text, self.text.length) for text in texts)
            ids = pad_sequence([*map(torch.tensor, rows)], batch_first=True, padding_value=-1)
            states, mask = self._run(ids.clamp(min=0), ids >= 0)
        else:
            states, mask = self._run(*_tables(self._encode(list(texts), self.text.length)))
        return functional.normalize((states * mask[..., None]).sum(1), dim=-1)

    def _encode(
        self,
        texts: list[Any],
        length: int,
        pad_to: int | None = None,
        is_pretokenized: bool = False,
    ) -> list[Encoding]:
        with self._tokenizing:
            self._tokenizer.enable_truncation(min(length, self._config["max_position_embeddings"]))
            self._tokenizer.enable_padding(length=pad_to)
            return self._tokenizer.encode_batch(texts, is_pretokenized=is_pretokenized)

    def _number_of(self, word: str) -> int | None:
        if self.name == MINILM:
            return minilm_pieces.word_id(self._files, word)
        with self._tokenizing:
            return self._tokenizer.token_to_id(self._word_mark + word)

    def _run(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        table = self.tensors[_TOKENS if _TOKENS in self.tensors else f"bert.{_TOKENS}"]
        return self._pass(table[ids].float(), mask)[0].float(), mask.to(self.device)

    @cached_property
    def _pass(self) -> Pass:
        def build() -> Any:
            model = self._files.pretrained("BertModel", add_pooling_layer=False)
            model.encoder.layer = model.encoder.layer[: self.layers]
            del model.embeddings.word_embeddings  # most of its size, and few rows are ever read
            return model

        def forward(model: Any, tokens: Tensor, mask: Tensor) -> tuple[Tensor]:
            # ONNX Runtime doesn't broadcast it over the queries.
            bias = torch.where(mask, 0.0, -1e4)[:, None, None].expand(-1, 1, mask.shape[1], -1)
            return (model.encoder(model.embeddings(inputs_embeds=tokens), bias).last_hidden_state,)

        inputs = [Input(("batch", "tokens", self.width)), Input(("batch", "tokens"), torch.bool)]
        return Pass(self, "text", build, forward, inputs)

    @cached_property
    def _config(self) -> dict[str, Any]:
        config = self._files.config()
        if config.get("model_type") != "bert" or config.get("hidden_act") != "gelu":
            raise WitcapError(f"{self.name}: this isn't a BERT model; try {BERT}")
        return config

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._files.path("tokenizer.json")))

    @cached_property
    def _word_mark(self) -> str:
        """SentencePiece marks where a word starts, and WordPiece where it goes on."""
        return "▁" if isinstance(self._tokenizer.model, Unigram) else ""


def _tables(encodings: list[Encoding]) -> tuple[Tensor, Tensor]:
    """(batch, tokens) ids, and which of them aren't padding."""
    ids, masks = zip(*((e.ids, e.attention_mask) for e in encodings), strict=True)
    return torch.tensor(ids), torch.tensor(masks).bool()
