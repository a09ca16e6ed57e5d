"""Frozen BERT models (MiniLM is one), giving states for tokens, for words or for whole texts.

Like SigLIP's, the forward pass is here to spare every command the import of transformers.
The tests compare it with `transformers.BertModel`.
"""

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

from witcap.errors import WitcapError
from witcap.frozen.catalogue import BERT, MINILM
from witcap.frozen.description import FrozenModel, TextPreprocessing
from witcap.frozen.encoder import Encoder
from witcap.frozen.hub import WEIGHTS
from witcap.frozen.linear import DTYPES, Linear, frozen_linear
from witcap.frozen.tensor_file import TensorFile
from witcap.frozen.xlmr_pieces import XlmrPieces

# Marks and single letters take up about this share of a vocabulary, at its start.
_FIRST_WORD = 0.065


class Bert(Encoder):
    own_text = TextPreprocessing(length=128)  # the most that MiniLM was trained on

    def __init__(self, model: FrozenModel, device: torch.device, layers: int | None = None) -> None:
        """`layers` stops after that many; None runs them all."""
        super().__init__(model, device)
        self.layers = layers
        self.key = f"{self.key}[:{layers}]"
        self._linears: dict[str, Linear] = {}
        self._norms: dict[str, list[Tensor]] = {}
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
        if self._quick:
            ids = torch.from_numpy(self._quick.table(texts, self.text.length))
            tables = ids.clamp(min=0), ids >= 0
        else:
            tables = _tables(self._encode(list(texts), self.text.length))
        states, mask = self._run(*tables)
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
        if self._quick:
            return self._quick.number_of(word)
        with self._tokenizing:
            return self._tokenizer.token_to_id(self._word_mark + word)

    def _run(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        tensors, mask = self._tensors, mask.to(self.device)
        states = (
            tensors["embeddings.word_embeddings.weight"][ids].float()
            + tensors["embeddings.position_embeddings.weight"][: ids.shape[1]]
            + tensors["embeddings.token_type_embeddings.weight"][0]
        )
        states = self._norm(states.to(self.device), "embeddings")
        states = states.to(DTYPES[self.precision])
        for layer in range(self._config["num_hidden_layers"])[: self.layers]:
            states = self._layer(states, mask, f"encoder.layer.{layer}")
        return states.float(), mask

    def _layer(self, states: Tensor, mask: Tensor, name: str) -> Tensor:
        q, k, v = (  # (batch, heads, tokens, width / heads)
            self._linear(states, f"{name}.attention.self.{part}")
            .unflatten(-1, (self._config["num_attention_heads"], -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(q, k, v, mask[:, None, None])
        attended = self._linear(
            attended.transpose(1, 2).flatten(2), f"{name}.attention.output.dense"
        )
        states = self._norm(states + attended, f"{name}.attention.output")
        hidden = functional.gelu(self._linear(states, f"{name}.intermediate.dense"))
        return self._norm(states + self._linear(hidden, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, states: Tensor, name: str) -> Tensor:
        if name not in self._linears:
            weight, bias = (
                self._tensors[f"{name}.{part}"].to(self.device) for part in ("weight", "bias")
            )
            self._linears[name] = frozen_linear(weight, bias, self.precision)
        return self._linears[name](states)

    def _norm(self, states: Tensor, name: str) -> Tensor:
        if name not in self._norms:
            parts = (self._tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
            self._norms[name] = [part.to(states, copy=True) for part in parts]
        weight, bias = self._norms[name]
        return functional.layer_norm(
            states, weight.shape, weight, bias, self._config["layer_norm_eps"]
        )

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
    def _quick(self) -> XlmrPieces | None:
        return XlmrPieces(self._files) if self.name == MINILM else None

    @cached_property
    def _word_mark(self) -> str:
        """SentencePiece marks where a word starts, and WordPiece where it goes on."""
        return "▁" if isinstance(self._tokenizer.model, Unigram) else ""

    @cached_property
    def _tensors(self) -> TensorFile:
        def plain(name: str) -> str:
            """Google's checkpoints keep TensorFlow's names for a norm's weight and bias."""
            return name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")

        return TensorFile(self._files.path(WEIGHTS), plain)


def _tables(encodings: list[Encoding]) -> tuple[Tensor, Tensor]:
    """(batch, tokens) ids, and which of them aren't padding."""
    ids, masks = zip(*((e.ids, e.attention_mask) for e in encodings), strict=True)
    return torch.tensor(ids), torch.tensor(masks).bool()
