"""A frozen flan-t5 with a trained adapter, which also reads an image and facts about each word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from witcap.frozen.precision import DTYPES, wide_range_precision
from witcap.frozen.t5 import FrozenT5
from witcap.generate.settings import T5Settings
from witcap.generate.sight import SightedModel
from witcap.generate.t5.layers import Attend, Block, position_buckets
from witcap.generate.t5.pieces import T5_PAD, T5_UNKNOWN

IMAGE_TOKENS = 2
NEVER = -1e9


@dataclass(frozen=True)
class Source:
    ids: Tensor  # (batch, pieces)
    traits: Tensor  # (batch, pieces, traits)
    images: Tensor  # (batch, image width), zero where there is none


@dataclass(frozen=True)
class Memory:
    parts: Sequence[Tensor]  # each layer's keys and values: (batch, positions, width)
    bias: Tensor  # (batch, 1, 1, positions), which hides the padding


class AdaptedT5(SightedModel):
    """Only what is trained is in the state dict."""

    inputs: Tensor
    outputs: Tensor
    final_norms: Tensor
    positions: Tensor
    common_pieces: Tensor

    def __init__(self, settings: T5Settings, frozen_t5: FrozenT5) -> None:
        config = frozen_t5.config
        super().__init__(settings, config["num_decoder_layers"] * config["d_model"])
        self.config = config
        tensors, self.dtype = frozen_t5.tensors, DTYPES[wide_range_precision(frozen_t5.device)]

        def blocks(stack: str, count: int) -> list[Block]:
            prefixes = (f"{stack}.block.{number}.layer." for number in range(count))
            return [Block(tensors, p, config, settings.adapter_rank, self.dtype) for p in prefixes]

        def of_both_stacks(name: str) -> Tensor:
            return torch.stack([tensors[f"{s}.{name}"] for s in ("encoder", "decoder")]).float()

        self.blocks: Any = nn.ModuleList(
            blocks("encoder", config["num_layers"])
            + blocks("decoder", config["num_decoder_layers"])
        )
        frozen = {
            "inputs": tensors["shared.weight"],
            "outputs": tensors.get("lm_head.weight", tensors["shared.weight"]),
            "final_norms": of_both_stacks("final_layer_norm.weight"),
            "positions": of_both_stacks(
                "block.0.layer.0.SelfAttention.relative_attention_bias.weight"
            ),
        }
        for name, tensor in frozen.items():
            self.register_buffer(name, tensor, persistent=False)
        # The pieces that any caption may use. Those of a figure's own context are added to them.
        self.register_buffer("common_pieces", torch.zeros(len(self.inputs), dtype=torch.bool))

        width = config["d_model"]
        self.input_scale = self.inputs[:2000].float().std().item()
        self.output_scale = self.outputs[:2000].float().std().item()
        self.image = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(settings.image_width, IMAGE_TOKENS * width)
        )
        self.traits = nn.EmbeddingBag(self.trait_rows, width, mode="sum")
        nn.init.zeros_(self.traits.weight)
        # T5_UNKNOWN stands for a name that the context lacks: its vector as input and as output.
        self.unknown = nn.Parameter(torch.zeros(2, width))

    def encode(self, source: Source, run: Callable[..., Sequence[Tensor]] | None = None) -> Memory:
        """`run` takes the place of `run_encoder`."""
        image = self.image(self.centred(source.images)).unflatten(1, (IMAGE_TOKENS, -1))
        traits = self.traits((source.traits + self.trait_offsets).flatten(0, 1))
        words = self.embed(source.ids) + self.input_scale * traits.view(*source.ids.shape, -1)
        states = torch.cat([self.input_scale * image.float(), words], dim=1)
        absent = functional.pad(source.ids == T5_PAD, (IMAGE_TOKENS, 0))[:, None, None] * NEVER
        places = torch.arange(states.shape[1], device=states.device)
        buckets = position_buckets(places - places[:, None], self.config, both_ways=True)
        bias = self.positions[0][buckets].permute(2, 0, 1).contiguous() + absent
        return Memory((run or self.run_encoder)(states, bias), absent)

    def run_encoder(self, states: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
        blocks, count = list(self.blocks), self.config["num_layers"]
        for block in blocks[:count]:
            states = block.attend_to_self(states, partial(self.attend, bias=bias))
            states = block.feed_forward(states)
        encoded = self._final_norm(states, 0)
        return tuple(part for block in blocks[count:] for part in block.read_source(encoded))

    def decode(self, memory: Memory, ids: Tensor, kinds: Tensor) -> Tensor:
        """(batch, tokens, width). A row holds a caption of each kind, and none sees another."""
        places = torch.arange(ids.shape[1], device=ids.device)
        distances = (places[:, None] - places).where(kinds[:, :, None] == kinds[:, None], -1)
        bias = self.distance_bias(distances).to(self.dtype)
        keys, values = memory.parts[::2], memory.parts[1::2]
        return self.run_decoder(
            self.embed(ids),
            kinds,
            lambda layer, *parts: self.attend(*parts, bias=bias),
            lambda layer, queries: self.attend(
                queries, keys[layer], values[layer], bias=memory.bias
            ),
        )

    def run_decoder(self, states: Tensor, kinds: Tensor, within: Attend, across: Attend) -> Tensor:
        """Its attention to the tokens and to the source is given, by the layer's number."""
        asked = self.asking_for(kinds)
        by_layer = () if asked is None else (self.input_scale * asked).split(states.shape[-1], -1)
        for number, block in enumerate(list(self.blocks)[self.config["num_layers"] :]):
            if by_layer:  # at every layer, as the states grow tenfold on their way
                states = states + by_layer[number]
            states = block.attend_to_self(states, partial(within, number))
            states = block.feed_forward(block.attend_to_source(states, partial(across, number)))
        return self._final_norm(states, 1)

    def attend(self, *parts: Tensor, bias: Tensor) -> Tensor:
        """The parts are queries, keys and values. T5 doesn't scale their products."""
        (queries, keys, values), heads = parts, self.config["num_heads"]
        # ONNX Runtime doesn't broadcast it over the queries.
        bias = bias.to(queries.dtype).expand(-1, -1, queries.shape[1], -1)
        if torch.compiler.is_exporting():  # ONNX Runtime then reads each head where it lies
            return torch.onnx.ops.attention(
                queries, keys, values, bias, q_num_heads=heads, kv_num_heads=heads, scale=1.0
            )[0]
        queries, keys, values = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
        return attended.transpose(1, 2).flatten(2)

    def distance_bias(self, distances: Tensor) -> Tensor:
        """The decoder's, (batch, heads, queries, keys). A negative distance hides its key."""
        buckets = position_buckets(-distances, self.config, both_ways=False)
        bias = self.positions[1][buckets] + (distances < 0)[..., None] * NEVER
        return bias.permute(0, 3, 1, 2).contiguous()

    def output_vectors(self, pieces: Tensor) -> Tensor:
        """(pieces, width), whose products with the decoder's states are those pieces' logits."""
        is_unknown = (pieces == T5_UNKNOWN)[:, None]
        return torch.where(is_unknown, self.output_scale * self.unknown[1], self.outputs[pieces])

    def embed(self, ids: Tensor) -> Tensor:
        is_unknown = (ids == T5_UNKNOWN)[..., None]
        return torch.where(is_unknown, self.input_scale * self.unknown[0], self.inputs[ids])

    def _final_norm(self, states: Tensor, stack: int) -> Tensor:
        epsilon = self.config["layer_norm_epsilon"]
        return functional.rms_norm(states, states.shape[-1:], self.final_norms[stack], epsilon)
