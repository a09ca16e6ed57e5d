"""The `lstm` preset: figures in and out of the copying model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from witcap.embed.bert import find_bert
from witcap.embed.features import word_features
from witcap.figure import Context
from witcap.generate.copy_model import CopyLstm, Source
from witcap.generate.copy_source import TRAIT_SIZES, Field, Span, context_spans, token_traits
from witcap.generate.decoding import Hypothesis, State
from witcap.generate.lstm_generator import Decoder, Example, LstmGenerator, padded
from witcap.generate.tokens import split
from witcap.generate.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from witcap.presets import GeneratorSettings
from witcap.words import FUNCTION_WORDS, file_phrase, fold

TAGS_SHOWN = 10
_LOWER, _CAPITALISED, _UPPER = range(3)
_NO_CASE = -100


@dataclass(frozen=True)
class _Batch:
    source: Source
    extra_ids: list[dict[str, int]]  # for each figure, its source words outside the vocabulary


class CopyGenerator(LstmGenerator):
    model: CopyLstm

    def __init__(
        self, name: str, settings: GeneratorSettings, vocabulary: Vocabulary, device: torch.device
    ) -> None:
        super().__init__(name, settings, vocabulary, device)
        self.model = CopyLstm(settings, len(vocabulary)).to(device)
        self.bert = find_bert(settings.text_encoder, device, settings.text_layers)

    def cache_inputs(self, examples: Sequence[Example]) -> None:
        self._word_features(self._spans(examples))

    def input_length(self, example: Example) -> int:
        return sum(len(span.tokens) + 1 for span in context_spans(example.context, ()))

    def loss(self, examples: Sequence[Example]) -> Tensor:
        batch = self._batch(examples)
        known = self.vocabulary.ids
        ids = self.target_ids(
            [
                [known.get(key) or extra.get(key, UNKNOWN) for key in map(fold, example.target)]
                for example, extra in zip(examples, batch.extra_ids, strict=True)
            ]
        )
        predicted = self.model(self.model.encode(batch.source), ids[:, :-1])
        targets = ids[:, 1:]
        likelihood = self.model.target_log_probabilities(
            predicted.log_probabilities, batch.source.ids, targets
        )
        # A first word's capital says nothing about the word.
        cases = padded(
            [[_NO_CASE] * 2 + [*map(_case, e.target[1:]), _NO_CASE] for e in examples], _NO_CASE
        )
        cases = cases[:, : targets.shape[1]].to(self.device)
        case_loss = functional.cross_entropy(
            predicted.cases.flatten(0, 1), cases.flatten(), reduction="sum"
        )
        counted = targets != PAD
        return (case_loss - likelihood[counted].sum()) / counted.sum()

    def read(self, example: Example) -> Decoder:
        batch = self._batch([example])
        memory = self.model.encode(batch.source)
        forms = _written_forms(example.context)
        spellings = [
            *self.vocabulary.tokens,
            *(forms.get(key, [key])[0] for key in batch.extra_ids[0]),
        ]

        def step(prefixes: Tensor, state: State | None) -> tuple[Tensor, State]:
            predicted = self.model(memory, prefixes, state)
            scores = predicted.log_probabilities[:, -1]
            by_id = self.model.next_log_probabilities(scores, memory.ids, len(spellings))
            return by_id, predicted.state

        def respell(hypotheses: Sequence[Hypothesis]) -> list[list[str]]:
            prefixes = padded([[START, *h.ids] for h in hypotheses], PAD).to(self.device)
            cases = self.model(memory, prefixes).cases.argmax(dim=-1)[:, 1:].tolist()
            return [
                [
                    _spell(spellings[number], forms, case if place else None)
                    for place, (number, case) in enumerate(zip(h.ids, row, strict=False))
                ]
                for h, row in zip(hypotheses, cases, strict=True)
            ]

        return Decoder(step, spellings, respell)

    def _spans(self, examples: Sequence[Example]) -> list[list[Span]]:
        tag_ids = self.model.tags(self.image_batch(examples), TAGS_SHOWN).tolist()
        return [
            context_spans(
                e.context, [] if e.image is None else [self.vocabulary.tokens[n] for n in ids]
            )
            for e, ids in zip(examples, tag_ids, strict=True)
        ]

    def _word_features(
        self, figures: Sequence[Sequence[Span]]
    ) -> dict[tuple[str, ...], np.ndarray]:
        pieces = list({piece: None for spans in figures for s in spans for piece in _pieces(s)})
        return dict(zip(pieces, word_features(self.bert, pieces), strict=True))

    def _batch(self, examples: Sequence[Example]) -> _Batch:
        figures = self._spans(examples)
        features = self._word_features(figures)
        length = 1 + max(sum(len(span.tokens) + 1 for span in spans) for spans in figures)
        words = np.zeros((len(examples), length, self.settings.text_width), np.float16)
        traits = np.zeros((len(examples), length, len(TRAIT_SIZES)), np.int64)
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
                traits[number, 1 : len(row)] = token_traits(spans, example.context)
            rows.append(row)
            extra_ids.append(extra)
        source = Source(
            padded(rows, PAD).to(self.device),
            torch.from_numpy(words).to(self.device).float(),
            torch.from_numpy(traits).to(self.device),
            self.image_batch(examples),
        )
        return _Batch(source, extra_ids)


def _pieces(span: Span) -> list[tuple[str, ...]]:
    """What BERT reads at once. Tags aren't a sentence, so each is read alone."""
    return [(tag,) for tag in span.tokens] if span.field == Field.TAG else [span.tokens]


def _case(token: str) -> int:
    if token.lower() == token.upper():
        return _NO_CASE
    if token.islower():
        return _LOWER
    return _UPPER if token.isupper() and len(token) > 1 else _CAPITALISED


def _written_forms(context: Context) -> dict[str, list[str]]:
    """For each word, the cases that the context has it in, all with one set of accents.

    That is the title's, or else the text's commonest. A file name often lacks accents.
    """
    in_text = [token for token, _ in Counter(split(context.text)).most_common()]
    forms: dict[str, list[str]] = {}
    for token in (*split(context.title), *in_text, *split(file_phrase(context.file_name))):
        known = forms.setdefault(fold(token), [token])
        if token.lower() == known[0].lower():
            known.append(token)
    return forms


def _spell(token: str, forms: dict[str, list[str]], case: int | None) -> str:
    """A token in the predicted case, spelled as the context spells it.

    A word that the context lacks is never capitalised, as that would make a name of it.
    """
    seen = forms.get(fold(token))
    if not seen or token.lower() in FUNCTION_WORDS - {seen[0].lower()}:  # `à` isn't `a`
        return token
    written = {_case(form): form for form in reversed(seen)}
    if case is None:
        return written.get(_CAPITALISED, written.get(_LOWER, seen[0]))
    if case in written:
        return written[case]
    if _NO_CASE in written or any(letter.isdigit() for letter in token):
        return seen[0]
    if _UPPER in written and len(token) <= 4:
        return written[_UPPER]
    return (seen[0].lower(), seen[0].capitalize(), seen[0].upper())[case]
