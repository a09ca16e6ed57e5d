"""Which of its candidates `caption` suggests, and in what order."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import toy

from witcap.embed.embedder import Embedder
from witcap.generate.base import BaseGenerator
from witcap.generate.interface import Likelihood
from witcap.images.file import ImageFile
from witcap.rank.reranker import Reranker, Scored


def texts(result):
    return [suggestion["text"] for suggestion in result["captions"]]


OF_EACH_KIND = {
    "A blue tower in Kalo": "usual",
    "Blue tower at Kalo": "usual",
    "A blue tower in Kalo, whose bells rang at dusk": "tied",
    "A blue tower in Kalo, seen from the weir": "full",
    "Kalo tower": "short",
    "A blue stone tower in Kalo": "usual",
}


@pytest.fixture
def kinds(caption, monkeypatch, reader):
    """The suggestions' texts and kinds, where the reranker prefers the earlier candidates."""
    proposal = toy.proposal(*OF_EACH_KIND)
    written = [replace(c, kind=OF_EACH_KIND[c.text]) for c in proposal.candidates]
    ranked = [Scored(n, -n, {"likelihood": -n}) for n in range(len(written))]
    proposals = [replace(proposal, candidates=written)]
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: proposals)
    monkeypatch.setattr(Reranker, "rerank", lambda *_: ranked)
    reader.says |= dict.fromkeys(OF_EACH_KIND, (1, 0, 0))
    return lambda *more: {c["text"]: c["kind"] for c in caption("--json", *more).json["captions"]}


def test_the_best_is_followed_by_one_of_each_kind_and_then_by_one_that_adds_a_word(kinds, caption):
    assert list(kinds().values()) == ["usual", "short", "full", "tied", "usual"]
    assert list(kinds())[::4] == ["A blue tower in Kalo", "A blue stone tower in Kalo"]
    assert list(kinds("-n", 2).values()) == ["usual", "tied"]
    assert "2. Kalo tower\n       short; supported" in caption().out


def test_a_caption_written_for_two_kinds_keeps_its_place_in_the_own_order(caption, monkeypatch):
    proposal = toy.proposal("A tower in Kalo", "Kalo tower")
    again = replace(proposal.candidates[1], kind="short", per_token=-0.1)
    proposals = [replace(proposal, candidates=[*proposal.candidates, again])]
    monkeypatch.setattr(BaseGenerator, "propose", lambda *_: proposals)
    found = caption("--without", "rerank", "--json").json["captions"]
    assert [(c["kind"], c["score"]) for c in found] == [("usual", -1), ("short", -1)]


def test_the_critic_decides_between_close_candidates(kinds, critic):
    critic.says["A blue tower in Kalo"] = (1, 0)
    assert list(kinds("-n", 1)) == ["Blue tower at Kalo"]
    for part in ("critic", "entailment"):
        assert list(kinds("-n", 1, "--without", part)) == ["A blue tower in Kalo"]


def test_a_useful_caption_is_preferred_to_a_bare_one(kinds, critic):
    critic.says["A blue tower in Kalo, seen from the weir"] = (20, 1)
    assert list(kinds("-n", 1).values()) == ["full"]


def test_a_weak_caption_only_fills_a_place_comes_last_and_says_so(kinds, critic, caption):
    weak = "A blue tower in Kalo, whose bells rang at dusk"
    critic.says[weak] = (-0.1, 1)
    assert weak not in kinds()
    found = caption("-n", 6, "--json").json["captions"]
    assert [c["weak"] for c in found] == [False] * 5 + [True] and found[5]["text"] == weak
    assert "tied, weak; supported" in caption("-n", 6).out


def test_a_pretrained_decoders_likelihood_counts_beside_the_critic(caption, critic, monkeypatch):
    totals = {"A tower in Kalo": -4.0, "A tower of in Kalo": -20.0}
    critic.says = dict.fromkeys(totals, (1, 0))
    for is_pretrained in (False, True):
        proposal = replace(
            toy.proposal(*totals),
            judge=lambda judged: [Likelihood(totals[text], 0.0) for text in judged],
            is_pretrained=is_pretrained,
        )
        monkeypatch.setattr(BaseGenerator, "propose", lambda *_, p=proposal: [p])
        assert [c["weak"] for c in caption("--json").json["captions"]] == [False, is_pretrained]


def test_the_picture_counts_beside_the_critic(kinds, critic, monkeypatch):
    def captions(embedder, texts):
        (shown,) = embedder.images([ImageFile("", Path("Kalo_tower.png").read_bytes())])
        return np.outer([0.05 * ("stone" in text) for text in texts], shown / (shown @ shown))

    critic.says = dict.fromkeys(OF_EACH_KIND, (1, 0))
    monkeypatch.setattr(Embedder, "captions", captions)
    assert list(kinds("-n", 1)) == ["A blue tower in Kalo"]
    monkeypatch.setattr(Embedder, "has_known_scale", True)
    monkeypatch.setattr(Embedder, "is_near", lambda *_: True)
    assert list(kinds("-n", 1)) == ["A blue stone tower in Kalo"]
    assert list(kinds("-n", 1, "--title", "Kalo", "--without", "image")) == ["A blue tower in Kalo"]


def test_a_near_copy_loses_its_place_to_a_caption_that_differs(caption, reader, monkeypatch):
    written = ["The blue tower of Kalo mill", "The old blue tower of Kalo mill", "A weir at dusk"]
    ranked = [Scored(n, -n, {"likelihood": -n}) for n in range(len(written))]
    monkeypatch.setattr(BaseGenerator, "propose", lambda *_: [toy.proposal(*written)])
    monkeypatch.setattr(Reranker, "rerank", lambda *_: ranked)
    reader.says |= dict.fromkeys(written, (1, 0, 0))
    assert texts(caption("-n", 2, "--json").json) == written[::2]


def test_the_checker_reads_only_the_captions_that_would_be_shown(kinds, reader):
    (best,) = kinds("-n", 1)
    reader.says[best], reader.asked[:] = (0, 0, 1), []
    (second,) = kinds("-n", 1)
    assert {text for _, texts in reader.asked for text in texts} == {best, second}


def test_an_unverified_caption_comes_last_whatever_its_kind(kinds, reader):
    reader.says["A blue tower in Kalo, seen from the weir"] = (0, 1, 0)
    assert list(kinds("-n", 6).values()) == ["usual", "short", "tied", "usual", "usual", "full"]
