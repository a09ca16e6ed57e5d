"""From a figure to its captions."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path

from witcap.caption import commons, other_languages
from witcap.caption.candidates import Draft, write
from witcap.caption.choice import after_quotes, choose, notes_on_thin_evidence
from witcap.caption.evidence import FigureEvidence, gather
from witcap.caption.neighbours import Retrieved, retrieve
from witcap.caption.shortlist import Entry, criticised, likeliest, reranked
from witcap.caption.suggestions import Caption, Suggestions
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
from witcap.rank.critic import Critic
from witcap.rank.reranker import Reranker
from witcap.store.checkpoint import SHIPPED_CHECKER, SHIPPED_CRITIC, SHIPPED_GENERATORS, Checkpoint
from witcap.text.language import ENGLISH
from witcap.wiki.client.cached import Client

# A figure holds about 80 MB while it is being captioned.
_FIGURES_ON_A_CPU, _FIGURES_ON_A_GPU = 6, 32


class Pipeline:
    def __init__(
        self,
        index: str | Path | None = None,
        generators: Sequence[str | Path] | Path = SHIPPED_GENERATORS,
        reranker: str | Path = "reranker",
        *,
        embedder: str | Path | None = None,
        entailment: str | Path = SHIPPED_CHECKER,
        critic: str | Path = SHIPPED_CRITIC,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        sources = [n if is_chat(n) else Checkpoint.find(n, "generator") for n in listed(generators)]
        ranker, where = Checkpoint.find(reranker, "reranker"), find_device(device)
        self._critic = Checkpoint.find(critic, "critic")
        self.generators: list[BaseGenerator | ChatGenerator] = [
            load_chat(source, where) if isinstance(source, str) else load_generator(source, where)
            for source in sources
        ]
        self.reranker, self.judge = Reranker.load(ranker, where), Judge(entailment, device)
        self._checkpoints = [
            c for c in (*sources, ranker, self._critic) if isinstance(c, Checkpoint)
        ]
        self.chats = [g for g in self.generators if isinstance(g, ChatGenerator)]
        for chat in self.chats:
            chat.model.load()
        self._open_index = lambda: Index(find_index(index, device), device, embedder)

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    @cached_property
    def critic(self) -> Critic:
        return Critic.load(self._critic, self.reranker.embedder.device)

    @cached_property
    def key(self) -> object:
        """All that its results depend on, besides the index."""
        trained = [g for g in self.generators if isinstance(g, BaseGenerator)]
        frozen = [e for g in trained for e in (g.image_encoder, g.text_encoder) if e]
        keys = [encoder.key for encoder in (*frozen, self.reranker.embedder.image_encoder)]
        keys += [*(g.name for g in self.generators), *(chat.model.key for chat in self.chats)]
        return keys + [checkpoint.digest() for checkpoint in self._checkpoints], self.judge.key

    @property
    def batch_size(self) -> int:
        """A chat model's answers are slow and may cost money, so each is saved before the next."""
        is_cpu = self.reranker.embedder.device.type == "cpu"
        return 1 if self.chats else _FIGURES_ON_A_CPU if is_cpu else _FIGURES_ON_A_GPU

    def caption_figures(
        self,
        figures: Sequence[Figure],
        count: int = 5,
        without: Collection[str] = (),
        references: Sequence[Collection[str]] = (),
    ) -> list[Suggestions]:
        """No model reads a figure's own caption. Nor is it retrieved, or any of its article's, or
        its `references`, which are others that its result will be scored against."""
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one caption")
        without, references = listed(without), references or [()] * len(figures)
        reranks, reranker, loader = "rerank" not in without, self.reranker, self.client.images
        generators = self.generators if reranks else self.generators[:1]

        evidence = [gather(f, without, loader, reranker.embedder, self.judge) for f in figures]
        found = [Retrieved()] * len(figures)
        if "retrieval" not in without:
            found = retrieve(self.index, figures, evidence, references)
        quoted = [
            other_languages.quotes(e.context, e.language, e.catalogued)[:count] for e in evidence
        ]
        wanted = [count - len(own) for own in quoted]
        drafts = write(generators, [*map(Draft, evidence, found, wanted)], count, reranker.settings)
        shortlists: Iterable[Sequence[Entry]] = map(likeliest, drafts)
        if reranks:
            shortlists = (reranked(reranker, draft) for draft in drafts)
        if reranks and self._criticises(without):
            shortlists = map(partial(criticised, self.critic), drafts, shortlists)
        chosen = map(partial(choose, varies=reranks), drafts, shortlists)
        captions = map(after_quotes, quoted, chosen, evidence)
        return [*map(_suggestions, figures, evidence, drafts, captions)]

    def _criticises(self, without: Collection[str]) -> bool:
        """The critic knows only English and can't see, so it would misjudge a large model."""
        is_wanted = "critic" not in without and all(chat.is_small for chat in self.chats)
        return is_wanted and self.judge.unless(without).has_model


def _suggestions(
    figure: Figure, evidence: FigureEvidence, draft: Draft, captions: list[Caption]
) -> Suggestions:
    is_quoted = evidence.language != ENGLISH and not (draft.pool and draft.evidence is evidence)
    if not captions and not (is_quoted and figure.catalogued):
        name = figure.image_name or "the row"
        raise WitcapError(f"{name}: the generator wrote nothing usable; give it more context")
    found, notes = draft.found, [*figure.notes]
    if is_quoted:
        note = other_languages.catalogue_note if figure.catalogued else other_languages.note
        notes.append(note(evidence.language))
    notes += evidence.notes + notes_on_thin_evidence(captions, evidence)
    suggestions = Suggestions(
        figure.image_name, captions, found.neighbours, found.existing, notes, found.related,
        found.from_starter, figure.language or evidence.language,
    )  # fmt: skip
    return commons.for_commons(suggestions, evidence)
