"""What the LSTM generators share: their frozen encoders, their targets and their search."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from witcap.embed.encoders import find_image_encoder
from witcap.embed.features import image_features
from witcap.figure import Context
from witcap.generate import tokens
from witcap.generate.decoding import Hypothesis, Step, beam_search, sample
from witcap.generate.interface import Candidate, Proposal
from witcap.generate.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from witcap.generate.wording import distinct, finish, gist, is_well_formed
from witcap.images.loader import ImageFile
from witcap.presets import GeneratorSettings

BEAM_WIDTH = 16
SAMPLES = 96


@dataclass(frozen=True)
class Example:
    context: Context
    image: np.ndarray | None  # the image encoder's features
    target: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decoder:
    """A model that has read one figure."""

    step: Step
    spellings: Sequence[str]  # for each id that `step` scores
    respell: Callable[[Sequence[Hypothesis]], list[list[str]]] | None = None  # in proper case


class LstmGenerator(ABC):
    model: nn.Module

    def __init__(
        self, name: str, settings: GeneratorSettings, vocabulary: Vocabulary, device: torch.device
    ) -> None:
        self.name = name
        self.settings = settings
        self.vocabulary = vocabulary
        self.device = device
        self.image_encoder = find_image_encoder(settings.image_encoder, device)

    @abstractmethod
    def cache_inputs(self, examples: Sequence[Example]) -> None:
        """Run the frozen text encoder over these contexts ahead of training."""

    @abstractmethod
    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Cross-entropy, as a mean over the targets' tokens."""

    @abstractmethod
    def read(self, example: Example) -> Decoder: ...

    def input_length(self, example: Example) -> int:
        """Batches are made of examples that are alike in this, to spare padding."""
        return 0

    def is_common(self, word: str) -> bool:
        return self.vocabulary.is_common(word)

    @torch.inference_mode()
    def propose(self, context: Context, image: ImageFile | None, count: int) -> Proposal:
        crop = 0 if self.settings.crops else None
        features = image_features(self.image_encoder, [image], crop)[0] if image else None
        decoder = self.read(Example(context, features))
        limit = self.settings.max_words
        beams = beam_search(decoder.step, max(BEAM_WIDTH, count // 3), limit, self.device)
        draws = sample(decoder.step, SAMPLES, limit, self.device)

        def plainly(hypothesis: Hypothesis) -> list[str]:
            return [decoder.spellings[number] for number in hypothesis.ids]

        chosen: dict[tuple[str, ...], Hypothesis] = {}
        for hypothesis in _promising(beams + [d for d in draws if _is_spelled_out(d)]):
            text = tokens.join(plainly(hypothesis))
            if len(chosen) < count and gist(text) not in chosen and is_well_formed(text):
                chosen[gist(text)] = hypothesis
        best = sorted(chosen.values(), key=lambda hypothesis: -hypothesis.per_token)
        spelled = decoder.respell(best) if decoder.respell and best else map(plainly, best)
        candidates = (
            Candidate(
                finish(tokens.join(text)), self.name, h.log_likelihood, len(h.ids) + 1, h.ending
            )
            for h, text in zip(best, spelled, strict=True)
        )
        return Proposal(distinct(candidates), [tokens.join(plainly(draw)) for draw in draws])

    def target_ids(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """(batch, tokens) from START to END. A caption that is cut short gets no END."""
        limit = self.settings.max_words + 2
        return padded([[START, *row, END][:limit] for row in rows], PAD).to(self.device)

    def image_batch(self, examples: Sequence[Example]) -> Tensor:
        """(batch, width), with zeros for a missing image."""
        missing = np.zeros(self.settings.image_width, np.float32)
        rows = [missing if example.image is None else example.image for example in examples]
        return torch.from_numpy(np.stack(rows)).to(self.device)


def padded(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (length - len(row))] for row in rows])


def _is_spelled_out(hypothesis: Hypothesis) -> bool:
    return bool(hypothesis.ids) and min(hypothesis.ids) > UNKNOWN


def _promising(hypotheses: Sequence[Hypothesis]) -> Iterator[Hypothesis]:
    """Total likelihood favours short captions and likelihood per token long ones: take turns."""
    by_total = sorted(hypotheses, key=lambda hypothesis: -hypothesis.log_likelihood)
    by_token = sorted(hypotheses, key=lambda hypothesis: -hypothesis.per_token)
    for pair in zip(by_total, by_token, strict=True):
        yield from pair
