"""Captions that are quoted: cuts of the description, and ties to the article."""

import pytest

from witcap.figure import Context
from witcap.generate.cuts import description_cuts
from witcap.generate.ties import tie

LEAD = (
    "Kalo (formerly Calo) is a small market town in the hills of Vesu, which was founded in 1302."
)
SECTION = (
    "It has many sights. This tower is the oldest of them. "
    "The north tower was rebuilt after the fire of 1712 (see below). The gardens lie to the west."
)
KALO = Context("Kalo", "Sights", LEAD, SECTION)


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


@pytest.mark.parametrize(
    ("caption", "tied"),
    [
        ("View of Kalo", "View of Kalo, a small market town in the hills of Vesu, which was founded in 1302"),
        ("The north tower in 1900", "The north tower in 1900. The north tower was rebuilt after the fire of 1712."),
        ("North tower", "The north tower was rebuilt after the fire of 1712."),
        ("New Kalo", "New Kalo. Kalo is a small market town in the hills of Vesu, which was founded in 1302."),
        ("Rose gardens of Belu Palace", ""),
        ("A map", ""),
    ],
)  # fmt: skip
def test_a_tie_quotes_what_the_article_says_of_the_subject(caption, tied):
    assert tie(caption, KALO) == tied


def test_a_definition_is_never_cut_where_that_would_make_it_false():
    clause = "who flew over the mountains of Vesu in a balloon that she had built herself at home in Kalo"
    first = Context("Ana Belu", page_description=f"Ana Belu was the first woman pilot {clause}.")
    assert clause in tie("Portrait of young Ana Belu", first)
    assert not tie("A statue of Ana Belu", first).endswith("pilot")
    one = Context("Ana Belu", page_description=f"Ana Belu was a famous woman pilot {clause}.")
    assert tie("A statue of Ana Belu", one).startswith("A statue of Ana Belu, a famous woman pilot")


@pytest.mark.parametrize(
    ("caption", "section", "tied"),
    [
        ("Kalo's mill", "However, the mill at Kalo ground corn until the flood.", "Kalo's mill. The mill at Kalo ground corn until the flood."),
        ("Belu's cork", "Belu compared the cork to the rooms that monks lived in.", "Belu's cork. Belu compared the cork to the rooms that monks lived in."),
        ("Ana Maria Belu", "The first map of the hills was drawn by Belu.", "Ana Maria Belu. The first map of the hills was drawn by Belu."),
        ("Open Knowledge logo", "Open shelves are a feature of many modern libraries.", ""),
        ("Belu in 1971", "Belu left the town of Kalo in 1959. Belu won a prize for maps in 1971.", "Belu in 1971. Belu won a prize for maps in 1971."),
    ],
)  # fmt: skip
def test_the_quoted_sentence_stands_alone_and_is_about_the_caption(caption, section, tied):
    assert tie(caption, Context(section_text=section)) == tied


def test_a_person_may_say_a_word_twice():
    (cut,) = description_cuts(Context(file_description="A Wiki Wiki bus at the airport"))
    assert cut.text == "A Wiki Wiki bus at the airport"
