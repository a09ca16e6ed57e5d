"""What the generators share: their image encoder, their targets and their search."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from witcap.figure import Context
from witcap.frozen.encoder import Encoder
from witcap.frozen.features import image_features
from witcap.frozen.load import find_image_encoder
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import Hypothesis, padded, search
from witcap.generate.interface import Candidate, Proposal
from witcap.generate.settings import GeneratorSettings
from witcap.generate.sight import SightedModel
from witcap.generate.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from witcap.generate.wording import distinct, finish, is_well_formed
from witcap.images.file import ImageFile
from witcap.text import rules, tokens
from witcap.text.words import gist


@dataclass(frozen=True)
class Example:
    context: Context
    image: np.ndarray | None  # the image encoder's features
    target: tuple[str, ...] = ()
    neighbours: tuple[str, ...] = ()


class BaseGenerator(ABC):
    model: nn.Module
    text_encoder: Encoder | None
    beam_width = 12
    is_pretrained = False

    def __init__(self, name: str, settings: GeneratorSettings, device: torch.device) -> None:
        self.name = name
        self.settings = settings
        with rules.using(settings.text_rules):
            self.vocabulary = Vocabulary(settings.vocabulary.split())
        self.device = device
        self.image_encoder = find_image_encoder(settings.image_encoder, device)

    def cache_inputs(self, examples: Sequence[Example]) -> None:  # noqa: B027
        """Run a frozen text encoder, if there is one, over these contexts ahead of training."""

    @abstractmethod
    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Cross-entropy, as a mean over the targets' words and end marks."""

    @abstractmethod
    def read(self, example: Example) -> Decoder: ...

    def input_length(self, example: Example) -> int:
        """Batches are made of examples that are alike in this, to spare padding."""
        return 0

    @rules.own
    def is_common(self, word: str) -> bool:
        return self.vocabulary.is_common(word)

    @rules.own
    @torch.inference_mode()
    def propose(
        self, context: Context, image: ImageFile | None, count: int, neighbours: Sequence[str] = ()
    ) -> Proposal:
        context = self.settings.readable(context)
        crop = self.settings.crop(0)
        features = image_features(self.image_encoder, [image], crop)[0] if image else None
        decoder = self.read(Example(context, features, neighbours=tuple(neighbours)))
        width = max(self.beam_width, count // 4)
        beams, draws = search(decoder.step, width, self.settings.samples, self.settings.max_words)
        chosen: dict[tuple[str, ...], Hypothesis] = {}
        for hypothesis in _promising(beams + [d for d in draws if _is_spelled_out(d)]):
            text = tokens.join(decoder.words(hypothesis.ids))
            if gist(text) not in chosen and is_well_formed(text):
                chosen[gist(text)] = hypothesis
            if len(chosen) == count:
                break
        best = sorted(chosen.values(), key=lambda hypothesis: -hypothesis.per_token)
        candidates = (
            Candidate(finish(tokens.join(words)), self.name, hypothesis.per_token)
            for hypothesis, words in zip(best, decoder.respell(best) if best else [], strict=True)
        )
        samples = [tokens.join(decoder.words(draw.ids)) for draw in draws]
        judge = rules.using(self.settings.text_rules)(decoder.judge)
        return Proposal(distinct(candidates), samples, judge, self.is_pretrained)

    def target_ids(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """(batch, tokens) from START to END. A caption that is cut short gets no END."""
        limit = self.settings.max_words + 2
        return padded([[START, *row, END][:limit] for row in rows], PAD).to(self.device)

    def image_batch(self, examples: Sequence[Example]) -> Tensor:
        """(batch, width), with zeros for a missing image."""
        missing = np.zeros(self.settings.image_width, np.float32)
        rows = [missing if example.image is None else example.image for example in examples]
        return torch.from_numpy(np.stack(rows)).to(self.device)

    def tags(self, examples: Sequence[Example], count: int) -> list[list[str]]:
        """The words that fit each image best."""
        assert isinstance(self.model, SightedModel)
        found = self.model.tags(self.image_batch(examples), count).tolist()
        return [
            [] if example.image is None else [self.vocabulary.tokens[number] for number in ids]
            for example, ids in zip(examples, found, strict=True)
        ]


def _is_spelled_out(hypothesis: Hypothesis) -> bool:
    return bool(hypothesis.ids) and min(hypothesis.ids) > UNKNOWN


def _promising(hypotheses: Sequence[Hypothesis]) -> Iterator[Hypothesis]:
    """Total likelihood favours short captions and likelihood per token long ones: take turns."""
    by_total = sorted(hypotheses, key=lambda hypothesis: -hypothesis.log_likelihood)
    by_token = sorted(hypotheses, key=lambda hypothesis: -hypothesis.per_token)
    for pair in zip(by_total, by_token, strict=True):
        yield from pair
