"""The models that `witcap train` can build. Each is a TOML file here, named for its preset."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witcap.check.readings import CheckerSettings
from witcap.embed.settings import parse_embedder
from witcap.generate.settings import parse_generator
from witcap.train.schedule import Schedule


def _read(kind: str) -> Iterator[tuple[str, dict[str, Any], Schedule]]:
    for path in sorted(Path(__file__).with_name(kind).glob("*.toml")):
        preset = tomllib.loads(path.read_text(encoding="utf-8"))
        yield path.stem, preset.get("settings", {}), Schedule(**preset["schedule"])


GENERATORS = {name: (parse_generator(s), schedule) for name, s, schedule in _read("generator")}
EMBEDDERS = {name: (parse_embedder(s), schedule) for name, s, schedule in _read("embedder")}
CHECKERS = {name: (CheckerSettings.parse(s), schedule) for name, s, schedule in _read("checker")}
CRITICS = {name: schedule for name, _, schedule in _read("critic")}
RERANKERS = {name: schedule for name, _, schedule in _read("reranker")}
