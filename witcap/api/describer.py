"""Suggesting alt text: describe the picture several times, take out names, check and rerank."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from witcap.api.captioner import Captioner, Suggestions
from witcap.api.display import Results
from witcap.api.inputs import AnyContext, AnyImage, Batch, caption_of, figure_of
from witcap.api.retrieval import Retrieved
from witcap.api.rows import pace_for
from witcap.api.suggesting import checked
from witcap.api.vetting import Vetter
from witcap.check.claims import verdict_of
from witcap.check.strays import can_tell_names, strays, without_strays
from witcap.embed.embedder import Embedder
from witcap.errors import UsageError, WitcapError
from witcap.figure import ALT_INPUTS, Figure, listed, text_of
from witcap.frozen.devices import find_device
from witcap.generate.interface import Candidate
from witcap.generate.load import load_chat
from witcap.generate.vlm.chat import Answer
from witcap.generate.vlm.generator import ChatGenerator
from witcap.generate.vlm.names import SMALL
from witcap.generate.vlm.openings import with_subject
from witcap.generate.vlm.wording import as_alt, phrases
from witcap.generate.wording import distinct, polished
from witcap.images.file import ImageFile
from witcap.index.search import Index, Neighbour
from witcap.index.starter import find_index
from witcap.rank.alt import rank_alts
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint
from witcap.text.language import ENGLISH, figure_language
from witcap.text.words import content_words
from witcap.wiki.client.cached import Client

_IN_ENGLISH = (
    "The article isn't English ({}), and this model wrote nothing usable in its language. A larger "
    "one, named as vlm:MODEL or api:MODEL, may."
)
_UNSEEN_NAMES = "Names can't be told from other words in this language ({}), so look for them."


class Describer:
    """Writes alt text. It keeps the models loaded, so make one, and use one thread at a time."""

    def __init__(
        self,
        generators: Sequence[str] | str = SMALL,
        embedder: str | Path | Embedder = SHIPPED_EMBEDDER,
        *,
        index: str | Path | None = None,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        where = find_device(device)
        self.generators = [load_chat(name, where) for name in listed(generators)]
        if not self.generators:
            raise UsageError("there are no generators; name one, such as vlm")
        if isinstance(embedder, Embedder):
            self.embedder, self.digest = embedder, ""
        else:
            checkpoint = Checkpoint.find(embedder, "embedder")
            self.embedder, self.digest = Embedder.load(checkpoint, where), checkpoint.digest()
        self.pace = pace_for(where.type, [g.name for g in self.generators])
        self._open_index = lambda: Index(find_index(index, device), device)

    @classmethod
    def beside(cls, captioner: Captioner) -> "Describer":
        """With the captioner's own chat models if it has any, and its embedder and index."""
        embedder = captioner.reranker.embedder
        names = [chat.name for chat in captioner.chats] or [SMALL]
        describer = cls(names, embedder, device=embedder.device.type, client=captioner.client)
        describer._open_index = lambda: captioner.index
        return describer

    @cached_property
    def index(self) -> Index:
        return self._open_index()

    def alt(
        self,
        image: AnyImage,
        context: AnyContext = None,
        *,
        caption: str = "",
        count: int = 3,
        without: Collection[str] = (),
    ) -> Suggestions:
        """Alt texts for an image, as `Captioner` takes it, best first. None repeats `caption`."""
        figure = figure_of(image, context, self.client, listed(without))
        figure = replace(figure, caption=caption_of(text_of(caption), "the caption"))
        return self.alt_figure(figure, count=count, without=without)

    def alt_all(
        self,
        rows: Any,
        contexts: Any = None,
        *,
        count: int = 3,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> Results[Suggestions]:
        """The same for a list of images, a DataFrame or `Sources`."""
        batch = Batch(rows, contexts, columns, self.client, listed(without))
        self.load()
        return batch.run(
            lambda figure: self.alt_figure(figure, count=count, without=without),
            "Describing",
            progress,
            self.pace,
        )

    def alt_figure(
        self, figure: Figure, *, count: int = 3, without: Collection[str] = ()
    ) -> Suggestions:
        """The same for a row of a source. No model reads its caption or its alt text."""
        if count < 1:
            raise UsageError(f"count is {count}; ask for at least one alt text")
        if unknown := set(without := listed(without)) - set(ALT_INPUTS):
            raise UsageError(
                f"can't withhold {min(unknown)!r}; choose from {', '.join(ALT_INPUTS)}"
            )
        name = figure.image_name or "the row"
        figure.context.check_size(name)
        context, image = figure.context.without(without), self.client.images.load(figure.image)
        neighbours = self._neighbours(figure, image) if self.retrieves(without) else []
        backbone, nearby = self.embedder.backbone, [n.text for n in neighbours]
        own, notes = figure_language(figure), list(figure.notes)
        for language, generators in self._attempts(own):
            vetter = Vetter(context, self.embedder, image, language)
            answers = [
                (generator.name, answer)
                for generator in generators
                for answer in generator.describe(context, image, backbone, nearby)
            ]
            offered = distinct(
                Candidate(text, source, 0.0)
                for source, answer in answers
                for text in _wordings(answer, vetter)
                if not {*content_words(text)} <= {*content_words(figure.caption)}
            )
            if offered:
                break
        else:
            raise WitcapError(f"{name}: the model wrote no usable alt text; try another model")
        texts, said = [c.text for c in offered], [answer.text for _, answer in answers]
        alts = [
            checked(texts[one.number], offered[one.number].generator, one.parts, vetter)
            for one in rank_alts(texts, said, context, figure.caption, self.embedder, image, count)
        ]
        if language != own:
            notes.append(_IN_ENGLISH.format(own))
        if not can_tell_names(alts[0].text, language):
            notes.append(_UNSEEN_NAMES.format(language))
        return Suggestions(figure.image_name, alts, neighbours, [], notes).showing(figure.image)

    def load(self) -> None:
        """The local models, now and not at the first image."""
        for generator in self.generators:
            generator.model.load()

    def retrieves(self, without: Collection[str]) -> bool:
        return "retrieval" not in without and not all(g.is_small for g in self.generators)

    def _attempts(self, language: str) -> Iterator[tuple[str, list[ChatGenerator]]]:
        """A model that the context only confuses is then asked as the small one is."""
        able = [g for g in self.generators if language == ENGLISH or not g.is_small]
        yield language, [generator.writing(language) for generator in able]
        unasked = [g for g in self.generators if language != ENGLISH or not g.is_small]
        yield ENGLISH, [replace(generator, is_small=True) for generator in unasked]

    def _neighbours(self, figure: Figure, image: ImageFile) -> list[Neighbour]:
        return Retrieved.of(self.index, figure, figure.context, image, [figure.alt_text]).neighbours


def _wordings(answer: Answer, vetter: Vetter) -> list[str]:
    """Those that name nothing that the record doesn't, and that the evidence doesn't contradict."""
    evidence, texts = vetter.evidence, [answer.text] * answer.is_finished
    if evidence.language == ENGLISH:
        cuts = phrases(replace(answer, text=without_strays(polished(answer.text), evidence)))
        fit = (polished(cut) for cut in cuts if _describes(cut))
        texts = [with_subject(text, evidence.context) for text in fit]
    return [
        as_alt(text) if evidence.language == ENGLISH else text
        for text in texts
        if not strays(text, evidence) and verdict_of(vetter.screen(text)) != "conflict"
    ]


def _describes(text: str) -> bool:
    """A name alone, or one word, tells nobody what is to be seen."""
    common = " ".join(word for word in text.split() if word.islower())
    return len(content_words(text)) > 1 and bool(content_words(common))
