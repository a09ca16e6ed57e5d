"""Every older format, read as today's. It happens in memory, and the files stay as they are.

The values here say what past releases did. They are spelled out, not imported, so that they
don't follow the code. A corpus of format 1 only lacks columns, which `Corpus.add` adds.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

# The `heads` that shipped in format 1, and the same weights as they were rewritten in format 2.
_FIRST_HEADS = "31ee864f0a695931494e73c9d2952815de133999ea1a958084f61713dc04febd"
_FIRST_HEADS_REWRITTEN = "3509ef0477380953277fd5e87b9030079144e1d7144a6845ba3b19476dfdef18"
# Format 1 took each model's main branch. For the models that it named, that was:
_REVISIONS_1 = {
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "inception_v3.tv_in1k": "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}
# Until format 3 these had no keys, and came with text rules 3.
_NAMED_IN_3 = {
    "generator": ("reads_record",),
    "reranker": ("reads_record",),
    "matcher": ("reads_record", "pairs_letters"),
}


def checkpoint_settings(kind: str, settings: Json, version: int) -> Json:
    if version == 1:
        settings = {"text_rules": 1, **_SETTINGS_1[kind](settings)}
    if version <= 2:
        settings = dict.fromkeys(_NAMED_IN_3.get(kind, ()), settings["text_rules"] >= 3) | settings
    return settings


def run_in_format_2(run: Json) -> Json:
    """The facts whose digest a paused run of format 2 recorded."""
    named = (*_NAMED_IN_3.get(run["kind"], ()), "writes_kinds", "leans")
    return run | {"settings": {k: v for k, v in run["settings"].items() if k not in named}}


def checkpoint_digest(digest: str) -> str:
    """Weights that were rewritten in a later format keep the digest that others know them by."""
    return _FIRST_HEADS if digest == _FIRST_HEADS_REWRITTEN else digest


def manifest(values: Json) -> Json:
    if values["format_version"] == 1:
        is_shipped = values["embedder_digest"] == _FIRST_HEADS
        values = values | {"shipped_embedder": "heads" if is_shipped else ""}
    return values


def is_same_run(old: Json, new: Json, version: int) -> bool:
    """Whether a paused run of format 1 agrees with `new` in all that it recorded.

    Both hold a run's `settings`, `data` and `schedule`. It goes on under today's text rules,
    under which `lstm` and `t5` have more weights, so those can't.
    """

    def agrees(recorded: Any, value: Any) -> bool:
        if isinstance(recorded, dict) and isinstance(value, dict):
            return all(
                k in ("text_rules", *_NAMED_IN_3["matcher"]) or agrees(v, value.get(k))
                for k, v in recorded.items()
            )
        return recorded == value

    has_traits = old["settings"].get("architecture") in ("lstm", "t5")
    return version == 1 and not has_traits and agrees(old, new)


def _embedder_1(old: Json) -> Json:
    shared = _picked(old, "architecture margin hardest dropout width")
    shared["backbone"] = _image_model_1(old["backbone"])
    if old["architecture"] == "vse":
        return shared | _picked(old, "image_width word_width vocabulary")
    return shared | _picked(old, "prototypes hub_weight")


def _generator_1(old: Json) -> Json:
    shared = _picked(
        old, "dropout max_words max_vocabulary min_count target image_width vocabulary"
    )
    shared["image_encoder"] = _image_model_1(old["image_encoder"])
    text = old["text_encoder"]
    if old["architecture"] == "t5":
        own: Json = {"architecture": "t5", "text_encoder": _model_1(text, text={"length": 190})}
        return own | shared | _picked(old, "adapter_rank max_tags tag_count")
    shared |= _picked(old, "embedding hidden layers text_width")
    shared["text_encoder"] = _bert_1(text) if text else None
    if old["architecture"] == "copy":
        return {"architecture": "lstm"} | shared | _picked(old, "text_layers max_tags tag_count")
    own = {"architecture": "published", "resized_side": 356, "crop_side": 299, "context_tokens": 64}
    return own | shared | _picked(old, "crops")


def _matcher_1(old: Json) -> Json:
    situations = ["no context", "file name", "titles", "file name and titles", "text"]
    situations += ["file name and text", "titles and text", "file name, titles and text"]
    return old | {"situations": situations, "text_encoder": _bert_1(old["text_encoder"])}


def _image_model_1(name: str) -> Json:
    """What is left out, such as the size, was always read from the model's own files."""
    squashed = {"fit": "squash", "interpolation": "bicubic"}
    if name.startswith(("timm:", "timm/")) or not any(mark in name for mark in ":/\\"):
        return _model_1(name, image=squashed)
    if name.startswith(("open_clip:", "hf-hub:", "local-dir:")):
        # Weights that want QuickGELU ran without it, and their heads were trained that way.
        return _model_1(name, quick_gelu=False)
    image = squashed | {"mean": [0.5] * 3, "std": [0.5] * 3}
    return _model_1(name, image=image, text={"pad": "</s>", "strips_punctuation": True})


def _bert_1(name: str) -> Json:
    return _model_1(name, text={"length": 128})


def _model_1(name: str, **facts: Any) -> Json:
    revision = _REVISIONS_1.get(name.removeprefix("timm:").removeprefix("timm/"))
    return {"name": name, **({"revision": revision} if revision else {}), **facts}


def _picked(values: Json, names: str) -> Json:
    return {name: values[name] for name in names.split()}


_SETTINGS_1: dict[str, Callable[[Json], Json]] = {
    "embedder": _embedder_1,
    "generator": _generator_1,
    "reranker": dict,
    "matcher": _matcher_1,
}
