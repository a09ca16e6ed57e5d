"""Scoring written captions for a figure: the embedder's score plus trained text matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from witcap.embed.embedder import Embedder
from witcap.figure import Context
from witcap.frozen.bert import Bert
from witcap.frozen.features import sentence_features
from witcap.frozen.load import find_bert
from witcap.progress import notes
from witcap.rank import context_match
from witcap.rank.settings import MatcherSettings
from witcap.rank.weights import SignalWeights, embedder_of, load_by_name
from witcap.store.checkpoint import Checkpoint
from witcap.text import rules

# Text matches run from 0 to 1, and the embedder's scores over about a tenth of that.
TEXT_SCALE = 0.05


class MatchModel(nn.Module):
    calibration: Tensor

    def __init__(self) -> None:
        super().__init__()
        situations = len(context_match.SITUATIONS)
        self.weights = SignalWeights([0.0] * len(context_match.SIGNALS), situations)
        self.log_sharpness = nn.Parameter(torch.zeros(()))  # of training's softmax
        # For each situation, the slope and intercept from a score to the log-odds of a match. Then
        # the same against none of a list's captions, and the weight of the log of its length.
        self.register_buffer("calibration", torch.zeros(situations, 5))
        self.register_load_state_dict_pre_hook(_with_list_calibration)

    def forward(self, image_scores: Tensor, signals: Tensor, situations: Tensor) -> Tensor:
        """(figures, captions) from that shape and (figures, captions, signals)."""
        weights = self.weights(situations) * (situations > 0)[:, None]
        return image_scores + TEXT_SCALE * (signals * weights[:, None]).sum(dim=-1)


def _with_list_calibration(model: MatchModel, tensors: dict[str, Tensor], *_: object) -> None:
    """A matcher that was calibrated on strangers alone uses that for lists too."""
    if (line := tensors.get("calibration")) is not None and line.shape[1:] == (2,):
        tensors["calibration"] = torch.hstack([line, line, -torch.ones(len(line), 1)])


@dataclass(frozen=True)
class Matcher:
    embedder: Embedder
    settings: MatcherSettings
    model: MatchModel | None  # None with an embedder that the weights weren't trained for

    @classmethod
    def load(cls, name: str | Path, embedder: str | Path | None, device: torch.device) -> "Matcher":
        checkpoint = Checkpoint.find(name, "matcher")
        settings = checkpoint.parsed(MatcherSettings.parse)
        chosen = Checkpoint.find(embedder, "embedder") if embedder else embedder_of(checkpoint)
        model = None
        if not embedder or chosen.digest() == settings.embedder_digest:
            model = MatchModel()
            load_by_name(checkpoint, model, context_match.SIGNALS, context_match.SITUATIONS)
        else:
            notes.warning(
                "Ranking by %s alone. To use the context and get probabilities, train a "
                "reranker for it: `witcap train reranker --preset match --embedder %s`.",
                embedder,
                embedder,
            )
        return cls(Embedder.load(chosen, device), settings, model)

    @cached_property
    def bert(self) -> Bert:
        return find_bert(self.settings.text_encoder, self.embedder.device)

    def reads(self, context: Context) -> bool:
        return self.model is not None and self._situation(context) > 0

    def caption_vectors(self, captions: Sequence[str]) -> np.ndarray:
        return sentence_features(self.bert, captions)

    @rules.own
    def context_query(self, context: Context) -> np.ndarray:
        """(1, width), for finding captions that are close to the context in meaning."""
        texts = [text for text in context_match.parts(self.settings.readable(context)) if text]
        return sentence_features(self.bert, texts).sum(axis=0, keepdims=True)

    @rules.own
    @torch.inference_mode()
    def scores(
        self,
        image_scores: np.ndarray,
        context: Context,
        captions: Sequence[str],
        vectors: np.ndarray | None = None,
    ) -> np.ndarray:
        """With no context these are the embedder's scores, untouched.

        `vectors` are the captions' `caption_vectors`, if they are at hand.
        """
        if self.model is None or not self.reads(context):
            return image_scores
        vectors = self.caption_vectors(captions) if vectors is None else vectors
        context, pairs = self.settings.readable(context), self.settings.pairs_letters
        signals = torch.from_numpy(
            context_match.measure(self.bert, context, captions, vectors, pairs)
        )
        situation = torch.tensor([self._situation(context)])
        return self.model(torch.from_numpy(image_scores)[None], signals[None], situation)[0].numpy()

    def fits(self, scores: np.ndarray, context: Context) -> np.ndarray | None:
        """For each alone, the chance that it is the image's own caption and not a stranger's."""
        if self.model is None:
            return None
        slope, intercept, *_ = self.model.calibration[self._situation(context)].tolist()
        return torch.from_numpy(slope * scores + intercept).sigmoid().numpy()

    def probabilities(
        self, scores: np.ndarray, context: Context, candidates: int
    ) -> np.ndarray | None:
        """That each is the image's own caption. What they lack of 1 is the chance that none is."""
        if self.model is None:
            return None
        *_, slope, intercept, by_length = self.model.calibration[self._situation(context)].tolist()
        odds = np.append(0.0, slope * scores + intercept + by_length * math.log(candidates))
        return torch.from_numpy(odds).softmax(0)[1:].numpy()

    @rules.own
    def _situation(self, context: Context) -> int:
        return context_match.situation(self.settings.readable(context))
