import math

import pytest

from witcap.figure import Context
from witcap.index.keywords import Precedent
from witcap.rank.precedents import CHANCE_MATCH, measure

CONTEXT = Context("Kalo", file_name="Aerial_Kalo_harbour.jpg")
TEXTS = ["The harbour of Kalo", "Aerial Kalo harbour"]


def precedent(score):
    return Precedent("The harbour of Vesu", score, "Vesu", "", "Aerial Vesu harbour")


def test_a_precedent_as_good_as_chance_has_half_the_weight():
    signals = measure(TEXTS, CONTEXT, [precedent(CHANCE_MATCH)])
    assert signals["form of precedents"].tolist() == [2.5, 0]
    assert signals["length unlike precedents"] == pytest.approx([0, math.log(5 / 4) / 2])
    # It kept `harbour` and dropped `aerial`: each is ±0.25 / (0.5 + 0.1).
    assert signals["file-name words that precedents keep"] == pytest.approx([0.25 / 0.6, 0])
    assert signals["agreement with precedents"].argmax() == 0


def test_weak_precedents_count_for_little_and_none_for_nothing():
    assert measure(TEXTS, CONTEXT, [precedent(1)])["form of precedents"][0] < 0.4
    assert all(column.tolist() == [0, 0] for column in measure(TEXTS, CONTEXT, []).values())
