"""A chat-style image-text model, run by transformers."""

import inspect
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from witcap.errors import ModelError
from witcap.frozen.description import FrozenModel
from witcap.frozen.encoder import Encoder
from witcap.frozen.hub import download, loading_quietly
from witcap.frozen.precision import DTYPES, decoder_precision, wide_range_precision
from witcap.frozen.smol_vlm import SmolVlm
from witcap.progress import notes

_SMOL = "idefics3"  # SmolVLM's kind, which is known to stay accurate in int8


class Vlm(Encoder):
    def describe(self, given: FrozenModel) -> FrozenModel:
        found = super().describe(given)
        if self._files.config().get("model_type") == _SMOL:
            self.precision = decoder_precision(self.device)
        return found

    def choose_precision(self, device: torch.device) -> str:
        return wide_range_precision(device)

    def load(self) -> None:
        """Now, and not at the first question."""
        _ = self._parts

    @property
    def tokenizer(self) -> Any:
        return self._parts[0].tokenizer

    @cached_property
    def end_tokens(self) -> set[int]:
        own = self._parts[1].generation_config.eos_token_id
        return {*(own if isinstance(own, list) else [own]), self.tokenizer.eos_token_id} - {None}

    def inputs(self, picture: Image.Image | None, question: str, opening: str = "") -> Any:
        """`opening` is put in the model's mouth, as the first words of its answer."""
        processor = self._parts[0]
        for mark in self._marks:  # an article could otherwise end the user's turn
            question = question.replace(mark, " ")
        content = [*[{"type": "image"}] * bool(picture), {"type": "text", "text": question}]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        text += " " * bool(opening and not text[-1].isspace()) + opening
        has_start = text.startswith(self.tokenizer.bos_token or "\0")
        inputs = processor(
            text=[text],
            images=[[picture]] if picture else None,
            add_special_tokens=not has_start,
            return_tensors="pt",
        )
        return inputs.to(self.device, DTYPES[self.precision])

    def read(self, inputs: Any) -> tuple[Tensor, Any]:
        """The (1, vocabulary) logits of the answer's next token, and the cache to go on from."""
        last_only = {"logits_to_keep": 1} if "logits_to_keep" in self._arguments else {}
        return self._forward(**inputs, **last_only)

    def step(self, tokens: Tensor, cache: Any) -> tuple[Tensor, Any]:
        """The same after one more token in each of the cache's rows."""
        return self._forward(input_ids=tokens[:, None].to(self.device), **{self._cache: cache})

    def _forward(self, **inputs: Any) -> tuple[Tensor, Any]:
        if self.precision == "int8":
            logits, cache = self._smol(
                inputs["input_ids"], *map(inputs.get, ("pixel_values", self._cache))
            )
        else:
            outputs = self._parts[1](**inputs, use_cache=True)
            logits, cache = outputs.logits[:, -1].float().cpu(), getattr(outputs, self._cache)
        if logits.isnan().any():
            raise ModelError(
                f"{self.name}: it gave NaN in {self.precision}; "
                "check its weights, or set WITCAP_PRECISION=float32"
            )
        return logits, cache

    @cached_property
    def _smol(self) -> SmolVlm:
        return SmolVlm(self, self._parts[1])

    @cached_property
    def _marks(self) -> list[str]:
        return [text for text in self.tokenizer.get_added_vocab() if text.strip()]

    @cached_property
    def _arguments(self) -> set[str]:
        return set(inspect.signature(self._parts[1].forward).parameters)

    @cached_property
    def _cache(self) -> str:
        """Its argument, which was renamed within transformers 5."""
        return "cache" if "cache" in self._arguments else "past_key_values"

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from transformers.models.auto import modeling_auto

        kinds = modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
        if (kind := self._files.config().get("model_type")) not in kinds:
            raise ModelError(
                f"{self.name}: transformers has no image-text model of the kind {kind}; "
                "name another, or serve this one and use api:MODEL"
            )
        with loading_quietly(self.name):
            try:
                processor, model = self._pretrained(local_files_only=True)
            except (OSError, ValueError):
                if Path(self.name).is_absolute():
                    raise
                try:
                    download([self._files])
                except ModelError:  # weights in several files are left to transformers
                    notes.info("Downloading %s from Hugging Face. This happens once.", self.name)
                processor, model = self._pretrained(local_files_only=False)
        if not getattr(processor, "chat_template", None):
            raise ModelError(f"{self.name}: it has no chat template; name an instruct model")
        if hasattr(processor.image_processor, "do_image_splitting"):
            # Seventeen tiles take seventeen times as long, and a thumbnail has no detail for them.
            processor.image_processor.do_image_splitting = False
        return processor, model.eval().requires_grad_(False).to(self.device)

    def _pretrained(self, local_files_only: bool) -> tuple[Any, Any]:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        where: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
        if not Path(self.name).is_absolute():
            where["revision"] = self._files.revision
        # Weights that are about to be rounded stay mapped from disk, in their own type.
        dtype = "auto" if self.precision == "int8" else DTYPES[self.precision]
        return (
            AutoProcessor.from_pretrained(self.name, **where),
            AutoModelForImageTextToText.from_pretrained(self.name, dtype=dtype, **where),
        )
