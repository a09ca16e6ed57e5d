"""The names of chat generators: `vlm`, `vlm:MODEL` and `api:MODEL`. This imports no model."""

from pathlib import Path
from typing import TypeGuard

from witcap.errors import UsageError, WitcapError

SMALL = "vlm"


def is_chat(name: str | Path) -> TypeGuard[str]:
    return isinstance(name, str) and (name == SMALL or name.startswith(("vlm:", "api:")))


def check_name(name: str | Path) -> None:
    """All that can be known without a model or a request."""
    if not is_chat(name):
        raise UsageError(f"{name}: it can't describe a picture; use vlm, vlm:MODEL or api:MODEL")
    kind, _, model = name.partition(":")
    if name != SMALL and not model.strip():
        raise UsageError(f"{name}: no model is named; write {kind}:MODEL")
    if kind == "api":
        from witcap.generate.vlm.server import ServerModel

        ServerModel(model)
    elif model.startswith((".", "/", "~")) and not Path(model).expanduser().is_dir():
        raise WitcapError(f"{model}: there is no such model; check the path")
