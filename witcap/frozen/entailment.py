"""A frozen model that says whether one text follows from another."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from tokenizers import Tokenizer

from witcap.errors import WitcapError
from witcap.frozen.catalogue import ENTAILMENT
from witcap.frozen.description import FrozenModel, TextPreprocessing
from witcap.frozen.encoder import Encoder
from witcap.frozen.hub import CONFIG, WEIGHTS, ModelFiles, loading
from witcap.frozen.precision import DTYPES

_OWN_TEXT = TextPreprocessing(length=192)


class Entailment(Encoder):
    """Any of transformers' classifiers that has a label named `entailment`."""

    def describe(self, given: FrozenModel) -> FrozenModel:
        self._files = ModelFiles.find(given.name, given.revision)
        return replace(given, revision=self._files.revision, text=given.text or _OWN_TEXT)

    @torch.inference_mode()
    def chance(self, premise: str, hypothesis: str) -> float:
        """That `hypothesis` follows. The longer of the two is cut to fit."""
        label, encoding = self._label, self._tokenizer.encode(premise, hypothesis)
        logits = self._model(torch.tensor([encoding.ids], device=self.device)).logits
        return logits[0].float().softmax(dim=0)[label].item()

    @cached_property
    def _label(self) -> int:
        labels = self._files.config().get("id2label", {})
        numbers = [int(number) for number, name in labels.items() if name.lower() == "entailment"]
        if not numbers:
            raise WitcapError(f"{self.name}: this isn't an entailment model; try {ENTAILMENT}")
        return numbers[0]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._files.path("tokenizer.json")))
        tokenizer.enable_truncation(self.text.length)
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForSequenceClassification
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._files.path(WEIGHTS)
        with loading(self.name):
            model = AutoModelForSequenceClassification.from_pretrained(
                self._files.path(CONFIG).parent, dtype=DTYPES[self.precision]
            )
        return model.eval().to(self.device)
