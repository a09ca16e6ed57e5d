"""The LSTM of every model that trains in mixed precision."""

from typing import Any

import torch
from torch import nn


class Lstm(nn.LSTM):
    """Under CUDA's autocast cuDNN takes float16, whichever type was asked for. Nothing scales the
    loss, so small gradients would vanish there, and this stays in float32."""

    def forward(self, inputs: Any, state: Any = None) -> Any:
        if not torch.is_autocast_enabled("cuda"):
            return super().forward(inputs, state)
        with torch.autocast("cuda", enabled=False):
            return super().forward(inputs.float(), state and tuple(part.float() for part in state))
