"""Training a generator."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from witcap.corpus.set_aside import is_set_aside
from witcap.evaluate.labels import Case
from witcap.figure import Context, Figure
from witcap.frozen.encoder import Backbone
from witcap.frozen.features import (
    image_features,
    known_image_features,
    text_features,
    word_features,
)
from witcap.frozen.load import find_bert, find_image_encoder, find_t5
from witcap.generate.base import BaseGenerator, Example
from witcap.generate.load import build_generator
from witcap.generate.lstm.generator import LstmGenerator
from witcap.generate.settings import (
    GeneratorSettings,
    LstmSettings,
    PublishedSettings,
    SightedSettings,
    T5Settings,
)
from witcap.generate.sight import SightedModel
from witcap.generate.t5.generator import T5Generator
from witcap.generate.vocabulary import Vocabulary
from witcap.images.crop import Crop
from witcap.images.file import ImageFile
from witcap.images.previews import jpeg
from witcap.index.search import Index
from witcap.progress import batched, track
from witcap.store import caches
from witcap.store.checkpoint import Checkpoint
from witcap.text import rules
from witcap.text.words import FUNCTION_WORDS
from witcap.train import stand_ins, warm_start
from witcap.train.data import Row, TrainingData, cache_images, require
from witcap.train.loop import Task, fit, output_folder
from witcap.train.schedule import Schedule
from witcap.train.targets import targets_of, within_sight

# How often training hides each input from `lstm` and `t5`, so that any may be missing later.
_MASKING = {"file-name": 0.15, "title": 0.06, "text": 0.15, "description": 0.05, "image": 0.05}
_MASK_CONTEXT = 0.12  # of the rows with an image
# Hiding an input costs a labelled row the captions that rest on it, so fewer are masked at all.
_MASK_LABELLED = 0.3
_MASK_SECTION_TITLE = _MASK_LEAD = _MASK_NEIGHBOURS = 0.2
# Where descriptions are scarce: the uses of each real one in an epoch, and how often a file name
# stands in for one.
_DESCRIBED_USES, _NAME_AS_DESCRIPTION = 3, 0.12
# Enough images to estimate means and spreads, and enough text to tell words from names.
_STATISTICS_ROWS = 20_000
_BATCHES_PER_POOL = 40
_RETRIEVED = 6


@dataclass(frozen=True)
class _Draw:
    """One use of a row, with some of its inputs hidden."""

    row: Row
    context: Context
    shows_image: bool
    neighbours: tuple[str, ...]


class GeneratorTask(Task[list[_Draw]]):
    metric = "log-likelihood"

    def __init__(
        self, generator: BaseGenerator, train: list[Row], val: list[Row], schedule: Schedule
    ) -> None:
        super().__init__(generator.model, train, val, schedule)
        self.generator = generator
        self.masks = isinstance(generator.settings, SightedSettings)
        self.stands_in = self.masks and stand_ins.are_scarce([row.figure for row in train])

    def batches(self, epoch: int) -> list[list[_Draw]]:
        chance = self.chance(epoch)
        draws = [self._draw(row, chance) for row in chance.sample(self.train, len(self.train))]
        batches: list[list[_Draw]] = []
        for pool in batched(draws, self.schedule.batch_size * _BATCHES_PER_POOL):
            pool.sort(key=self._size)
            batches += batched(pool, self.schedule.batch_size)
        chance.shuffle(batches)
        return batches

    def loss(self, batch: list[_Draw]) -> Tensor:
        crops = self.generator.settings.training_crops()
        crop = crops[int(torch.randint(len(crops), ()))] if crops[0] else None
        return self.generator.loss(self.examples(batch, crop))

    def validate(self) -> float:
        crop = self.generator.settings.crop(0)
        total = tokens = 0.0
        for rows in batched(self.val, self.schedule.batch_size):
            examples = self.examples([_whole(row) for row in rows], crop)
            count = sum(example.target_length for example in examples)
            total, tokens = total + count * self.generator.loss(examples).item(), tokens + count
        return -total / tokens

    def examples(self, draws: Sequence[_Draw], crop: Crop | None) -> list[Example]:
        digests = [draw.row.digest for draw in draws if draw.shows_image]
        images = iter(known_image_features(self.generator.image_encoder, digests, crop))
        settings = self.generator.settings
        examples = [
            Example(
                d.context,
                next(images) if d.shows_image else None,
                targets_of(d.row, settings),
                d.neighbours,
            )
            for d in draws
        ]
        if not any(draw.row.kinds for draw in draws):
            return examples
        read = zip(examples, draws, self.generator.spans(examples), strict=True)
        return [within_sight(example, draw.row, spans) for example, draw, spans in read]

    def _size(self, draw: _Draw) -> tuple[int, int]:
        targets = targets_of(draw.row, self.generator.settings)
        example = Example(draw.context, None, targets, draw.neighbours)
        length = self.generator.input_length(example) + 11 * draw.shows_image
        return (length // 24, example.target_length)

    def _draw(self, row: Row, chance: random.Random) -> _Draw:
        is_spared = row.kinds and not (row.figure.caption and chance.random() < _MASK_LABELLED)
        if is_spared or not self.masks:
            return _whole(row)
        hidden = [name for name, share in _MASKING.items() if chance.random() < share]
        if row.digest and chance.random() < _MASK_CONTEXT:
            hidden.append("context")
        context = row.figure.context.without(hidden)
        if self.stands_in and chance.random() < _NAME_AS_DESCRIPTION:
            context = stand_ins.from_file_name(context, chance)
        if chance.random() < _MASK_SECTION_TITLE:
            context = replace(context, section_title="")
        if chance.random() < _MASK_LEAD:
            context = replace(context, page_description="")
        shows_image = bool(row.digest) and "image" not in hidden
        retrieves = shows_image and chance.random() >= _MASK_NEIGHBOURS
        draw = _Draw(row, context, shows_image, row.neighbours if retrieves else ())
        return draw if draw.shows_image or context != Context() else _whole(row)


@caches.pinned()
@rules.rereading()
def train_generator(
    data: TrainingData,
    settings: GeneratorSettings,
    schedule: Schedule,
    output: Path,
    device: torch.device,
    index: Index | None = None,
    start: Checkpoint | None = None,
) -> Checkpoint:
    """`index` gives the neighbours that the t5 preset reads. With none, it never reads any."""
    figures, val_figures = data.training_figures(), data.validation_figures()
    cases, val_cases = data.labelled_cases()
    if isinstance(settings, SightedSettings) and cases:
        settings = replace(settings, writes_kinds=True)
    if isinstance(settings, T5Settings) and not index:
        settings = replace(settings, neighbours=0)
    with output_folder(output):
        encoder = find_image_encoder(settings.image_encoder, device)
        train_crops = settings.training_crops()
        retrieve = partial(_neighbours, index, data.all_articles)
        taken = {(case.figure.image_name, case.figure.article) for case in (*cases, *val_cases)}
        others = (figure for figure in figures if (figure.image_name, figure.article) not in taken)
        cached = partial(cache_images, data=data, encoder=encoder, retrieve=retrieve)
        train = cached(others, crops=train_crops)
        labelled = _labelled(cases, cached)
        val = cached(val_figures, crops=[settings.crop(0)]) + _labelled(val_cases, cached)
        pictured = [row for row in (*train, *labelled) if row.digest]
        copies = isinstance(settings, SightedSettings)
        needed = "a caption" if copies else "a caption and an image"
        require([*train, *labelled] if copies else pictured, data.train, needed)
        if not copies:
            train, val = pictured, [row for row in val if row.digest]
        require(val, data.val, needed)
        train, repeats = _with_stand_ins(train) if copies else (train, [])
        train = data.spread(train) + labelled
        targets = [target for row in train for target in targets_of(row, settings).values()]

        digests = [row.digest for row in pictured[:_STATISTICS_ROWS]]
        images = torch.from_numpy(
            known_image_features(encoder, digests, train_crops[0])
            if digests
            else image_features(encoder, [_blank()], train_crops[0])
        )
        vocabulary = Vocabulary.build(
            map(" ".join, targets),
            settings.max_vocabulary,
            settings.min_count,
            names=not copies,
            prose={row.figure.context.section_text for row in train[:_STATISTICS_ROWS]},
        )
        if start:
            vocabulary = warm_start.vocabulary(start, vocabulary)
        tags = []
        if isinstance(settings, SightedSettings) and isinstance(encoder, Backbone):
            tags = _tag_ids(vocabulary, settings.max_tags)
            settings = replace(settings, tag_count=len(tags))
        settings = replace(
            _with_text_encoder(settings, device),
            image_encoder=encoder.description,
            image_width=images.shape[1],
            vocabulary=" ".join(vocabulary.tokens),
        )
        torch.manual_seed(schedule.seed)
        generator = build_generator(output.name, settings, device)
        has_sight = start and warm_start.take_weights(generator, start)
        if isinstance(generator.model, SightedModel) and not has_sight:
            _start_sight(generator, generator.model, images, tags)
        if isinstance(generator, LstmGenerator) and not start:
            _start_words(generator)
        if isinstance(generator, T5Generator):
            generator.choose_common_pieces(targets)
        task = GeneratorTask(generator, train + repeats, val, schedule)
        for rows in batched(track(train, "Context features"), 256):
            generator.cache_inputs(task.examples([_whole(row) for row in rows], train_crops[0]))
        inputs = {
            "index": index and index.manifest.contents,
            "start": start and start.digest()[:16],
        }
        training = data.record(train, val, **{name: v for name, v in inputs.items() if v})
        return fit(task, Checkpoint(output, "generator", settings.stored(), training))


def _labelled(cases: Sequence[Case], cached: Callable[[list[Figure]], list[Row]]) -> list[Row]:
    """Each with as much of its context as the writer of its captions saw."""
    rows = cached([replace(case.figure, context=case.seen) for case in cases])
    return [replace(row, kinds=case.kinds) for row, case in zip(rows, cases, strict=True)]


def _with_stand_ins(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows with borrowed descriptions, and further uses of those with a real one."""
    figures = [row.figure for row in rows]
    if not stand_ins.are_scarce(figures):
        return rows, []
    borrowed = stand_ins.with_borrowed(figures)
    real = [row for row in rows if row.figure.context.is_described]
    changed = [replace(row, figure=figure) for row, figure in zip(rows, borrowed, strict=True)]
    return changed, real * (_DESCRIBED_USES - 1)


def _with_text_encoder(settings: GeneratorSettings, device: torch.device) -> GeneratorSettings:
    if isinstance(settings, T5Settings):
        return replace(settings, text_encoder=find_t5(settings.text_encoder, device).description)
    if isinstance(settings, LstmSettings | PublishedSettings) and settings.text_encoder:
        bert = find_bert(settings.text_encoder, device)
        return replace(settings, text_encoder=bert.description, text_width=bert.width)
    return settings


def _blank() -> ImageFile:
    """For its features' width, where no row has an image."""
    return ImageFile("blank", jpeg(Image.new("RGB", (8, 8), "grey"), 8))


def _whole(row: Row) -> _Draw:
    return _Draw(row, row.figure.context, bool(row.digest), row.neighbours)


def _neighbours(
    index: Index | None, all_articles: bool, figure: Figure, image: ImageFile
) -> tuple[str, ...]:
    """Never from the row's own article or one set aside, and never its own caption."""
    if not index:
        return ()
    found = index.neighbours(image, _RETRIEVED, figure.context.page_title, [figure.caption])
    return tuple(
        neighbour.text
        for neighbour in found
        if all_articles or not is_set_aside(Figure(context=Context(neighbour.page_title)))
    )


def _tag_ids(vocabulary: Vocabulary, count: int) -> list[int]:
    """The commonest words that could name something visible."""
    return [
        number
        for number, token in enumerate(vocabulary.tokens)
        if token.isalpha()
        and len(token) > 2
        and token not in FUNCTION_WORDS
        and not (token.endswith(("ed", "ly")) and len(token) > 5 and not token.endswith("fly"))
        and not (token.endswith("s") and token[:-1] in vocabulary.ids)
    ][:count]


@torch.no_grad()
def _start_words(generator: LstmGenerator) -> None:
    """Give the model what BERT already knows about its words."""
    model, tokens = generator.model, generator.vocabulary.tokens
    states = word_features(generator.text_encoder, [(token,) for token in tokens])
    centred = torch.from_numpy(np.concatenate(states)).float()
    centred -= centred.mean(dim=0)
    directions = torch.linalg.svd(centred, full_matrices=False).Vh[: model.words.embedding_dim]
    reduced = centred @ directions.T
    model.words.weight[:, : len(directions)] = reduced / reduced.std()


@torch.no_grad()
def _start_sight(
    generator: BaseGenerator, model: SightedModel, images: Tensor, tags: list[int]
) -> None:
    tokens = generator.vocabulary.tokens
    model.image_mean.copy_(images.mean(dim=0))
    if isinstance(backbone := generator.image_encoder, Backbone) and tags:
        words = batched(track([tokens[number] for number in tags], "Visible words"), 96)
        vectors = torch.from_numpy(np.concatenate([text_features(backbone, w) for w in words]))
        # Some words fit every image, so each is measured against its own mean.
        model.tag_vectors.copy_(vectors.half())
        model.tag_offsets.copy_((vectors @ images.mean(dim=0)).half())
        model.tag_ids.copy_(torch.tensor(tags))
