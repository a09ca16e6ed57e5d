"""Candidates that are cut from the description."""

from witcap.figure import Context
from witcap.generate.cuts import description_cuts


def test_a_description_is_offered_whole_and_cut_short():
    described = "English: This is a photo of the mill (left) at Kalo, Vesu during the flood, which lasted a week. The miller at his door."
    assert [cut.text for cut in description_cuts(Context(file_description=described))] == [
        "The mill (left) at Kalo, Vesu during the flood, which lasted a week",
        "The mill at Kalo, Vesu during the flood, which lasted a week",
        "The mill at Kalo, Vesu during the flood",
        "The miller at his door",
        "The mill at Kalo",
        "The mill at Kalo, Vesu",
    ]
    assert description_cuts(Context(file_name="Kalo_mill.jpg")) == []


def test_a_person_may_say_a_word_twice():
    (cut,) = description_cuts(Context(file_description="A Wiki Wiki bus at the airport"))
    assert cut.text == "A Wiki Wiki bus at the airport"
