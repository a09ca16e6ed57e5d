"""The `t5` preset: figures and their neighbours in and out of an adapted flan-t5."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from witcap.figure import Context
from witcap.frozen.load import find_t5
from witcap.frozen.t5 import FrozenT5
from witcap.generate.base import BaseGenerator, Example
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import padded
from witcap.generate.kinds import KINDS
from witcap.generate.settings import T5Settings
from witcap.generate.spans import Field, Span, context_spans, token_traits
from witcap.generate.t5.decoder import T5Decoder
from witcap.generate.t5.model import NEVER, AdaptedT5, Source
from witcap.generate.t5.passes import passes
from witcap.generate.t5.pieces import T5_END, T5_PAD, T5_UNKNOWN, Pieces
from witcap.store.checkpoint import Checkpoint
from witcap.text.names import Support
from witcap.text.tokens import join, split, split_once

_NEIGHBOUR_WORDS = 10
_COMMON_PIECES = 6000
_LABELS = {
    Field.FILE_NAME: "file",
    Field.PAGE_TITLE: "title",
    Field.SECTION_TITLE: "section",
    Field.TAG: "shows",
    Field.RECORD: "description",
    Field.LEAD: "about",
    Field.SECTION_TEXT: "text",
    Field.NEIGHBOUR: "like",
}
# A letter that neither T5 nor a caption has, so it becomes T5_UNKNOWN.
_HIDDEN = "ꙮ"


class T5Generator(BaseGenerator):
    model: AdaptedT5
    settings: T5Settings
    text_encoder: FrozenT5
    beam_width = tags_shown = 8
    is_pretrained = True

    def __init__(self, name: str, settings: T5Settings, device: torch.device) -> None:
        super().__init__(name, settings, device)
        self.text_encoder = find_t5(settings.text_encoder, device)
        self.model = AdaptedT5(settings, self.text_encoder).to(device)
        self.pieces = Pieces(self.text_encoder.tokenizer())

    def choose_common_pieces(self, targets: Iterable[Sequence[str]]) -> None:
        """Scoring all of T5's pieces would take nearly as long as running its decoder."""
        words = (word for target in targets for word in target if self.is_common(word))
        counts = Counter(piece for word in words for piece in self.pieces.of(word))
        chosen = [piece for piece, _ in counts.most_common(_COMMON_PIECES)]
        chosen += [piece for mark in (*",.:;()\"'-–—", "'s") for piece in self.pieces.of(mark)]
        self.model.common_pieces[chosen] = True

    def input_length(self, example: Example) -> int:
        spans = context_spans(example.context, ())
        known = sum(len(self.pieces.of(word)) for span in spans for word in span.tokens)
        neighbours = example.neighbours[: self.settings.neighbours]
        nearby = sum(len(split(text)[:_NEIGHBOUR_WORDS]) for text in neighbours)
        return known + 2 * len(spans) + nearby

    def loss(self, examples: Sequence[Example]) -> Tensor:
        supports = [Support(example.context, self.is_common) for example in examples]
        source, allowed = self._source(examples, supports)
        rows: list[list[int]] = [[] for _ in examples]
        kinds: list[list[int]] = [[] for _ in examples]
        for number, (example, may_use) in enumerate(zip(examples, allowed.cpu(), strict=True)):
            for kind, target in example.targets.items():
                by_word = map(self.pieces.of, _hide_names(join(target), supports[number]))
                row = [p for w in by_word for p in (w if may_use[list(w)].all() else [T5_UNKNOWN])]
                row = [*row, T5_END][: self.settings.max_words]
                rows[number] += row
                kinds[number] += [KINDS.index(kind)] * len(row)
        ids, asked = (padded(r, 0).to(self.device) for r in (rows, kinds))
        is_first = asked != functional.pad(asked, (1, -1), value=-1)
        before = ids.roll(1, dims=1).masked_fill(is_first, T5_PAD)
        states = self.model.decode(self.model.encode(source), before, asked)

        choices = allowed.any(dim=0).nonzero()[:, 0]
        vectors = self.model.output_vectors(choices).to(self.model.dtype)
        logits = (states.to(vectors.dtype) @ vectors.T).float() + ~allowed[:, None, choices] * NEVER
        targets = torch.searchsorted(choices, ids).masked_fill(ids == T5_PAD, -100)
        total = functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="sum")
        return total / sum(example.target_length for example in examples)

    def read(self, example: Example) -> Decoder:
        source, (allowed,) = self._source([example], [Support(example.context, self.is_common)])
        allowed[[T5_END, T5_UNKNOWN]] = False
        marks = torch.tensor([T5_PAD, T5_PAD, T5_END, T5_UNKNOWN], device=self.device)
        choices = torch.cat([marks, allowed.nonzero()[:, 0]])
        read, step = self._passes
        memory = self.model.encode(source, read)
        return T5Decoder(self.model, step, memory, choices, self.pieces, example.context)

    def freeze(self, checkpoint: Checkpoint) -> None:
        self._passes = passes(self.model, self.text_encoder, checkpoint.digest())

    def _source(
        self, examples: Sequence[Example], supports: Sequence[Support]
    ) -> tuple[Source, Tensor]:
        """What the encoder reads, and (batch, pieces): which pieces each caption may use."""
        allowed = self.model.common_pieces.cpu().repeat(len(examples), 1)
        allowed[:, [T5_END, T5_UNKNOWN]] = True
        rows, row_traits = [], []
        figures = zip(examples, supports, self.spans(examples), strict=True)
        for number, (example, support, spans) in enumerate(figures):
            for text in example.neighbours[: self.settings.neighbours]:
                spans.append(Span(Field.NEIGHBOUR, _hide_names(text, support)[:_NEIGHBOUR_WORDS]))
            ids, traits = self._prompt(spans, example.context)
            rows.append(ids)
            row_traits.append(traits)
            forms = {f for s in spans for w in s.tokens for f in (w, w.lower(), w.capitalize())}
            allowed[number, [piece for form in forms for piece in self.pieces.of(form)]] = True
        length = max(map(len, rows))
        table = np.zeros((len(rows), length, len(self.model.trait_offsets)), np.int64)
        for number, traits in enumerate(row_traits):
            table[number, : len(traits)] = traits
        source = Source(
            padded(rows, T5_PAD).to(self.device),
            torch.from_numpy(table).to(self.device),
            self.image_batch(examples),
        )
        return source, allowed.to(self.device)

    def _prompt(
        self, spans: Sequence[Span], context: Context
    ) -> tuple[list[int], list[tuple[int, ...]]]:
        """Each span after its label, as pieces that carry their words' traits."""
        ids: list[int] = []
        traits: list[tuple[int, ...]] = []
        remaining = iter(token_traits(spans, context, self.settings.reads_record))
        for span in spans:
            *own, of_span = (next(remaining) for _ in range(len(span.tokens) + 1))
            words = (_LABELS[span.field], ":", *span.tokens)
            for word, facts in zip(words, (of_span, of_span, *own), strict=True):
                ids += self.pieces.of(word)
                traits += [facts] * len(self.pieces.of(word))
        room = self.text_encoder.text.length - 1
        return [*ids[:room], T5_END], [*traits[:room], (0,) * len(self.model.trait_offsets)]


def _hide_names(text: str, support: Support) -> tuple[str, ...]:
    """A model that never sees or writes a name from outside the context learns not to guess."""
    for start, end in reversed(support.spans(text)):
        text = f"{text[:start]} {_HIDDEN} {text[end:]}"
    return split_once(re.sub(rf"{_HIDDEN}(\s+{_HIDDEN})+", _HIDDEN, text))
