"""Finding the model that `--entailment` names: a trained checker, or any entailment model."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from weakref import WeakValueDictionary

from witcap.check.readings import CheckerSettings
from witcap.frozen.hub import last_written, portable_name
from witcap.store.checkpoint import CONFIG, SHIPPED_CHECKER, Checkpoint
from witcap.store.reading import read_json

if TYPE_CHECKING:
    from witcap.check.reader import Reader, Untuned

Model: TypeAlias = "Reader | Untuned"
# A captioner and a checker share one copy.
_loaded: WeakValueDictionary[object, Model] = WeakValueDictionary()


def find_model(name: str, device: str) -> Model:
    from witcap.check.reader import Reader, Untuned
    from witcap.frozen.devices import find_device
    from witcap.frozen.load import find_entailment

    if not (model := _loaded.get(key := (model_key(name), device))):
        if checkpoint := _checkpoint(name):
            settings = checkpoint.parsed(CheckerSettings.parse)
            model = Reader(settings, find_entailment(settings.entailment, find_device(device)))
            checkpoint.load_into(model)
        else:
            model = Untuned(find_entailment(name, find_device(device)))
        _loaded[key] = model
    return model


def model_key(name: str) -> object:
    checkpoint = _checkpoint(name)
    return checkpoint.digest() if checkpoint else (name, *last_written(portable_name(name)))


def _checkpoint(name: str) -> Checkpoint | None:
    """transformers' folders have a `config.json` too."""
    config = Path(name, CONFIG)
    is_ours = name == SHIPPED_CHECKER or (config.is_file() and "kind" in read_json(config))
    return Checkpoint.find(name, "checker") if is_ours else None
