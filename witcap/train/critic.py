"""Teaching a checker's model to grade captions as an editor would."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from witcap.check.evidence import Evidence, Premise
from witcap.check.reader import Reader
from witcap.check.readings import CheckerSettings, ReaderSettings
from witcap.errors import WitcapError
from witcap.evaluate.labels import Case
from witcap.progress import batched, track
from witcap.rank.critic import CAPTIONS_AT_ONCE, Critic
from witcap.rank.grades import GRADES
from witcap.sources.read import Sources
from witcap.store.checkpoint import Checkpoint
from witcap.train.loop import Task, fit, output_folder
from witcap.train.schedule import Schedule

_MOST_VALIDATED = 40


@dataclass(frozen=True)
class Example:
    premise: Premise
    captions: Sequence[str]
    grades: Sequence[int]


class CriticTask(Task[Sequence[Example]]):
    metric = "log-likelihood"

    def loss(self, batch: Sequence[Example]) -> Tensor:
        logits = torch.cat([self.model(example.premise, example.captions) for example in batch])
        grades = [grade for example in batch for grade in example.grades]
        return functional.cross_entropy(logits, torch.tensor(grades, device=logits.device))

    def validate(self) -> float:
        return -self.loss(self.val).item()


def train_critic(
    cases: Sequence[Case],
    val_rows: Sources,
    checker: Checkpoint,
    schedule: Schedule,
    output: Path,
    device: torch.device,
    command: str,
) -> Checkpoint:
    """It starts from the checker's adapters, which already compare a caption with its evidence."""
    with output_folder(output):
        held = {figure.article or figure.image_name for figure in val_rows.figures()}
        is_held = [(case.figure.article or case.figure.image_name) in held for case in cases]
        train = _examples([case for case, out in zip(cases, is_held, strict=True) if not out])
        val = _examples([case for case, out in zip(cases, is_held, strict=True) if out])
        if not (train and val):
            raise WitcapError("--labels: give `graded` captions for SOURCE's rows, and for --val's")
        start = checker.parsed(CheckerSettings.parse)
        settings = ReaderSettings(**{f.name: vars(start)[f.name] for f in fields(ReaderSettings)})
        critic = Critic(settings, device)
        checker.load_into(reader := Reader(start, critic.deberta.frozen))
        critic.adapters.load_state_dict(reader.adapters.state_dict())
        data = {
            "captions": sum(len(example.captions) for example in train),
            "digest": hashlib.sha256(repr((train, val)).encode()).hexdigest()[:16],
            "start": checker.digest(),
        }
        training = {"command": command, "data": data}
        task = CriticTask(critic, train, val[:_MOST_VALIDATED], schedule)
        return fit(task, Checkpoint(output, "critic", settings.stored(), training))


def _examples(cases: Sequence[Case]) -> list[Example]:
    return [
        Example(evidence.premise(*texts), texts, [GRADES.index(case.grades[t]) for t in texts])
        for case in track(cases, "Reading the evidence")
        for evidence in [Evidence(case.seen)]
        for texts in batched(case.grades, CAPTIONS_AT_ONCE)
    ]
