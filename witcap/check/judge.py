"""Giving each claim of a caption its status. A model judges, and rules do what is exact."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from witcap.check import pointing
from witcap.check.claims import Claim, verdict_of
from witcap.check.evidence import Evidence, Passage, Premise
from witcap.check.exact import exact_claims
from witcap.check.load import Model, find_model, model_key
from witcap.check.sight import Sight
from witcap.errors import WitcapError
from witcap.progress import batched
from witcap.store.checkpoint import SHIPPED_CHECKER
from witcap.text.phrases import overlaps, phrases
from witcap.text.words import stems

_CAPTIONS_AT_ONCE, _PASSAGES_TRIED = 16, 4


class Judge:
    """Loads its model when a caption first needs it. With no name it has only the rules."""

    def __init__(self, name: str | Path | None = SHIPPED_CHECKER, device: str = "auto") -> None:
        self._name, self._device = str(name or ""), device
        self._loaded: Model | None = None
        self.shortfall = ""  # a note, once the default model has failed to load

    @property
    def key(self) -> object:
        """All that its results depend on. No model is loaded to find that out."""
        return self._name and model_key(self._name), self._device

    @property
    def has_model(self) -> bool:
        return self._model() is not None

    def unless(self, without: Collection[str]) -> "Judge":
        return Judge(None) if "entailment" in without else self

    def claims(
        self, captions: Sequence[str], evidence: Evidence, sight: Sight | None = None
    ) -> list[list[Claim]]:
        """For each caption, in its order and never overlapping."""
        seen = {text: sight.opening(text, evidence) if sight else [] for text in captions}
        spans = {text: phrases(text, max((c.end for c in seen[text]), default=0)) for text in seen}
        claims = {text: exact_claims(text, spans[text], evidence) for text in seen}
        wrong = {text: pointing.by_rule(text, evidence) for text in seen}
        asked: dict[Premise, list[str]] = defaultdict(list)
        for text in seen:
            # A second sentence of the description may take back the first.
            is_settled = verdict_of(claims[text]) == "supported" and len(evidence.description) < 2
            if spans[text] and not is_settled and (premise := evidence.premise(text)):
                shown = (Passage.of("image", claim.quote or "") for claim in seen[text])
                asked[*shown, *premise].append(text)
        if asked and (model := self._model()):
            for premise, texts in asked.items():
                questions = ([(premise, batch)] for batch in batched(texts, _CAPTIONS_AT_ONCE))
                readings = (r for one in questions for r in model.read(one))
                for text, reading in zip(texts, readings, strict=True):
                    judged = pointing.Judged(text, reading, premise, evidence, model.settings)
                    contradicting = partial(_contradicting, model, text, premise)
                    wrong[text] = judged.conflicts(wrong[text], contradicting)
                    claims[text] = judged.phrases(spans[text])
        return [_joined(text, [*wrong[text], *seen[text], *claims[text]]) for text in captions]

    def doubts(self, captions: Sequence[str], evidence: Evidence) -> list[float]:
        """The chance that the evidence contradicts each. Without a model there is none."""
        if not (captions and (premise := evidence.premise(*captions)) and (model := self._model())):
            return [0.0] * len(captions)
        questions = ([(premise, batch)] for batch in batched(captions, _CAPTIONS_AT_ONCE))
        return [reading.chances[2] for one in questions for reading in model.read(one)]

    def _model(self) -> "Model | None":
        """One that the user named must load. Without the default one, the rules still work."""
        if self._name and not (self._loaded or self.shortfall):
            try:
                self._loaded = find_model(self._name, self._device)
            except WitcapError as error:
                if self._name != SHIPPED_CHECKER:
                    raise
                self.shortfall = f"Going on with exact matches alone. {error}"
        return self._loaded


def _contradicting(model: "Model", caption: str, premise: Premise) -> tuple[Passage, float]:
    """The passage that, read alone, contradicts the caption most, and the chance that it does."""
    said = stems(caption)
    closest = sorted(premise, key=lambda p: (-len(said & p.stems), p.source == "article"))
    readings = model.read([((p,), [caption]) for p in closest[:_PASSAGES_TRIED]])
    return max(zip(closest, (r.chances[2] for r in readings), strict=False), key=lambda p: p[1])


def _joined(caption: str, claims: Sequence[Claim]) -> list[Claim]:
    """Of two that overlap, the earlier stays. Neighbours that rest on one quote become one."""
    kept: list[Claim] = []
    for claim in claims:
        if not overlaps((claim.start, claim.end), *((other.start, other.end) for other in kept)):
            kept.append(claim)
    joined: list[Claim] = []
    for claim in sorted(kept, key=lambda claim: claim.start):
        last = joined[-1] if joined else claim
        is_next = last is not claim and not caption[last.end : claim.start].strip(" ,")
        if is_next and (last.status, last.quote) == (claim.status, claim.quote):
            joined[-1] = replace(last, text=caption[last.start : claim.end], end=claim.end)
        else:
            joined.append(claim)
    return joined
