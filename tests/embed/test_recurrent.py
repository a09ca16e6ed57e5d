import torch

from witcap.embed.recurrent import Lstm


def test_an_lstm_leaves_cudas_autocast_and_takes_float32(monkeypatch):
    seen, real = [], torch.nn.LSTM.forward

    def forward(lstm, inputs, state):
        seen.append((torch.is_autocast_enabled("cuda"), inputs.dtype, state[0].dtype))
        return real(lstm, inputs, state)

    monkeypatch.setattr(torch.nn.LSTM, "forward", forward)
    inputs, state = torch.randn(5, 2, 3).bfloat16(), (torch.zeros(1, 2, 4).bfloat16(),) * 2
    torch.set_autocast_enabled("cuda", True)  # the context manager would want a GPU
    try:
        Lstm(3, 4)(inputs, state)
        assert torch.is_autocast_enabled("cuda")
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert seen == [(False, torch.float32, torch.float32)]
