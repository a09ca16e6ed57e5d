"""A frozen model that says whether one text follows from another, or contradicts it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from witcap.errors import ModelError
from witcap.frozen.catalogue import ENTAILMENT
from witcap.frozen.description import TextPreprocessing
from witcap.frozen.encoder import Encoder
from witcap.frozen.precision import find_precision

_LABELS = ("entailment", "neutral", "contradiction")


class Entailment(Encoder):
    """Any of transformers' classifiers that has a label named `entailment`."""

    own_text = TextPreprocessing(length=512)

    def choose_precision(self, device: torch.device) -> str:
        """Of the adapted layers, at inference."""
        return "int8" if find_precision(device) == "int8" else "float32"

    @torch.inference_mode()
    def chances(self, premise: str, hypothesis: str) -> list[float]:
        """That `hypothesis` follows, is left open, or is contradicted. A long pair is left open."""
        names, pair = self._names, self._tokenizer.encode(premise, hypothesis)
        if len(pair.ids) > self.text.length:
            return [0.0, 1.0, 0.0]
        logits = self._model(torch.tensor([pair.ids], device=self.device)).logits[0]
        named = dict(zip(names, logits.softmax(0).tolist(), strict=True))
        follows, contradicts = named["entailment"], named.get("contradiction", 0.0)
        return [follows, 1 - follows - contradicts, contradicts]

    def tokens(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)

    @cached_property
    def marks(self) -> Sequence[int]:
        """The tokens that open and close a text."""
        return self._tokenizer.encode("").ids

    @cached_property
    def labels(self) -> list[int]:
        """Where the three chances stand among the model's outputs."""
        if missing := set(_LABELS) - set(self._names):
            raise ModelError(f"{self.name}: it has no label named {min(missing)}; try {ENTAILMENT}")
        return [self._names.index(label) for label in _LABELS]

    @cached_property
    def config(self) -> dict[str, Any]:
        return self._files.config()

    def token_vectors(self, ids: Tensor) -> Tensor:
        return self.tensors["deberta.embeddings.word_embeddings.weight"][ids].float()

    def classifier(self) -> Any:
        """Layers of its own. Copies share their weights, unless those are to be rounded."""
        if self.precision == "int8":
            return self._loaded()
        return deepcopy(self._model, {id(weight): weight for weight in self._model.parameters()})

    @cached_property
    def _model(self) -> Any:
        return self._loaded()

    def _loaded(self) -> Any:
        """In float32, but for the table of tokens, which is most of its size."""
        model = self._files.pretrained("AutoModelForSequenceClassification", dtype="auto")
        table = model.get_input_embeddings()
        table.register_forward_hook(lambda _, __, rows: rows.float())
        for parameter in model.parameters():
            parameter.data = parameter.data if parameter is table.weight else parameter.data.float()
        return model.to(self.device)

    @cached_property
    def _names(self) -> list[str]:
        labels = self.config.get("id2label", {})
        names = [labels[number].lower() for number in sorted(labels, key=int)]
        if "entailment" not in names:
            raise ModelError(f"{self.name}: this isn't an entailment model; try {ENTAILMENT}")
        return names

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._files.path("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a text's own `[SEP]` stays text
        return tokenizer
