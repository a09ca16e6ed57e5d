"""A model that reads captions as an editor would, and says how likely each could be published."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from witcap.check.evidence import Evidence, Premise, halves
from witcap.check.readings import ReaderSettings
from witcap.frozen.deberta import AdaptedDeberta
from witcap.frozen.load import find_entailment
from witcap.progress import batched
from witcap.rank.grades import GRADES
from witcap.store.checkpoint import Checkpoint

CAPTIONS_AT_ONCE = 28  # attention's cost grows with the square of a pass's length


@dataclass(frozen=True)
class Opinion:
    publishable: float  # the log-odds that it is `good` or `bare`
    useful: float  # the chance that it is then `good`


class Critic(nn.Module):
    """Adapters of its own on the checker's frozen model, and a head for the four grades."""

    def __init__(self, settings: ReaderSettings, device: torch.device) -> None:
        super().__init__()
        frozen = find_entailment(settings.entailment, device)
        self.deberta = AdaptedDeberta(frozen, settings.adapter_rank, settings.adapted_layers)
        self.settings, self.adapters = settings, self.deberta.adapters
        self.head = nn.Linear(2 * self.deberta.width, len(GRADES)).to(device)
        self.head.weight.data.zero_()
        self.head.bias.data.zero_()

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "Critic":
        critic = cls(checkpoint.parsed(ReaderSettings.parse), device)
        checkpoint.load_into(critic)
        critic.deberta.freeze("critic", checkpoint.digest())
        return critic

    def forward(self, premise: Premise, captions: Sequence[str]) -> Tensor:
        """(captions, grades) logits. The maximum over tokens lets one wrong word decide."""
        outputs = self.deberta([(halves(premise), captions)], self.settings.half_tokens)
        pooled = [torch.cat([one.tokens.mean(0), one.tokens.amax(0)]) for one in outputs]
        return self.head(torch.stack(pooled))

    @torch.inference_mode()
    def read(self, captions: Sequence[str], evidence: Evidence) -> list[Opinion]:
        opinions: list[Opinion] = []
        for batch in batched(captions, CAPTIONS_AT_ONCE):
            sound, faulty = self(evidence.premise(*batch), batch).chunk(2, dim=1)
            odds = sound.logsumexp(1) - faulty.logsumexp(1)
            opinions += map(Opinion, odds.tolist(), sound.softmax(1)[:, 0].tolist())
        return opinions
