"""The rankers' trained part: a weight for each signal, which depends on the inputs at hand."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from witcap.errors import WitcapError
from witcap.store.checkpoint import CONFIG, EMBEDDER, SHIPPED_EMBEDDER, Checkpoint


class SignalWeights(nn.Module):
    """A score is a plain weighted sum, so that each signal's part of it can be shown."""

    prior: Tensor

    def __init__(self, prior: Sequence[float], situations: int) -> None:
        super().__init__()
        self.register_buffer("prior", torch.tensor(prior, dtype=torch.float32))
        # Both start at zero, so weight decay pulls towards the prior and towards agreement.
        self.shared = nn.Parameter(torch.zeros(len(prior)))
        self.own = nn.Parameter(torch.zeros(situations, len(prior)))

    def forward(self, situation: Tensor | int) -> Tensor:
        return self.prior + self.shared + self.own[situation]


def load_by_name(
    checkpoint: Checkpoint, model: nn.Module, signals: Sequence[str], situations: Sequence[str]
) -> None:
    """Give each weight to the signal of its name. One that the checkpoint lacks gets none."""
    stored = checkpoint.settings
    unknown = {*stored["signals"]} - {*signals} | {*situations} - {*stored["situations"]}
    if unknown:
        raise WitcapError(
            f"{checkpoint.folder}: it and this witcap differ in the signal or situation "
            f"{min(unknown)!r}; upgrade, or run `witcap train reranker`"
        )
    rows = [stored["situations"].index(name) for name in situations]
    columns = torch.tensor([signals.index(name) for name in stored["signals"]])

    def arranged(name: str, tensor: Tensor) -> Tensor:
        if name.endswith(("own", "calibration")):
            tensor = tensor[rows]
        if name.endswith(("prior", "shared", "own")):
            return tensor.new_zeros(*tensor.shape[:-1], len(signals)).index_copy(
                -1, columns, tensor
            )
        return tensor

    checkpoint.load_into(model, arranged)


def embedder_of(checkpoint: Checkpoint) -> Checkpoint:
    """A trained ranker holds a copy of its embedder. The shipped ones share one beside them."""
    for folder in (
        checkpoint.folder / EMBEDDER,
        checkpoint.folder.parent / SHIPPED_EMBEDDER,
        Checkpoint.shipped(SHIPPED_EMBEDDER).folder,
    ):
        if (folder / CONFIG).is_file():
            embedder = Checkpoint.read(folder)
            if embedder.digest() == checkpoint.settings["embedder_digest"]:
                return embedder
    raise WitcapError(
        f"{checkpoint.folder}: its embedder is missing or changed; copy the whole folder again"
    )
