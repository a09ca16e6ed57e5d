"""Suggesting captions: generate widely, retrieve neighbours, rerank."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from witcap.api import display, other_languages
from witcap.api.inputs import AnyContext, AnyImage, Batch, figure_of
from witcap.api.retrieval import Retrieved, of_other_pages
from witcap.api.rows import pace_for
from witcap.api.suggesting import Caption as Caption
from witcap.api.suggesting import Choice, adds_something, after_quotes
from witcap.api.vetting import Vetter, note_on_thin_evidence
from witcap.errors import UsageError, WitcapError
from witcap.figure import Context, ExistingCaption, Figure, listed
from witcap.frozen.devices import find_device
from witcap.generate.base import BaseGenerator
from witcap.generate.interface import Generator
from witcap.generate.load import load_chat, load_generator
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.vlm.names import is_chat
from witcap.index.search import Index, Neighbour
from witcap.index.starter import find_index
from witcap.rank.reranker import Reranker
from witcap.store.checkpoint import SHIPPED_GENERATORS, Checkpoint
from witcap.text.language import ENGLISH, figure_language
from witcap.wiki.client.cached import Client


@dataclass(frozen=True)
class Suggestions(display.Shown):
    image: str
    captions: list[Caption]
    neighbours: list[Neighbour]
    existing: list[ExistingCaption] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    related: list[Neighbour] = field(default_factory=list)  # found by words, with BM25's scores

    def cells(self) -> dict[str, Any]:
        cells = {}
        for number, caption in enumerate(self.captions, 1):
            cells[f"suggestion_{number}"] = caption.text
            cells[f"verdict_{number}"] = caption.verdict
            cells[f"evidence_{number}"] = display.evidence(caption.claims)
        existing = display.with_pages(self.existing[:10])
        return cells | {"existing": existing, "notes": "\n".join(self.notes)}

    def _body(self) -> str:
        captions = (display.marked(c.text, c.claims, c.verdict) for c in self.captions)
        return display.numbered(captions) + display.remarks(self.notes)


class Captioner:
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def __init__(
        self,
        index: str | Path | None = None,
        generators: Sequence[str | Path] | Path = SHIPPED_GENERATORS,
        reranker: str | Path = "reranker",
        *,
        embedder: str | Path | None = None,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        sources = [n if is_chat(n) else Checkpoint.find(n, "generator") for n in listed(generators)]
        ranker, where = Checkpoint.find(reranker, "reranker"), find_device(device)
        self.generators: list[BaseGenerator | ChatGenerator] = [
            load_chat(source, where) if isinstance(source, str) else load_generator(source, where)
            for source in sources
        ]
        self.reranker = Reranker.load(ranker, where)
        self.digests = [c.digest() for c in (*sources, ranker) if isinstance(c, Checkpoint)]
        self.chats = [g for g in self.generators if isinstance(g, ChatGenerator)]
        for chat in self.chats:
            chat.model.load()
        self.pace = pace_for(where.type, [g.name for g in self.chats])
        self._open_index = lambda: Index(find_index(index, device), device, embedder)

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    def caption(
        self,
        image: AnyImage,
        context: AnyContext = None,
        *,
        count: int = 5,
        without: Collection[str] = (),
    ) -> Suggestions:
        """Captions for a path, a URL, bytes, a PIL image or an array, best first."""
        figure = figure_of(image, context, self.client, listed(without), with_uses=True)
        return self.caption_figure(figure, count=count, without=without)

    def caption_all(
        self,
        rows: Any,
        contexts: Any = None,
        *,
        count: int = 5,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> display.Results[Suggestions]:
        """The same for a list of images, a DataFrame or `Sources`."""
        batch = Batch(rows, contexts, columns, self.client, listed(without))
        return batch.run(
            lambda figure: self.caption_figure(figure, count=count, without=without),
            "Captioning",
            progress,
            self.pace,
        )

    def caption_figure(
        self,
        figure: Figure,
        *,
        count: int = 5,
        without: Collection[str] = (),
        references: Collection[str] = (),
    ) -> Suggestions:
        """The same for a row of a source.

        No model reads the figure's own caption. Nor is it retrieved, or any of its article's, or
        `references`, which are others that the result will be scored against.
        """
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one caption")
        name, without = figure.image_name or "the row", listed(without)
        references = listed(references)
        figure.context.check_size(name)
        context, language = figure.context.without(without), figure_language(figure)
        image = None if "image" in without else self.client.images.load(figure.image)
        found, existing = Retrieved(), []
        if "retrieval" not in without:
            found = Retrieved.of(self.index, figure, context, image, references)
            indexed = self.index.existing(replace(figure, context=context), image)
            existing = of_other_pages([*figure.existing, *indexed], figure, references, language)
        notes, reranks = list(figure.notes), "rerank" not in without
        vetter = Vetter(context, self.reranker.embedder, image, language)

        def written(
            generators: Sequence[Generator], count: int, vetter: Vetter, read: Context
        ) -> list[Caption]:
            choice = Choice(self.reranker, vetter, read, image)
            pool = choice.pool(generators if reranks else generators[:1], found, count)
            return (choice.best if reranks else choice.likeliest)(pool, count)

        if language == ENGLISH:
            captions = written(self.generators, count, vetter, context)
        else:
            quoted = other_languages.quotes(context, language)[:count]
            chats = [chat.writing(language) for chat in self.chats if not chat.is_small]
            wanted, readable = count - len(quoted), other_languages.english_part(context)
            captions = written(chats, wanted, vetter, context) if chats and wanted else []
            if not captions:
                notes.append(other_languages.note(language))
            if not captions and wanted and (image or readable != Context()):
                in_english = Vetter(context, self.reranker.embedder, image)
                captions = written(self.generators, wanted, in_english, readable)
            captions = after_quotes(quoted, captions, vetter)
        if not captions:
            raise WitcapError(f"{name}: the generator wrote nothing usable; give it more context")
        if language == ENGLISH and not any(
            adds_something(caption, context) for caption in captions
        ):
            notes.append(note_on_thin_evidence(context))
        return Suggestions(
            figure.image_name, captions, found.neighbours, existing, notes, found.related
        ).showing(figure.image)
