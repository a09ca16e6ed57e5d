"""From a figure to its captions."""

from collections.abc import Collection, Sequence
from functools import cached_property, partial
from pathlib import Path

from witcap.caption import other_languages
from witcap.caption.candidates import write
from witcap.caption.choice import choose, judge, likeliest, notes_on_thin_evidence, rerank
from witcap.caption.evidence import gather
from witcap.caption.neighbours import Retrieved, retrieve
from witcap.caption.suggestions import Suggestions
from witcap.check.judge import Judge
from witcap.errors import UsageError, WitcapError
from witcap.figure import Figure, listed
from witcap.frozen.devices import find_device
from witcap.generate.base import BaseGenerator
from witcap.generate.load import load_chat, load_generator
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.vlm.names import is_chat
from witcap.index.search import Index
from witcap.index.starter import find_index
from witcap.rank.reranker import Reranker
from witcap.store.checkpoint import SHIPPED_CHECKER, SHIPPED_GENERATORS, Checkpoint
from witcap.wiki.client.cached import Client


class Pipeline:
    def __init__(
        self,
        index: str | Path | None = None,
        generators: Sequence[str | Path] | Path = SHIPPED_GENERATORS,
        reranker: str | Path = "reranker",
        *,
        embedder: str | Path | None = None,
        entailment: str | Path = SHIPPED_CHECKER,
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
        self.reranker, self.judge = Reranker.load(ranker, where), Judge(entailment, device)
        self._checkpoints = [c for c in (*sources, ranker) if isinstance(c, Checkpoint)]
        self.chats = [g for g in self.generators if isinstance(g, ChatGenerator)]
        for chat in self.chats:
            chat.model.load()
        self._open_index = lambda: Index(find_index(index, device), device, embedder)

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    @cached_property
    def key(self) -> object:
        """All that its results depend on, besides the index."""
        trained = [g for g in self.generators if isinstance(g, BaseGenerator)]
        frozen = [e for g in trained for e in (g.image_encoder, g.text_encoder) if e]
        keys = [encoder.key for encoder in (*frozen, self.reranker.embedder.image_encoder)]
        keys += [*(g.name for g in self.generators), *(chat.model.key for chat in self.chats)]
        return keys + [checkpoint.digest() for checkpoint in self._checkpoints], self.judge.key

    def caption_figure(
        self,
        figure: Figure,
        *,
        count: int = 5,
        without: Collection[str] = (),
        references: Collection[str] = (),
    ) -> Suggestions:
        """No model reads the figure's own caption. Nor is it retrieved, or any of its article's, or
        `references`, which are others that the result will be scored against."""
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one caption")
        without, references = listed(without), listed(references)
        retrieves, reranks = "retrieval" not in without, "rerank" not in without
        generators, reranker = self.generators, self.reranker

        evidence = gather(figure, without, self.client.images, reranker.embedder, self.judge)
        found = retrieve(self.index, figure, evidence, references) if retrieves else Retrieved()
        quoted = other_languages.quotes(evidence.context, evidence.language)[:count]
        draft = write(generators, evidence, found, count - len(quoted), reranker.settings, reranks)
        shortlist, judged = judge(draft, partial(rerank, reranker, found) if reranks else likeliest)
        captions = choose(judged, shortlist, draft, quoted, evidence)

        if not captions:
            name = figure.image_name or "the row"
            raise WitcapError(f"{name}: the generator wrote nothing usable; give it more context")
        notes = [*figure.notes, *draft.notes, *evidence.notes]
        notes += notes_on_thin_evidence(captions, evidence)
        return Suggestions(
            figure.image_name, captions, found.neighbours, found.existing, notes, found.related
        )
