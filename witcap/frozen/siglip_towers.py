"""SigLIP's two towers as functions of a transformers checkpoint's tensors.

Importing transformers takes longer than ranking twenty captions, and ONNX Runtime and OpenVINO
are faster only at a lower accuracy (`benchmarks/embedding.py`). So the default backbone runs its
forward pass here. The tests compare both towers with `transformers.SiglipModel`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from witcap.frozen import int8
from witcap.frozen.linear import DTYPES, Linear, frozen_linear, frozen_norm
from witcap.frozen.precision import has_bfloat16
from witcap.frozen.siglip_layers import Layer, RoundedLayer, Tensors, pair, rounded_layer, under

_LAYERS, _ROUNDED = "encoder.layers.", "rounded."


def rounded_tower(tensors: Tensors, config: Mapping[str, Any]) -> dict[str, Tensor]:
    """A tower's tensors for int8. Those outside its layers stay as they are, and so does an image
    tower's first layer, whose rounding would cost ten times the accuracy of all the others'."""
    rotation = int8.mixing(tensors["embeddings.position_embedding.weight"].shape[1])
    result = dict(tensors, rotation=rotation)
    for number in range("head.probe" in tensors, config["num_hidden_layers"]):
        prefix = f"{_LAYERS}{number}."
        own = {name: result.pop(prefix + name) for name in under(tensors, prefix)}
        layer = rounded_layer(own, config["num_attention_heads"], rotation)
        result |= {f"{_ROUNDED}{number}.{name}": tensor for name, tensor in layer.items()}
    return result


class Tower:
    """A pre-norm transformer encoder whose tensors are named as under `text_model.`.

    It copies what it keeps, so that the file they were mapped from can be let go.
    """

    def __init__(self, tensors: Tensors, config: Mapping[str, Any], precision: str) -> None:
        self.heads, self.epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        if precision == "int8":
            precision = "bfloat16" if has_bfloat16() else "float32"
            self.turn = frozen_linear(tensors["rotation"].T, None, "float32")
            self.turn_back = frozen_linear(tensors["rotation"], None, "float32")
        self.precision, self.dtype = precision, DTYPES[precision]

        def layers(prefix: str) -> Iterator[Tensors]:
            parts = (under(tensors, f"{prefix}{n}.") for n in range(config["num_hidden_layers"]))
            return filter(None, parts)

        self.layers = [Layer(part, self.heads, self.epsilon, precision) for part in layers(_LAYERS)]
        self.rounded = [RoundedLayer(part, self.epsilon, self.dtype) for part in layers(_ROUNDED)]
        self.positions = tensors["embeddings.position_embedding.weight"].to(self.dtype, copy=True)

    def encode(self, embedded: Tensor, last_only: bool = False) -> Tensor:
        """(batch, tokens, width). With `last_only`, the last layer computes the last token's."""
        last = (self.rounded or self.layers)[-1] if last_only else None

        def through(layers: Sequence[Layer | RoundedLayer], states: Tensor) -> Tensor:
            for layer in layers:
                kept = slice(-1, None) if layer is last else slice(None)
                q, k, v = (  # (batch, heads, tokens, width / heads)
                    layer.project(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
                )
                attended = _attend(q[:, :, kept], k, v).transpose(1, 2).flatten(2)
                states = layer.merge(attended).add_(states[:, kept])
                states = layer.narrow(layer.widen(states)).add_(states)
            return states

        states = through(self.layers, embedded.to(self.positions) + self.positions)
        if self.rounded:
            states = self.turn_back(through(self.rounded, self.turn(states.float())))
        return states.to(self.dtype)

    def _linear(self, tensors: Tensors, name: str, gelu: bool = False) -> Linear:
        weight, bias = pair(tensors, name)
        return frozen_linear(weight.flatten(1).clone(), bias, self.precision, gelu)

    def _norm(self, tensors: Tensors, name: str) -> Linear:
        return frozen_norm(*pair(tensors, name), self.epsilon, self.precision)


class TextTower(Tower):
    def __init__(self, tensors: Tensors, config: Mapping[str, Any], precision: str) -> None:
        super().__init__(tensors, config, precision)
        self.norm = self._norm(tensors, "final_layer_norm")
        self.head = self._linear(tensors, "head")

    def __call__(self, embedded: Tensor) -> Tensor:
        """(batch, 64, width) tokens' vectors to (batch, width). SigLIP pools the last position."""
        return self.head(self.norm(self.encode(embedded, last_only=True)[:, 0])).float()


class ImageTower(Tower):
    def __init__(self, tensors: Tensors, config: Mapping[str, Any], precision: str) -> None:
        super().__init__(tensors, config, precision)
        self.side = tensors["embeddings.patch_embedding.weight"].shape[-1]
        self.embed = self._linear(tensors, "embeddings.patch_embedding")
        self.norm = self._norm(tensors, "post_layernorm")
        self.merge = self._linear(tensors, "head.attention.out_proj")
        self.head_norm = self._norm(tensors, "head.layernorm")
        self.widen = self._linear(tensors, "head.mlp.fc1", gelu=True)
        self.narrow = self._linear(tensors, "head.mlp.fc2")
        # The pooling's one query is fixed, so no patch needs its key or its value worked out.
        weights, biases = (
            tensors[f"head.attention.in_proj_{part}"].float().unflatten(0, (3, self.heads, -1))
            for part in ("weight", "bias")
        )
        query = weights[0] @ tensors["head.probe"].float().flatten() + biases[0]
        probes = torch.einsum("hd,hdw->hw", query, weights[1]) * query.shape[1] ** -0.5
        self.probes, self.values, self.value_bias = (
            tensor.to(self.dtype, copy=True) for tensor in (probes, weights[2], biases[2])
        )

    def __call__(self, pixels: Tensor) -> Tensor:
        """(batch, 3, side, side) pixels to (batch, width) features."""
        patches = pixels.unfold(2, self.side, self.side).unfold(3, self.side, self.side)
        patches = patches.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2).to(self.positions)
        states = self.norm(self.encode(self.embed(patches)))  # (batch, patches, width)
        means = (self.probes @ states.mT).softmax(dim=-1) @ states  # (batch, heads, width)
        attended = torch.einsum("bhw,hdw->bhd", means, self.values) + self.value_bias
        pooled = self.merge(attended.flatten(1))
        return (pooled + self.narrow(self.widen(self.head_norm(pooled)))).float()


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if queries.is_cpu and queries.dtype == torch.bfloat16:  # torch's fused kernel is slower there
        return (queries @ keys.mT).softmax(dim=-1) @ values
    return functional.scaled_dot_product_attention(queries, keys, values, scale=1.0)
