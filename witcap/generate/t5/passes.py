"""The two passes of a T5 that writes: it reads a figure, and then takes steps for several."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.frozen.runtime import Input, Pass
from witcap.frozen.t5 import FrozenT5
from witcap.generate.t5.model import AdaptedT5


class Step(nn.Module):
    def __init__(self, model: AdaptedT5) -> None:
        super().__init__()
        vectors = model.output_vectors(model.common_pieces.nonzero()[:, 0])
        self.model, self.common = model, nn.Linear(1, 1, bias=False)
        self.common.weight = nn.Parameter(vectors, requires_grad=False)

    def forward(
        self,
        tokens: Tensor,  # (1, rows, width): each prefix's last
        kinds: Tensor,  # (1, rows)
        slots: Tensor,  # (figures, slots): each figure's rows, filled up with any
        places: Tensor,  # (1, rows): each row's place among all the slots
        earlier_bias: Tensor,  # (figures, heads, slots, earlier + slots)
        source_bias: Tensor,  # (figures, 1, 1, positions)
        *parts: Tensor,  # each layer's keys and values: of the earlier tokens, then of the source
    ) -> tuple[Tensor, ...]:
        """The rows' states, their logits of the common pieces, and their keys and values."""
        earlier, source, fresh = parts[: len(parts) // 2], parts[len(parts) // 2 :], list[Tensor]()

        def by_figure(part: Tensor) -> Tensor:
            """From (1, rows, width) to (figures, slots, width)."""
            return functional.embedding(slots, part.squeeze(0))

        def attended(queries: Tensor, seen: Sequence[Tensor], bias: Tensor) -> Tensor:
            by_slot = self.model.attend(by_figure(queries), *seen, bias=bias).flatten(0, 1)
            return functional.embedding(places, by_slot)

        def within(layer: int, queries: Tensor, *own: Tensor) -> Tensor:
            fresh.extend(own)
            pairs = zip(earlier[2 * layer :], map(by_figure, own), strict=False)
            return attended(queries, [torch.cat(pair, dim=1) for pair in pairs], earlier_bias)

        def across(layer: int, queries: Tensor) -> Tensor:
            return attended(queries, source[2 * layer : 2 * layer + 2], source_bias)

        (states,) = self.model.run_decoder(tokens, kinds, within, across)
        return states, self.common(states), torch.stack(fresh, dim=2)


def passes(model: AdaptedT5, frozen: FrozenT5, digest: str) -> tuple[Pass, Pass]:
    """`digest` is that of the checkpoint that `model` holds."""
    width, heads, head = (model.config[name] for name in ("d_model", "num_heads", "d_kv"))
    parts = 2 * model.config["num_decoder_layers"]
    read = [Input((1, "positions", width)), Input((1, heads, "positions", "positions"))]
    step = [
        Input((1, "rows", width)),
        Input((1, "rows"), torch.int64),
        Input(("figures", "slots"), torch.int64),
        Input((1, "rows"), torch.int64),
        Input(("figures", heads, "slots", "earlier+slots")),
        Input(("figures", 1, 1, "positions")),
        *[Input(("figures", "earlier", heads * head))] * parts,
        *[Input(("figures", "positions", heads * head))] * parts,
    ]
    return (
        Pass(frozen, "encoder", lambda: model, AdaptedT5.run_encoder, read, variant=digest),
        Pass(frozen, "decoder", lambda: Step(model), Step.forward, step, variant=digest),
    )
