"""What the generators share: their image encoder, their targets and their search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from witcap.figure import Context
from witcap.frozen.encoder import Encoder
from witcap.frozen.features import image_features
from witcap.frozen.load import find_image_encoder
from witcap.generate.decoder import Decoder, search
from witcap.generate.decoding import Beam, Hypothesis, Sampler, Search, padded
from witcap.generate.interface import Brief, Candidate, Proposal
from witcap.generate.kinds import KINDS, Kind
from witcap.generate.leaning import Leaning
from witcap.generate.settings import GeneratorSettings, SightedSettings
from witcap.generate.sight import SightedModel
from witcap.generate.spans import Span, context_spans
from witcap.generate.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from witcap.generate.wording import distinct, finish, is_well_formed
from witcap.store.checkpoint import Checkpoint
from witcap.text import rules, tokens
from witcap.text.names import Support
from witcap.text.words import gist

# How far, in nats, a beam looks behind its best caption. One beam must supply all the variety.
_HOPELESS, _HOPELESS_WITH_KINDS = 11.0, 6.0
_OF_A_KIND = 3


@dataclass(frozen=True)
class Example:
    context: Context
    image: np.ndarray | None  # the image encoder's features
    targets: Mapping[Kind, tuple[str, ...]] = field(default_factory=dict)  # empty: none can be had
    neighbours: tuple[str, ...] = ()

    @property
    def target_length(self) -> int:
        return sum(len(target) + 1 for target in self.targets.values())


class BaseGenerator(ABC):
    model: nn.Module
    text_encoder: Encoder | None
    beam_width = 12
    tags_shown = 10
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

    def freeze(self, checkpoint: Checkpoint) -> None:  # noqa: B027
        """Get ready to write with the weights that were just loaded from `checkpoint`."""

    def input_length(self, example: Example) -> int:
        """Batches are made of examples that are alike in this, to spare padding."""
        return 0

    @rules.own
    def is_common(self, word: str) -> bool:
        return self.vocabulary.is_common(word)

    @rules.own
    @torch.inference_mode()
    def propose(self, briefs: Sequence[Brief], count: int) -> list[Proposal]:
        files = [brief.image for brief in briefs if brief.image]
        features = iter(image_features(self.image_encoder, files, self.settings.crop(0)))
        searches: dict[Decoder, list[Search]] = {}
        for brief in briefs:
            context = self.settings.readable(brief.context)
            image = next(features) if brief.image else None
            decoder = self.read(Example(context, image, neighbours=tuple(brief.neighbours)))
            if self.settings.leans and brief.near:
                decoder.leaning = Leaning(brief.near, decoder.ids, Support(context, self.is_common))
            searches[decoder] = [Sampler(self.settings.samples), *self._beams(count)]
        search(searches, self.settings.max_words)
        return [self._proposal(decoder, count, *own) for decoder, own in searches.items()]

    def _beams(self, count: int) -> list[Beam]:
        if not (isinstance(self.settings, SightedSettings) and self.settings.writes_kinds):
            return [Beam("usual", max(self.beam_width, count // 4), _HOPELESS)]
        usual = Beam("usual", max(self.beam_width // 2, count // 4), _HOPELESS_WITH_KINDS)
        return [usual, *(Beam(kind, _OF_A_KIND, _HOPELESS_WITH_KINDS) for kind in KINDS[1:])]

    def _proposal(
        self, decoder: Decoder, count: int, sampler: Search, usual: Search, *others: Search
    ) -> Proposal:
        draws = [draw for draw in sampler.finished if _is_spelled_out(draw)]
        candidates = self._candidates(decoder, _promising(usual.finished + draws), count)
        for beam in others:
            ranked = sorted(beam.finished, key=lambda hypothesis: -hypothesis.per_token)
            candidates += self._candidates(decoder, ranked, _OF_A_KIND)
        samples = [tokens.join(decoder.words(draw.ids)) for draw in sampler.finished]
        judge = rules.using(self.settings.text_rules)(decoder.judge)
        return Proposal(candidates, samples, judge, self.is_pretrained)

    def _candidates(
        self, decoder: Decoder, hypotheses: Iterable[Hypothesis], count: int
    ) -> list[Candidate]:
        """The first `count` that are well formed and differ in more than case and articles."""
        chosen: dict[tuple[str, ...], Hypothesis] = {}
        for hypothesis in hypotheses:
            text = tokens.join(decoder.words(hypothesis.ids))
            if gist(text) not in chosen and is_well_formed(text):
                chosen[gist(text)] = hypothesis
            if len(chosen) == count:
                break
        best = sorted(chosen.values(), key=lambda hypothesis: -hypothesis.per_token)
        return distinct(
            Candidate(finish(tokens.join(words)), self.name, hypothesis.per_token, hypothesis.kind)
            for hypothesis, words in zip(best, decoder.respell(best), strict=True)
        )

    def target_ids(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """(batch, tokens) from START to END. A caption that is cut short gets no END."""
        limit = self.settings.max_words + 2
        return padded([[START, *row, END][:limit] for row in rows], PAD).to(self.device)

    def image_batch(self, examples: Sequence[Example]) -> Tensor:
        """(batch, width), with zeros for a missing image."""
        missing = np.zeros(self.settings.image_width, np.float32)
        rows = [missing if example.image is None else example.image for example in examples]
        return torch.from_numpy(np.stack(rows)).to(self.device)

    def spans(self, examples: Sequence[Example]) -> list[list[Span]]:
        """What it reads of each, with the words that fit its image best."""
        assert isinstance(self.model, SightedModel)
        found = self.model.tags(self.image_batch(examples), self.tags_shown).tolist()
        tags = ([self.vocabulary.tokens[number] for number in ids] for ids in found)
        return [
            context_spans(example.context, () if example.image is None else seen)
            for example, seen in zip(examples, tags, strict=True)
        ]


def _is_spelled_out(hypothesis: Hypothesis) -> bool:
    return bool(hypothesis.ids) and min(hypothesis.ids) > UNKNOWN


def _promising(hypotheses: Sequence[Hypothesis]) -> Iterator[Hypothesis]:
    """Total likelihood favours short captions and likelihood per token long ones: take turns."""
    by_total = sorted(hypotheses, key=lambda hypothesis: -hypothesis.log_likelihood)
    by_token = sorted(hypotheses, key=lambda hypothesis: -hypothesis.per_token)
    for pair in zip(by_total, by_token, strict=True):
        yield from pair
