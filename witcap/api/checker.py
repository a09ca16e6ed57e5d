"""Checking a caption that someone wrote against the evidence."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witcap.api import display
from witcap.api.inputs import AnyContext, AnyImage, Batch, caption_of, figure_of
from witcap.api.rows import Pace, in_batches
from witcap.check.claims import Claim, Status, StyleFinding, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.findings import Finding, Opinion
from witcap.check.judge import claims_of
from witcap.check.paraphrase import Paraphrase
from witcap.check.phrases import Sentence
from witcap.check.style import style_of
from witcap.errors import UsageError, WitcapError
from witcap.figure import CHECK_INPUTS, BadRow, Figure, Row, listed, text_of
from witcap.frozen.catalogue import ENTAILMENT
from witcap.images.file import ImageFile
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint
from witcap.text.language import ENGLISH, figure_language
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import with_embedded_record

if TYPE_CHECKING:
    from witcap.embed.embedder import Embedder
    from witcap.frozen.entailment import Entailment

MAX_CAPTION_CHARACTERS = 2000
_PACE = Pace(32)  # most rows need no model
_OTHER_LANGUAGE = (
    "The article isn't English ({}). Only the record's own words and dates are recognised in it."
)
_NO_DESCRIPTION = "The file has no description or date, which are what could vouch for more."


@dataclass(frozen=True)
class Check(display.Shown):
    image: str
    text: str
    verdict: Status  # the worst of its claims'
    claims: list[Claim]
    style: list[StyleFinding]
    notes: list[str]

    def cells(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "evidence": display.evidence(self.claims),
            "style": "\n".join(finding.message for finding in self.style),
            "notes": "\n".join(self.notes),
        }

    def _body(self) -> str:
        said = [*display.evidence(self.claims).splitlines(), *(f.message for f in self.style)]
        caption = display.marked(self.text, self.claims, self.verdict)
        return caption + display.remarks([*said, *self.notes])


class Checker:
    """Loads each model when a caption first needs it, and keeps it. Use one thread at a time."""

    def __init__(
        self,
        embedder: "str | Path | Embedder" = SHIPPED_EMBEDDER,
        entailment: str | Path = ENTAILMENT,
        *,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        self._given = (
            Checkpoint.find(embedder, "embedder") if isinstance(embedder, str | Path) else embedder
        )
        self._entailment_name, self._device = str(entailment), device
        self.shortfall = ""  # a note, once the entailment model has failed to load

    def check(
        self,
        image: AnyImage,
        caption: str,
        context: AnyContext = None,
        *,
        alt_text: str = "",
        without: Collection[str] = (),
    ) -> Check:
        """`caption` for an image, as `Captioner` takes it. A conflict raises nothing."""
        figure = figure_of(image, context, self.client, listed(without))
        caption, alt_text = caption_of(caption, "the caption"), text_of(alt_text)
        figure = replace(figure, caption=caption, alt_text=caption_of(alt_text, "the alt text"))
        return self.check_figure(figure, without=without)

    def check_all(
        self,
        rows: Any,
        captions: Any = None,
        contexts: Any = None,
        *,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> display.Results[Check]:
        """The same for lists of images and captions, or a DataFrame's or `Sources`' own."""
        batch = Batch(rows, contexts, columns, self.client, listed(without), captions)
        return batch.run(
            lambda f: self.check_figure(f, without=without), "Checking", progress, _PACE
        )

    def check_figure(self, figure: Figure, *, without: Collection[str] = ()) -> Check:
        """The same for a figure's own caption."""
        without = listed(without)
        if unknown := set(without) - set(CHECK_INPUTS):
            choices = ", ".join(CHECK_INPUTS)
            raise UsageError(f"can't withhold {min(unknown)!r}; choose from {choices}")
        name, caption = figure.image_name or "the row", figure.caption
        _require_caption(caption, name)
        figure.context.check_size(name)
        context = figure.context.without(set(without) - {"entailment"})
        evidence = Evidence(context, figure_language(figure))
        image = (
            self.client.images.load(figure.image)
            if figure.image and "image" not in without
            else None
        )
        opinions: list[Opinion] = []
        said = list(figure.notes)
        if evidence.language != ENGLISH:
            said.append(_OTHER_LANGUAGE.format(evidence.language))
        else:
            opinions += [self._looking_at(image)] if image else []
            opinions += [Paraphrase(self._chance, evidence)] * ("entailment" not in without)
        claims = claims_of(caption, evidence, opinions)
        said += filter(None, [self.shortfall])
        if verdict_of(claims) == "unverified" and not context.is_described:
            said.append(_NO_DESCRIPTION)
        style = style_of(caption, figure.alt_text, evidence)
        check = Check(figure.image_name, caption, verdict_of(claims), claims, style, said)
        return check.showing(figure.image)

    def _looking_at(self, image: ImageFile) -> Opinion:
        def opinion(sentence: Sentence, findings: list[Finding]) -> list[Finding]:
            if not any(f.kind == "words" and f.status == "unverified" for f in findings):
                return findings
            from witcap.check.sight import Sight

            sight = Sight(self._embedder, image)
            return sight.of_things(sentence, sight.of_kinds(sentence, findings))

        return opinion

    def _chance(self, premise: str, hypothesis: str) -> float:
        """A model that the user named must load. Without the default one, the rules still work."""
        if not self.shortfall:
            try:
                return self._entailment.chance(premise, hypothesis)
            except WitcapError as error:
                if self._entailment_name != ENTAILMENT:
                    raise
                self.shortfall = f"Going on without recognising paraphrases. {error}"
        return 0.0

    @cached_property
    def _embedder(self) -> "Embedder":
        from witcap.embed.embedder import Embedder
        from witcap.frozen.devices import find_device

        if isinstance(self._given, Embedder):
            return self._given
        return Embedder.load(self._given, find_device(self._device))

    @cached_property
    def _entailment(self) -> "Entailment":
        from witcap.frozen.devices import find_device
        from witcap.frozen.load import find_entailment

        return find_entailment(self._entailment_name, find_device(self._device))


def check_rows(
    rows: Iterable[Row], checker: Checker, without: Collection[str] = ()
) -> Iterator[Check | BadRow]:
    """One result for each row, in order."""

    def one(row: Row) -> Check | BadRow:
        if isinstance(row, BadRow):
            return row
        try:
            return checker.check_figure(with_embedded_record(row, checker.client), without=without)
        except WitcapError as error:
            return BadRow(row.image_name, str(error))

    return in_batches(one, rows, _PACE, None if "image" in without else checker.client.images)


def _require_caption(caption: str, name: str) -> None:
    if not caption.strip():
        raise WitcapError(f"{name}: there is no caption to check; give one")
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise WitcapError(f"{name}: the caption is over 2,000 characters; check it in parts")
