"""The models that `witcap train` can build. Each is a TOML file here, named for its preset."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from witcap.check.readings import CheckerSettings
from witcap.embed.settings import parse_embedder
from witcap.errors import UsageError
from witcap.generate.settings import GeneratorSettings, SightedSettings, parse_generator
from witcap.store.checkpoint import Checkpoint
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


def generator(name: str | None, start: Checkpoint | None) -> tuple[GeneratorSettings, Schedule]:
    """A model to start from implies its preset, and brings its image encoder."""
    earlier = start.parsed(parse_generator) if start else None
    name = name or (earlier.architecture if isinstance(earlier, SightedSettings) else "lstm")
    if name not in GENERATORS:
        raise UsageError(f"{name}: there is no such preset; choose from {', '.join(GENERATORS)}")
    settings, schedule = GENERATORS[name]
    return replace(settings, image_encoder=(earlier or settings).image_encoder), schedule
