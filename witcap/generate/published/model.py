"""The published model of Aras et al.: one joined vector starts an LSTM, which sees nothing else."""

import torch
from torch import Tensor, nn

from witcap.embed.recurrent import Lstm, State
from witcap.generate.settings import PublishedSettings

_CHANNELS = (128, 64)
_KERNEL = 5
_MOMENTUM = 0.1


class PublishedLstm(nn.Module):
    def __init__(self, settings: PublishedSettings, vocabulary_size: int) -> None:
        super().__init__()
        joined = settings.image_width
        self.context: nn.Module | None = None
        if settings.text_encoder:
            self.context = nn.Sequential(
                nn.Conv1d(settings.text_width, _CHANNELS[0], _KERNEL),
                nn.ReLU(),
                nn.Conv1d(*_CHANNELS, _KERNEL),
                nn.ReLU(),
                nn.Flatten(),  # (batch, 64 channels × 56 positions)
            )
            joined += _CHANNELS[1] * (settings.context_tokens - 2 * (_KERNEL - 1))
        self.dropout = nn.Dropout(settings.dropout)
        self.join = nn.Linear(joined, settings.embedding)
        self.words = nn.Embedding(vocabulary_size, settings.embedding)
        self.lstm = Lstm(settings.embedding, settings.hidden, settings.layers, batch_first=True)
        self.output = nn.Linear(settings.hidden, vocabulary_size)
        # From torch's own start, hardly any of the first input passes four layers and many steps.
        for name, parameter in self.lstm.named_parameters():
            if name.startswith("weight_ih"):
                nn.init.normal_(parameter, std=2 / parameter.shape[1] ** 0.5)
            elif name.startswith("bias_hh"):
                nn.init.constant_(parameter[settings.hidden : 2 * settings.hidden], 2.0)

    def start(self, images: Tensor, tokens: Tensor | None) -> State:
        """Feed the joined vector as the first input. `tokens` is BERT's (batch, 64, width)."""
        parts = [images]
        if self.context is not None and tokens is not None:
            parts.append(self.context(tokens.transpose(1, 2)))
        joined = self.join(self.dropout(torch.cat(parts, dim=1)))  # (batch, embedding)
        return self.lstm(self._centred(joined.float())[:, None])[1]

    def _centred(self, joined: Tensor) -> Tensor:
        """Mean-only batch normalisation, whose running mean is kept in the bias of `join`.

        The features are all positive, so Adam otherwise grows an offset that every row shares,
        until it saturates the LSTM's gates and the inputs make no difference.
        """
        if not self.training or len(joined) == 1:
            return joined
        mean = joined.mean(dim=0)
        with torch.no_grad():
            self.join.bias.sub_(_MOMENTUM * mean)
        return joined - mean

    def forward(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        """(batch, tokens) ids to (batch, tokens, vocabulary) logits of the tokens that follow."""
        hidden, state = self.lstm(self.words(ids), state)
        return self.output(hidden), state

    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        """`forward` for (batch,) ids."""
        hidden, state = self.lstm.step(self.words(ids), state)
        return self.output(hidden), state
