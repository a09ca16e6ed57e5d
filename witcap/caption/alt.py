"""Suggesting alt text: describe the picture several times, take out names, check and rerank."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from witcap.caption import cautious
from witcap.caption.evidence import FigureEvidence, Scored
from witcap.caption.neighbours import Retrieved
from witcap.caption.pipeline import Pipeline
from witcap.caption.strays import can_tell_names, strays, without_strays
from witcap.caption.suggestions import Caption, Suggestions
from witcap.check.judge import Judge
from witcap.embed.embedder import Embedder
from witcap.errors import UsageError, WitcapError
from witcap.figure import ALT_INPUTS, Figure, Neighbour, check_withheld, listed
from witcap.frozen.devices import find_device
from witcap.generate.interface import Candidate
from witcap.generate.load import load_chat
from witcap.generate.vlm.chat import Answer
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.vlm.names import SMALL
from witcap.generate.vlm.openings import with_subject
from witcap.generate.vlm.wording import as_alt, phrases, shorter
from witcap.generate.wording import distinct, polished
from witcap.images.file import ImageFile
from witcap.index.search import Index
from witcap.index.starter import find_index
from witcap.rank.alt import rank_alts
from witcap.store.checkpoint import (
    SHIPPED_CHECKER,
    SHIPPED_CRITIC,
    SHIPPED_EMBEDDER,
    SHIPPED_GENERATORS,
    Checkpoint,
)
from witcap.text.language import ENGLISH, figure_language
from witcap.text.words import content_words, gist
from witcap.wiki.client.cached import Client

_WRITERS = (*SHIPPED_GENERATORS, "reranker", SHIPPED_CRITIC)
_IN_ENGLISH = (
    "The article isn't English ({}), and this model wrote nothing usable in its language. A larger "
    "one, named as vlm:MODEL or api:MODEL, may."
)
_UNSEEN_NAMES = "Names can't be told from other words in this language ({}), so look for them."


class AltPipeline:
    def __init__(
        self,
        generators: Sequence[str] | str = SMALL,
        embedder: str | Path | Embedder = SHIPPED_EMBEDDER,
        *,
        index: str | Path | None = None,
        entailment: str | Path = SHIPPED_CHECKER,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        where, self.judge = find_device(device), Judge(entailment, device)
        self.generators = [load_chat(name, where) for name in listed(generators)]
        if not self.generators:
            raise UsageError("there are no generators; name one, such as vlm")
        self.embedder = (
            embedder if isinstance(embedder, Embedder) else Embedder.find(embedder, where)
        )
        self._open_index = lambda: Index(find_index(index, device), device)
        self._is_small = all(generator.is_small for generator in self.generators)
        self._writer: Callable[[], Pipeline] = cache(
            lambda: Pipeline(entailment=entailment, device=device, client=self.client)
        )

    @classmethod
    def beside(cls, captioner: Pipeline) -> Self:
        """With the captioner's own chat models if it has any, and its embedder and index."""
        embedder = captioner.reranker.embedder
        names = [chat.name for chat in captioner.chats] or [SMALL]
        describer = cls(names, embedder, device=embedder.device.type, client=captioner.client)
        describer._open_index, describer.judge = lambda: captioner.index, captioner.judge
        describer._writer = lambda: captioner
        return describer

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    @property
    def key(self) -> object:
        """All that its results depend on, besides the index."""
        chats = [(chat.name, chat.model.key) for chat in self.generators]
        writers = [Checkpoint.shipped(name).digest() for name in _WRITERS * self._is_small]
        return self.embedder.key, chats, writers, self.judge.key

    def alt_figure(
        self, figure: Figure, *, count: int = 3, without: Collection[str] = ()
    ) -> Suggestions:
        """No model reads the figure's caption or its alt text."""
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one alt text")
        check_withheld(without := listed(without), ALT_INPUTS)
        name = figure.image_name or "the row"
        context, image = figure.given(without), self.client.images.load(figure.image)
        neighbours = self._neighbours(figure, image) if self.retrieves(without) else []
        backbone, nearby = self.embedder.backbone, [n.text for n in neighbours]
        own, judge = figure_language(figure), self.judge.unless(without)
        evidence = FigureEvidence(context, image, own, self.embedder, judge)
        leads = cautious.subjects(self._writer, figure, evidence, without) if self._is_small else []
        told = cautious.to_tell(leads, own)
        for language, generators in self._attempts(own):
            evidence = replace(evidence, language=language)
            answers = [
                (generator.name, answer)
                for generator in generators
                for answer in generator.describe(context, image, backbone, nearby, told)
            ]
            if seen := self._ranked(answers, evidence, figure.caption, count, leads, told):
                break
        if leads and language == own:
            leads = [*cautious.joined(leads[0], seen, evidence), *leads]
        alts = _fit(leads, replace(evidence, language=own), figure.caption)
        said = {gist(alt.text) for alt in alts}
        alts += [
            alt
            for alt in _fit(seen, evidence, "")
            if " " in alt.text and gist(alt.text) not in said
        ]
        if not (alts := alts[:count]):
            raise WitcapError(f"{name}: the model wrote no usable alt text; try another model")
        notes = [*figure.notes, *evidence.notes]
        if any(alt.language != own for alt in alts):
            notes.append(_IN_ENGLISH.format(own))
        if not (leads or can_tell_names(alts[0].text, language)):
            notes.append(_UNSEEN_NAMES.format(language))
        return Suggestions(figure.image_name, alts, neighbours, [], notes)

    def _ranked(
        self,
        answers: Sequence[tuple[str, Answer]],
        given: FigureEvidence,
        caption: str,
        count: int,
        leads: Sequence[Scored],
        told: str,
    ) -> list[Scored]:
        """A small model's guesses are offered only for want of anything surer."""
        said = [answer.text for _, answer in answers]
        offered = distinct(
            Candidate(cut, source, 0.0)
            for source, answer in answers
            for text in _wordings(answer, given)
            for cut in (shorter(text) if self._is_small else [text])
            if (leads or " " in cut) and not _repeats(cut, caption)
        )
        sure = cautious.sure(offered, said, given, told) if self._is_small else []
        if sure or any(not _repeats(lead.text, caption) for lead, _ in leads):
            offered = sure
        else:
            judged = given.judged([(candidate, {}) for candidate in offered])
            offered = [c for c, j in zip(offered, judged, strict=True) if j.verdict != "conflict"]
        if not (offered and given.image):
            return []
        texts = [candidate.text for candidate in offered]
        ranked = rank_alts(texts, said, given.context, caption, self.embedder, given.image, count)
        return [(offered[one.number], one.parts) for one in ranked]

    def load(self) -> None:
        """The local models, now and not at the first image."""
        for generator in self.generators:
            generator.model.load()

    def retrieves(self, without: Collection[str]) -> bool:
        return "retrieval" not in without and not self._is_small

    def _attempts(self, language: str) -> Iterator[tuple[str, list[ChatGenerator]]]:
        """A model that the context only confuses is then asked as the small one is."""
        able = [g for g in self.generators if language == ENGLISH or not g.is_small]
        yield language, [generator.writing(language) for generator in able]
        unasked = [g for g in self.generators if language != ENGLISH or not g.is_small]
        yield ENGLISH, [replace(generator, is_small=True) for generator in unasked]

    def _neighbours(self, figure: Figure, image: ImageFile) -> list[Neighbour]:
        return Retrieved.of(self.index, figure, figure.context, image, [figure.alt_text]).neighbours


def _fit(scored: Sequence[Scored], given: FigureEvidence, caption: str) -> list[Caption]:
    judged = given.judged([one for one in scored if not _repeats(one[0].text, caption)])
    return [replace(alt, kind=None) for alt in judged if alt.verdict != "conflict"]


def _repeats(text: str, caption: str) -> bool:
    return {*content_words(text)} <= {*content_words(caption)}


def _wordings(answer: Answer, given: FigureEvidence) -> list[str]:
    """Those that name nothing that the record doesn't, and that the evidence doesn't contradict."""
    evidence, texts = given.words, [answer.text] * answer.is_finished
    if evidence.language == ENGLISH:
        cuts = phrases(replace(answer, text=without_strays(polished(answer.text), evidence)))
        fit = (polished(cut) for cut in cuts if _describes(cut))
        texts = [with_subject(text, evidence.context) for text in fit]
    return [
        as_alt(text) if evidence.language == ENGLISH else text
        for text in texts
        if not strays(text, evidence) and given.allows(text)
    ]


def _describes(text: str) -> bool:
    """A name alone, or one word, tells nobody what is to be seen."""
    common = " ".join(word for word in text.split() if word.islower())
    return len(content_words(text)) > 1 and bool(content_words(common))
