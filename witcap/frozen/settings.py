"""A trained model's settings, which name its frozen models, to and from JSON."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

from witcap.figure import Context
from witcap.frozen.description import FrozenModel
from witcap.text import rules


@dataclass(frozen=True, kw_only=True)
class Settings:
    text_rules: int = rules.CURRENT

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> Self:
        """From a checkpoint or a preset, in which every table describes a frozen model."""
        values: dict[str, Any] = {
            name: FrozenModel.parse(value) if isinstance(value, dict) else value
            for name, value in stored.items()
        }
        return cls(**values)

    def stored(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))


@dataclass(frozen=True, kw_only=True)
class ContextSettings(Settings):
    """Of a model that reads a figure's context."""

    reads_record: bool = True  # the file's description, date and creator

    def readable(self, context: Context) -> Context:
        return context if self.reads_record else context.without(["description"])
