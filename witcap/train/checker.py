"""Tuning an entailment model to judge captions and to point at their wrong words."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from witcap.check.claims import STATUSES
from witcap.check.evidence import Evidence, Premise
from witcap.check.reader import Reader
from witcap.check.readings import CheckerSettings
from witcap.corpus.set_aside import is_set_aside
from witcap.errors import WitcapError
from witcap.evaluate.labels import Case, Labelled
from witcap.frozen.deberta import Output
from witcap.frozen.load import find_entailment
from witcap.progress import batched, track
from witcap.store.checkpoint import Checkpoint
from witcap.text.language import figure_language
from witcap.train.loop import Task, fit, output_folder
from witcap.train.schedule import Schedule

_CAPTIONS_AT_ONCE = 16  # attention's cost grows with the square of a pass's length
_MOST_VALIDATED = 80


@dataclass(frozen=True)
class Example:
    premise: Premise
    captions: Sequence[Labelled]


class CheckerTask(Task[Sequence[Example]]):
    metric = "log-likelihood"

    def loss(self, batch: Sequence[Example]) -> Tensor:
        losses = [_loss(*judged) for example in batch for judged in self._judged(example)]
        return torch.stack(losses).mean()

    def validate(self) -> float:
        chances = [
            output.logits.log_softmax(0)[STATUSES.index(label.verdict)].item()
            for example in track(self.val, "Validating")
            for output, label in self._judged(example)
        ]
        return sum(chances) / len(chances)

    def _judged(self, example: Example) -> list[tuple[Output, Labelled]]:
        outputs = self.model([(example.premise, [caption.text for caption in example.captions])])
        return list(zip(outputs, example.captions, strict=True))


def train_checker(
    cases: Sequence[Case],
    settings: CheckerSettings,
    schedule: Schedule,
    output: Path,
    device: torch.device,
    command: str,
    start: Checkpoint | None = None,
) -> Checkpoint:
    """The tenth of the articles that is set aside chooses the best epoch."""
    with output_folder(output):
        train = _examples([case for case in cases if not is_set_aside(case.figure)])
        val = _examples([case for case in cases if is_set_aside(case.figure)][:_MOST_VALIDATED])
        if not (train and val):
            raise WitcapError(
                f"--labels: {len(cases)} figures are too few to set a tenth aside; label more"
            )
        frozen = find_entailment(settings.entailment, device)
        settings = replace(settings, entailment=frozen.description)
        torch.manual_seed(schedule.seed)
        model = Reader(settings, frozen)
        if start:
            start.load_into(model)
        data = {
            "captions": sum(len(example.captions) for example in train),
            "digest": hashlib.sha256(repr((train, val)).encode()).hexdigest()[:16],
            "start": start and start.digest(),
        }
        training = {"command": command, "data": data}
        checkpoint = Checkpoint(output, "checker", settings.stored(), training)
        return fit(CheckerTask(model, train, val, schedule), checkpoint)


def _examples(cases: Sequence[Case]) -> list[Example]:
    return [
        Example(evidence.premise(*(caption.text for caption in captions)), captions)
        for case in track(cases, "Reading the evidence")
        for evidence in [Evidence(case.seen, figure_language(case.figure))]
        for captions in batched(case.captions, _CAPTIONS_AT_ONCE)
    ]


def _loss(output: Output, label: Labelled) -> Tensor:
    """The verdict's, and the mean of the tokens' where the wrong words are known."""
    device = output.logits.device
    loss = -output.logits.log_softmax(0)[STATUSES.index(label.verdict)]
    if label.claims is None or not output.offsets:
        return loss
    statuses = [
        max((STATUSES.index(s) for a, b, s in label.claims if a < end and start < b), default=0)
        for start, end in output.offsets
    ]
    return loss + functional.cross_entropy(output.tokens, torch.tensor(statuses, device=device))
