"""Finding the model that `--entailment` names: a trained checker, or any entailment model."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from witcap.check.readings import CheckerSettings
from witcap.frozen.hub import last_written, portable_name
from witcap.store.checkpoint import CONFIG, SHIPPED_CHECKER, Checkpoint
from witcap.store.reading import read_json

if TYPE_CHECKING:
    from witcap.check.reader import Reader, Untuned

Model: TypeAlias = "Reader | Untuned"


def find_model(name: str, device: str) -> Model:
    from witcap.check.reader import Reader, Untuned
    from witcap.frozen.devices import find_device
    from witcap.frozen.load import find_entailment, shared
    from witcap.frozen.precision import find_precision

    where = find_device(device)

    def load() -> Model:
        if not (checkpoint := _checkpoint(name)):
            return Untuned(find_entailment(name, where))
        settings = checkpoint.parsed(CheckerSettings.parse)
        reader = Reader(settings, find_entailment(settings.entailment, where))
        checkpoint.load_into(reader)
        reader.deberta.freeze("checker", checkpoint.digest())
        return reader

    return shared((model_key(name), where, find_precision(where)), load)


def model_key(name: str) -> object:
    checkpoint = _checkpoint(name)
    return checkpoint.digest() if checkpoint else (name, *last_written(portable_name(name)))


def _checkpoint(name: str) -> Checkpoint | None:
    """transformers' folders have a `config.json` too."""
    config = Path(name, CONFIG)
    is_ours = name == SHIPPED_CHECKER or (config.is_file() and "kind" in read_json(config))
    return Checkpoint.find(name, "checker") if is_ours else None
