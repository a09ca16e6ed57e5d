"""SmolVLM's two passes, for ONNX Runtime: one sees a picture, and the other reads on."""

from typing import Any

import torch
from torch import Tensor, nn

from witcap.frozen.encoder import Encoder
from witcap.frozen.runtime import Input, Pass


class SmolVlm:
    def __init__(self, encoder: Encoder, model: Any) -> None:
        self._model, inner, text = model, model.model, model.config.text_config
        side = model.config.vision_config.image_size
        seeing = [inner.vision_model, inner.connector]
        reading = [inner.text_model.rotary_emb, inner.text_model.norm, model.lm_head]
        self._see = Pass(
            encoder, "images", lambda: _widened(seeing), _see, [Input((1, 3, side, side))]
        )
        heads, head, parts = text.num_key_value_heads, text.head_dim, 2 * text.num_hidden_layers
        self._nothing = [torch.zeros(1, heads, 0, head)] * parts
        inputs = [
            Input(("rows", "tokens", text.hidden_size)),
            Input((1, "tokens"), torch.int64),
            Input((1, 1, "tokens", "earlier+tokens")),
            *[Input(("rows", heads, "earlier", head))] * parts,
        ]
        layers = [*reading, *inner.text_model.layers]
        self._read = Pass(encoder, "text", lambda: _widened(layers), _read, inputs)

    def __call__(self, ids: Tensor, pixels: Tensor | None, cache: Any) -> tuple[Tensor, Any]:
        """The (rows, vocabulary) logits of the next token, and the cache to go on from."""
        tokens = self._model.get_input_embeddings()(ids).float()
        if pixels is not None:
            tokens[ids == self._model.config.image_token_id] = self._see(pixels[0])[0][0]
        cache = cache or self._nothing
        seen = torch.arange(cache[0].shape[2] + ids.shape[1])
        places = seen[-ids.shape[1] :]
        bias = torch.where(seen > places[:, None], -1e9, 0.0)
        logits, *parts = self._read(tokens, places[None], bias[None, None], *cache)
        return logits, _Cache(parts)


class _Cache(list[Tensor]):
    """Each layer's keys and values, with what is used of a cache of transformers'."""

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> list[Tensor]:
        for number, fresh in enumerate((keys, values), 2 * layer):
            self[number] = torch.cat([self[number], fresh], dim=2)
        return self[2 * layer : 2 * layer + 2]

    def reorder_cache(self, rows: Tensor) -> None:
        self[:] = [part.index_select(0, rows) for part in self]


def _see(parts: Any, pixels: Tensor) -> tuple[Tensor]:
    tower, connector = parts
    patches = torch.ones(1, *[pixels.shape[2] // tower.patch_size] * 2, dtype=torch.bool)
    states = tower.encoder(tower.embeddings(pixels, patches)).last_hidden_state
    return (connector(tower.post_layernorm(states)),)


def _read(
    parts: Any, states: Tensor, places: Tensor, bias: Tensor, *earlier: Tensor
) -> tuple[Tensor, ...]:
    rotary, norm, head, *layers = parts
    cache, turns = _Cache(earlier), rotary(states, places)
    for layer in layers:
        states = layer(states, bias, past_key_values=cache, position_embeddings=turns)
    return head(norm(states[:, -1])), *cache


def _widened(parts: list[nn.Module]) -> nn.Module:
    """In float32, but for the linear layers, which stay mapped from disk until they are rounded."""
    for module in (whole := nn.ModuleList(parts)).modules():
        for weight in () if isinstance(module, nn.Linear) else module.parameters(recurse=False):
            weight.data = weight.data.float()
    return whole
