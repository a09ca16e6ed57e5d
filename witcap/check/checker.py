"""Checking a caption that someone wrote against the evidence."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witcap.check.claims import Claim, Status, StyleFinding, evidence_lines, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.judge import Judge
from witcap.check.sight import Sight
from witcap.check.style import style_of
from witcap.errors import WitcapError
from witcap.figure import CHECK_INPUTS, Figure, check_withheld, listed
from witcap.store.checkpoint import SHIPPED_CHECKER, SHIPPED_EMBEDDER, Checkpoint
from witcap.text.language import ENGLISH, figure_language, language_of
from witcap.wiki.client.cached import Client

if TYPE_CHECKING:
    from witcap.embed.embedder import Embedder

MAX_CAPTION_CHARACTERS = 2000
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
        entailment: str | Path = SHIPPED_CHECKER,
        *,
        device: str = "auto",
        client: Client | None = None,
    ) -> None:
        self.client = client or Client()
        self._given = (
            Checkpoint.find(embedder, "embedder") if isinstance(embedder, str | Path) else embedder
        )
        self.judge, self._device = Judge(entailment, device), device

    @property
    def key(self) -> object:
        """All that its results depend on. No model is loaded to find that out."""
        embedder = self._given.digest() if isinstance(self._given, Checkpoint) else self._given.key
        return embedder, self.judge.key, os.environ.get("WITCAP_PRECISION")

    def check_figure(self, figure: Figure, *, without: Collection[str] = ()) -> Check:
        check_withheld(without := listed(without), CHECK_INPUTS)
        _require_caption(caption := figure.caption, figure.image_name or "the row")
        if figure.catalogued and not figure.language:  # its caption may be in another one
            figure = replace(figure, language=language_of(caption))
        evidence = Evidence(context := figure.given(without), figure_language(figure))
        is_shown = figure.image and "image" not in without
        image, lacks = self.client.images.at_hand(figure) if is_shown else (None, [])
        is_seen = evidence.language == ENGLISH
        sight = Sight(lambda: self._embedder, image) if image and is_seen else None
        judge = self.judge.unless(without)
        (claims,) = judge.claims([caption], evidence, sight)
        said = [*figure.notes, *lacks, *evidence.notes, *filter(None, [judge.shortfall])]
        if verdict_of(claims) == "unverified" and not context.is_described:
            said.append(_NO_DESCRIPTION)
        style = style_of(caption, figure.alt_text, context.file_name, evidence.language)
        return Check(figure.image_name, caption, verdict_of(claims), claims, style, said)

    @cached_property
    def _embedder(self) -> "Embedder":
        from witcap.embed.embedder import Embedder
        from witcap.frozen.devices import find_device

        if isinstance(self._given, Embedder):
            return self._given
        return Embedder.load(self._given, find_device(self._device))


def _require_caption(caption: str, name: str) -> None:
    if not caption.strip():
        raise WitcapError(f"{name}: there is no caption to check; give one")
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise WitcapError(f"{name}: the caption is over 2,000 characters; check it in parts")
