"""What near captions change in a decoder's scores."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from witcap.figure import Context
from witcap.generate.decoding import opening
from witcap.generate.interface import Brief
from witcap.generate.leaning import Leaning
from witcap.generate.load import load_generator
from witcap.store.checkpoint import Checkpoint
from witcap.text.names import Support

WORDS = ["<pad>", "<start>", "<end>", "<unk>", "statue", "map", "of", "kalo", "oslo", "1931", "x"]
EVEN = -np.log(len(WORDS))


def lifts(captions, *written):
    """How much likelier each word is than one that no caption has."""

    def ids(words):
        return [WORDS.index(word.lower()) for word in words]

    support = Support(Context("Kalo in 1931"), {"Statue", "Map"}.__contains__)
    scores = np.full(len(WORDS), EVEN, np.float32)
    Leaning(captions, ids, support).apply((*opening("usual"), *ids(written)), scores)
    assert np.exp(scores).sum() == pytest.approx(1, abs=1e-5)
    return dict(zip(WORDS, scores - scores[-1], strict=True))


def test_the_nearer_and_the_more_often_a_word_is_written_the_more_it_gains():
    once = lifts(["Statue of Kalo", "Map of Kalo"])
    assert once["statue"] > once["map"] > once["kalo"] > once["of"] == 0
    twice = lifts(["Statue of Kalo", "Map of Kalo", "Map of Oslo"])
    assert twice["map"] > twice["statue"]
    assert lifts(["Statue of Kalo"], "statue")["of"] > 0


def test_another_pictures_name_or_year_gains_nothing():
    found = lifts(["Map of Oslo", "Map of 1931", "Map of Kalo"], "map", "of")
    assert found["kalo"] > found["oslo"] == found["1931"] == 0


def test_only_a_generator_whose_checkpoint_says_so_leans(tiny):
    def likelihood(near):
        (proposal,) = generator.propose([Brief(Context("Kalo"), near=near)], 5)
        return proposal.judge(["A red house"])[0].total

    generator = load_generator(Checkpoint.read(tiny.generator), torch.device("cpu"))
    assert likelihood(["A red house"]) > likelihood([])
    generator.settings = replace(generator.settings, leans=False)
    assert likelihood(["A red house"]) == likelihood([])
