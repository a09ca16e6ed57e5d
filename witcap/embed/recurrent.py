"""The LSTM of every model that trains in mixed precision."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

State = tuple[Tensor, ...]  # the hidden states and the cells, each (layers, batch, width)


class Lstm(nn.LSTM):
    """Under CUDA's autocast cuDNN takes float16, whichever type was asked for. Nothing scales the
    loss, so small gradients would vanish there, and this stays in float32."""

    def forward(self, inputs: Any, state: Any = None) -> Any:
        if not torch.is_autocast_enabled("cuda"):
            return super().forward(inputs, state)
        with torch.autocast("cuda", enabled=False):
            return super().forward(inputs.float(), state and tuple(part.float() for part in state))

    def step(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """For (batch, width) inputs at inference. `forward` would copy all its weights first."""
        layers = []
        for (read, recall, *biases), hidden, cell in zip(self.all_weights, *state, strict=True):
            gates = linear(inputs, read, biases[0]) + linear(hidden, recall, biases[1])
            admit, keep, _, show = gates.sigmoid().chunk(4, dim=1)
            cell = torch.addcmul(keep * cell, admit, gates.chunk(4, dim=1)[2].tanh())
            inputs = show * cell.tanh()
            layers.append((inputs, cell))
        return inputs, tuple(map(torch.stack, zip(*layers, strict=True)))
