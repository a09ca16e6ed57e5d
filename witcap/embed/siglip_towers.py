"""SigLIP's two towers as functions of a transformers checkpoint's tensors.

Importing transformers takes longer than ranking twenty captions, so the default backbone runs
its forward pass here. The tests compare both towers with `transformers.SiglipModel`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Tower:
    """A pre-norm transformer encoder whose tensors are named as under `text_model.`."""

    tensors: Mapping[str, Tensor]
    layers: int
    heads: int
    epsilon: float

    def text(self, ids: Tensor) -> Tensor:
        """(batch, 64) token ids to (batch, width) features."""
        states = functional.embedding(ids, self.tensors["embeddings.token_embedding.weight"])
        states = states + self.tensors["embeddings.position_embedding.weight"]
        for layer in range(self.layers):
            # SigLIP pools the last position, so the last layer computes no other.
            states = self._layer(states, layer, last_only=layer == self.layers - 1)
        return self._linear(self._norm(states[:, -1], "final_layer_norm"), "head")

    def image(self, pixels: Tensor) -> Tensor:
        """(batch, 3, side, side) pixels to (batch, width) features."""
        kernel = self.tensors["embeddings.patch_embedding.weight"]
        bias = self.tensors["embeddings.patch_embedding.bias"]
        patches = functional.conv2d(pixels, kernel, bias, stride=kernel.shape[-1])
        states = patches.flatten(2).transpose(1, 2)  # (batch, patches, width)
        states = states + self.tensors["embeddings.position_embedding.weight"]
        for layer in range(self.layers):
            states = self._layer(states, layer)
        return self._pool(self._norm(states, "post_layernorm"))

    def _layer(self, states: Tensor, layer: int, last_only: bool = False) -> Tensor:
        name = f"encoder.layers.{layer}"
        normed = self._norm(states, f"{name}.layer_norm1")
        keys = self._linear(normed, f"{name}.self_attn.k_proj")
        values = self._linear(normed, f"{name}.self_attn.v_proj")
        if last_only:
            states, normed = states[:, -1:], normed[:, -1:]
        attended = self._attend(self._linear(normed, f"{name}.self_attn.q_proj"), keys, values)
        states = states + self._linear(attended, f"{name}.self_attn.out_proj")
        return states + self._mlp(self._norm(states, f"{name}.layer_norm2"), f"{name}.mlp")

    def _pool(self, states: Tensor) -> Tensor:
        weights = self.tensors["head.attention.in_proj_weight"].chunk(3)
        biases = self.tensors["head.attention.in_proj_bias"].chunk(3)
        probe = self.tensors["head.probe"].expand(len(states), -1, -1)
        attended = self._attend(*map(functional.linear, (probe, states, states), weights, biases))
        pooled = self._linear(attended, "head.attention.out_proj")[:, 0]
        return pooled + self._mlp(self._norm(pooled, "head.layernorm"), "head.mlp")

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        q, k, v = (  # (batch, heads, tokens, width / heads)
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (queries, keys, values)
        )
        return functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)

    def _mlp(self, states: Tensor, name: str) -> Tensor:
        hidden = torch.ops.aten.gelu_(self._linear(states, f"{name}.fc1"), approximate="tanh")
        return self._linear(hidden, f"{name}.fc2")

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(states, *self._weight_and_bias(name))

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = self._weight_and_bias(name)
        return functional.layer_norm(states, weight.shape, weight, bias, self.epsilon)

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
