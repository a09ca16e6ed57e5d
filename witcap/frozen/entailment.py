"""A frozen model that says whether one text follows from another."""

from functools import cached_property
from typing import Any

import torch
from tokenizers import Tokenizer

from witcap.batching import together
from witcap.errors import ModelError
from witcap.frozen.catalogue import ENTAILMENT
from witcap.frozen.description import TextPreprocessing
from witcap.frozen.encoder import Encoder
from witcap.frozen.hub import CONFIG, WEIGHTS, loading_quietly
from witcap.frozen.linear import DTYPES
from witcap.progress import batched

_BATCH = 8


class Entailment(Encoder):
    """Any of transformers' classifiers that has a label named `entailment`."""

    own_text = TextPreprocessing(length=192)

    def chance(self, premise: str, hypothesis: str) -> float:
        """That `hypothesis` follows. The longer of the two is cut to fit."""
        return together(self._chances, (premise, hypothesis))

    @torch.inference_mode()
    def _chances(self, pairs: list[tuple[str, str]]) -> list[float]:
        label, chances = self._label, dict[tuple[str, str], float]()
        # Pairs of one length waste the least padding.
        for batch in batched(sorted(pairs, key=lambda pair: len("".join(pair))), _BATCH):
            encodings = self._tokenizer.encode_batch(batch)
            ids = torch.tensor([e.ids for e in encodings], device=self.device)
            mask = torch.tensor([e.attention_mask for e in encodings], device=self.device)
            logits = self._model(ids, attention_mask=mask).logits.float()
            chances.update(zip(batch, logits.softmax(dim=1)[:, label].tolist(), strict=True))
        return [chances[pair] for pair in pairs]

    @cached_property
    def _label(self) -> int:
        labels = self._files.config().get("id2label", {})
        numbers = [int(number) for number, name in labels.items() if name.lower() == "entailment"]
        if not numbers:
            raise ModelError(f"{self.name}: this isn't an entailment model; try {ENTAILMENT}")
        return numbers[0]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._files.path("tokenizer.json")))
        tokenizer.enable_truncation(self.text.length)
        tokenizer.enable_padding(pad_id=self._files.config().get("pad_token_id") or 0)
        return tokenizer

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForSequenceClassification

        self._files.path(WEIGHTS)
        with loading_quietly(self.name):
            model = AutoModelForSequenceClassification.from_pretrained(
                self._files.path(CONFIG).parent, dtype=DTYPES[self.precision]
            )
        return model.eval().to(self.device)
