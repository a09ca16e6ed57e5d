"""SigLIP's two towers as functions of a transformers checkpoint's tensors.

Importing transformers takes longer than ranking twenty captions, so the default backbone runs
its forward pass here. The tests compare both towers with `transformers.SiglipModel`.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from witcap.frozen.precision import DTYPES, Linear, frozen_linear


class Tower:
    """A pre-norm transformer encoder whose tensors are named as under `text_model.`."""

    def __init__(
        self, tensors: Mapping[str, Tensor], layers: int, heads: int, epsilon: float, precision: str
    ) -> None:
        self.layers, self.heads, self.epsilon = layers, heads, epsilon
        self.dtype = DTYPES[precision]
        rest = dict(tensors)
        self.linears: dict[str, Linear] = {}
        for name in [name.removesuffix(".weight") for name in rest if _is_linear(name)]:
            # The pooling head is too small to gain from int8, and its errors would not average out.
            exact = precision == "int8" and name.startswith("head")
            self.linears[name] = frozen_linear(
                rest.pop(f"{name}.weight"),
                rest.pop(f"{name}.bias"),
                "float32" if exact else precision,
                gelu=name.endswith("fc1"),
            )
        # The token table stays as it is mapped from disk, so only the rows in use are read.
        self.tensors = {
            n: t if "token_embedding" in n else t.to(self.dtype) for n, t in rest.items()
        }

    def text(self, ids: Tensor) -> Tensor:
        """(batch, 64) token ids to (batch, width) features."""
        states = functional.embedding(ids, self.tensors["embeddings.token_embedding.weight"])
        states = states.to(self.dtype) + self.tensors["embeddings.position_embedding.weight"]
        for layer in range(self.layers):
            # SigLIP pools the last position, so the last layer computes no other.
            states = self._layer(states, layer, last_only=layer == self.layers - 1)
        return self._linear(self._norm(states[:, -1], "final_layer_norm"), "head").float()

    def image(self, pixels: Tensor) -> Tensor:
        """(batch, 3, side, side) pixels to (batch, width) features."""
        kernel = self.tensors["embeddings.patch_embedding.weight"]
        bias = self.tensors["embeddings.patch_embedding.bias"]
        patches = functional.conv2d(pixels.to(kernel), kernel, bias, stride=kernel.shape[-1])
        states = patches.flatten(2).transpose(1, 2).contiguous()  # (batch, patches, width)
        states = states + self.tensors["embeddings.position_embedding.weight"]
        for layer in range(self.layers):
            states = self._layer(states, layer)
        return self._pool(self._norm(states, "post_layernorm")).float()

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
        if q.is_cpu and q.dtype == torch.bfloat16:  # torch's fused kernel is slower there
            attended = (q * q.shape[-1] ** -0.5 @ k.mT).softmax(dim=-1) @ v
        else:
            attended = functional.scaled_dot_product_attention(q, k, v)
        return attended.transpose(1, 2).flatten(2)

    def _mlp(self, states: Tensor, name: str) -> Tensor:
        return self._linear(self._linear(states, f"{name}.fc1"), f"{name}.fc2")

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return self.linears[name](states)

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, self.epsilon)


def _is_linear(name: str) -> bool:
    return name.endswith(("_proj.weight", "fc1.weight", "fc2.weight")) or name == "head.weight"
