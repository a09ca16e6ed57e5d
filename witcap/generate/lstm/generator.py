"""The `lstm` preset: figures in and out of the copying model."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from witcap.frozen.bert import Bert
from witcap.frozen.features import word_features
from witcap.frozen.load import find_bert
from witcap.generate.base import BaseGenerator, Example
from witcap.generate.decoder import Decoder
from witcap.generate.decoding import padded
from witcap.generate.kinds import KINDS
from witcap.generate.lstm.decoder import LstmDecoder
from witcap.generate.lstm.model import CopyLstm, Memory, Source
from witcap.generate.settings import LstmSettings
from witcap.generate.spans import Field, Span, context_spans, token_traits
from witcap.generate.spelling import NO_CASE, case_of
from witcap.generate.vocabulary import END, PAD, START, UNKNOWN
from witcap.text.words import fold


class LstmGenerator(BaseGenerator):
    model: CopyLstm
    settings: LstmSettings
    text_encoder: Bert

    def __init__(self, name: str, settings: LstmSettings, device: torch.device) -> None:
        super().__init__(name, settings, device)
        self.model = CopyLstm(settings, len(self.vocabulary)).to(device)
        self.text_encoder = find_bert(settings.text_encoder, device, settings.text_layers)

    def cache_inputs(self, examples: Sequence[Example]) -> None:
        self._word_features(self.spans(examples))

    def input_length(self, example: Example) -> int:
        return sum(len(span.tokens) + 1 for span in context_spans(example.context, ()))

    def loss(self, examples: Sequence[Example]) -> Tensor:
        source, extra_ids = self._source(examples)
        known = self.vocabulary.ids
        rows = [(n, kind, row) for n, e in enumerate(examples) for kind, row in e.targets.items()]
        ids = self.target_ids(
            [
                [known.get(key) or extra_ids[number].get(key, UNKNOWN) for key in map(fold, row)]
                for number, _, row in rows
            ]
        )
        owners, kinds = torch.tensor([(n, KINDS.index(kind)) for n, kind, _ in rows]).to(ids).T
        memory = Memory(*(part[owners] for part in vars(self.model.encode(source)).values()))
        predicted = self.model(memory, ids[:, :-1], kinds)
        targets = ids[:, 1:]
        likelihood = self.model.target_log_probabilities(
            predicted.log_probabilities, memory.ids, targets
        )
        # A first word's capital says nothing about the word.
        cases = padded(
            [[NO_CASE] * 2 + [*map(case_of, row[1:]), NO_CASE] for *_, row in rows], NO_CASE
        )
        cases = cases[:, : targets.shape[1]].to(self.device)
        case_loss = functional.cross_entropy(
            predicted.cases.flatten(0, 1), cases.flatten(), reduction="sum"
        )
        counted = targets != PAD
        return (case_loss - likelihood[counted].sum()) / counted.sum()

    def read(self, example: Example) -> Decoder:
        source, (extra_ids,) = self._source([example])
        memory = self.model.encode(source)
        return LstmDecoder(self.model, memory, self.vocabulary, extra_ids, example.context)

    def _word_features(
        self, figures: Sequence[Sequence[Span]]
    ) -> dict[tuple[str, ...], np.ndarray]:
        pieces = list({piece: None for spans in figures for s in spans for piece in _pieces(s)})
        return dict(zip(pieces, word_features(self.text_encoder, pieces), strict=True))

    def _source(self, examples: Sequence[Example]) -> tuple[Source, list[dict[str, int]]]:
        """What the model reads, and each figure's ids for its words outside the vocabulary."""
        figures = self.spans(examples)
        features = self._word_features(figures)
        length = 1 + max(sum(len(span.tokens) + 1 for span in spans) for spans in figures)
        words = np.zeros((len(examples), length, self.settings.text_width), np.float16)
        traits = np.zeros((len(examples), length, len(self.model.trait_offsets)), np.int64)
        known, rows, extra_ids = self.vocabulary.ids, [], []
        for number, (example, spans) in enumerate(zip(examples, figures, strict=True)):
            row: list[int] = [START]
            extra: dict[str, int] = {}
            for span in spans:
                states = np.concatenate([features[piece] for piece in _pieces(span)])
                words[number, len(row) : len(row) + len(states)] = states
                for key in map(fold, span.tokens):
                    row.append(
                        known.get(key) or extra.setdefault(key, len(self.vocabulary) + len(extra))
                    )
                row.append(END)  # copying the mark after a span's last word ends the caption
            if spans:
                traits[number, 1 : len(row)] = token_traits(
                    spans, example.context, self.settings.reads_record
                )
            rows.append(row)
            extra_ids.append(extra)
        source = Source(
            padded(rows, PAD).to(self.device),
            torch.from_numpy(words).to(self.device).float(),
            torch.from_numpy(traits).to(self.device),
            self.image_batch(examples),
        )
        return source, extra_ids


def _pieces(span: Span) -> list[tuple[str, ...]]:
    """What BERT reads at once. Tags aren't a sentence, so each is read alone."""
    return [(tag,) for tag in span.tokens] if span.field == Field.TAG else [span.tokens]
