"""The checker's model: an entailment model with adapters, which also points at wrong words."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import nn

from witcap.check.evidence import halves
from witcap.check.readings import CheckerSettings, Question, Reading
from witcap.frozen.deberta import AdaptedDeberta, Output
from witcap.frozen.entailment import Entailment


class Reader(nn.Module):
    def __init__(self, settings: CheckerSettings, frozen: Entailment) -> None:
        super().__init__()
        self.deberta = AdaptedDeberta(frozen, settings.adapter_rank, settings.adapted_layers)
        self.settings, self.adapters = settings, self.deberta.adapters
        self.pointer = nn.Linear(self.deberta.width, 3).to(frozen.device)

    def forward(self, questions: Sequence[Question]) -> list[Output]:
        """Logits of the three statuses, for each caption and for each of its tokens."""
        asked = [(halves(premise), captions) for premise, captions in questions]
        outputs = self.deberta(asked, self.settings.half_tokens)
        return [replace(output, tokens=self.pointer(output.tokens)) for output in outputs]

    @torch.inference_mode()
    def read(self, questions: Sequence[Question]) -> list[Reading]:
        return [
            Reading(one.logits.softmax(0).tolist(), one.offsets, one.tokens.softmax(1).tolist())
            for one in self(questions)
        ]


class Untuned:
    def __init__(self, frozen: Entailment) -> None:
        self.frozen, self.settings = frozen, CheckerSettings(entailment=frozen.description)

    def read(self, questions: Sequence[Question]) -> list[Reading]:
        return [
            Reading.of_whole(self.frozen.chances(" ".join(halves(premise)), text), text, premise)
            for premise, captions in questions
            for text in captions
        ]
