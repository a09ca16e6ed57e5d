import pytest
import torch

from witcap.embed.hinge import hinge_loss

SCORES = torch.tensor([[0.9, 0.8, 0.75], [0.1, 0.5, 0.6], [0.2, 0.0, 0.7]])


def test_the_hinge_loss_equals_its_value_on_paper():
    diagonal = torch.eye(3, dtype=torch.bool)
    # Against other captions: 0.1 and 0.05, then 0.3. Against other images: 0.5, then 0.25 and 0.1.
    assert hinge_loss(SCORES, diagonal, 0.2).item() == pytest.approx(1.3 / 3)
    assert hinge_loss(SCORES, diagonal, 0.2, hardest=True).item() == pytest.approx(1.15 / 3)


def test_duplicates_are_not_negatives():
    matches = torch.tensor([[1, 1, 0], [1, 1, 0], [0, 0, 1]]).bool()
    assert hinge_loss(SCORES, matches, 0.2).item() == pytest.approx(0.7 / 3)
