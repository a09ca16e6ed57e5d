"""Checking a caption that someone wrote against the evidence."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witcap.check.claims import Claim, Status, StyleFinding, evidence_lines, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.findings import Finding, Opinion
from witcap.check.judge import claims_of
from witcap.check.paraphrase import Paraphrase
from witcap.check.phrases import Sentence
from witcap.check.style import style_of
from witcap.errors import WitcapError
from witcap.figure import CHECK_INPUTS, Figure, check_withheld, listed
from witcap.frozen.catalogue import ENTAILMENT
from witcap.frozen.hub import last_written, portable_name
from witcap.images.file import ImageFile
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint
from witcap.text.language import ENGLISH, figure_language
from witcap.wiki.client.cached import Client

if TYPE_CHECKING:
    from witcap.embed.embedder import Embedder
    from witcap.frozen.entailment import Entailment

MAX_CAPTION_CHARACTERS = 2000
_OTHER_LANGUAGE = (
    "The article isn't English ({}). Only the record's own words and dates are recognised in it."
)
_NO_DESCRIPTION = "The file has no description or date, which are what could vouch for more."


@dataclass(frozen=True)
class Check:
    image: str
    text: str
    verdict: Status  # the worst of its claims'
    claims: list[Claim]
    style: list[StyleFinding]
    notes: list[str]

    def cells(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "evidence": evidence_lines(self.claims),
            "style": "\n".join(finding.message for finding in self.style),
            "notes": "\n".join(self.notes),
        }


class FigureChecker:
    """Loads each model when a caption first needs it, and keeps it."""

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

    @property
    def key(self) -> object:
        """All that its results depend on. No model is loaded to find that out."""
        embedder = self._given.digest() if isinstance(self._given, Checkpoint) else self._given.key
        entailment = self._entailment_name, last_written(portable_name(self._entailment_name))
        return embedder, entailment, self._device, os.environ.get("WITCAP_PRECISION")

    def check_figure(self, figure: Figure, *, without: Collection[str] = ()) -> Check:
        check_withheld(without := listed(without), CHECK_INPUTS)
        _require_caption(caption := figure.caption, figure.image_name or "the row")
        context = figure.given(set(without) - {"entailment"})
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
        return Check(figure.image_name, caption, verdict_of(claims), claims, style, said)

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


def _require_caption(caption: str, name: str) -> None:
    if not caption.strip():
        raise WitcapError(f"{name}: there is no caption to check; give one")
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise WitcapError(f"{name}: the caption is over 2,000 characters; check it in parts")
