"""What a generator asks a vision-language model, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from PIL import Image


@dataclass(frozen=True)
class Question:
    background: str  # what is known of the figure
    task: str  # asks for one answer
    most_tokens: int  # in each answer
    opening: str = ""  # the answer's first words, for a model that can be given them
    favour: Mapping[str, float] = field(default_factory=dict)  # added to words' logits, likewise


@dataclass(frozen=True)
class Answer:
    text: str
    is_finished: bool = True  # false if the limit on tokens cut it short


class ChatModel(Protocol):
    @property
    def key(self) -> str:
        """Two models with one key answer alike. It holds no secret."""

    def load(self) -> None:
        """Do now whatever could fail for every question."""

    def answers(self, picture: Image.Image | None, question: Question, count: int) -> list[Answer]:
        """About `count`, each of one line, with the model's own choice first."""
