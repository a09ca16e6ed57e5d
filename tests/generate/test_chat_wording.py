import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.caption.strays import strays, without_strays
from witcap.check.evidence import Evidence
from witcap.figure import Context
from witcap.generate.vlm import hedges, prompts
from witcap.generate.vlm.chat import Answer
from witcap.generate.vlm.openings import with_subject
from witcap.generate.vlm.wording import as_alt, cleaned, phrases


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ('2. **Caption:** "A mill at Kalo."', "A mill at Kalo"),
        ("- Alt text: A mill. It is old.", "A mill"),
        ("In this image we can see a mill.", "a mill"),
        ("The image depicts an old mill.", "an old mill"),
        ("A black and white photograph shows a mill.", "A black and white photograph of a mill"),
        ("1914 view of the mill", "1914 view of the mill"),
        ("خانه\u200cهای قدیمی", "خانه\u200cهای قدیمی"),
        ("Here are six captions:", ""),
        ("I'm sorry, I can't identify people.", ""),
        ("```", ""),
        ("A mill\x1b[31m", ""),
        ("word " * 100, ""),
    ],
)
def test_an_answer_loses_its_wrapping(said, kept):
    assert cleaned(Answer(said)).text == kept


@pytest.mark.parametrize(
    ("said", "is_finished", "expected"),
    [
        ("A koala is sitting on a branch, looking down", True, ["A koala sitting on a branch", "A koala sitting on a branch, looking down"]),
        ("A large, old, black and white tower", True, ["A large, old, black and white tower"]),
        ("A poster for a musical called Kalo", True, ["A poster for a musical", "A poster for a musical called Kalo"]),
        ("A woman with glasses, she is wearing a dress", True, ["A woman", "A woman with glasses"]),
        ("A coin with a head on it", True, ["A coin", "A coin with a head on it"]),
        ("A hall filled with people", True, ["A hall filled with people"]),
        ("A glass building, possibly a hotel", True, ["A glass building"]),
        ("A gate with an arch, a river, a park with gre", False, ["A gate", "A gate with an arch", "A gate with an arch and a river", "A gate with an arch, a river and a park"]),
        ("A man in a suit on a stage in the", False, ["A man", "A man in a suit"]),
    ],
)  # fmt: skip
def test_an_answer_is_cut_only_where_a_phrase_ends(said, is_finished, expected):
    assert phrases(Answer(said, is_finished)) == expected


def test_alt_text_opens_without_an_article_that_it_can_spare():
    assert as_alt("An old mill") == "Old mill" and as_alt("A few sheep") == "A few sheep"


KALO = Context(
    "Kalo",
    section_text="The mill of Vesulo stands in Kalo, home of the Whale.",
    file_name="Tibe_mill.jpg",
)


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("A traditional Chinese temple", "A traditional temple"),
        ("A map of Peru with a red dot", "A map with a red dot"),
        (
            "A map with the state of Peru highlighted in red",
            "A map with an area highlighted in red",
        ),
        ("A mill in Kalo", "A mill"),
        ("A tall Gothic building", "A tall building"),
        ("A mill in vesulo", "A mill"),
        ("A mill in Tibe", "A mill in Tibe"),
        ("A whale", "A whale"),
    ],
)
def test_names_that_only_the_model_or_the_article_has_are_taken_out(said, kept):
    evidence = Evidence(KALO)
    assert without_strays(said, evidence) == kept and not strays(kept, evidence)


@pytest.mark.parametrize(
    "said",
    [
        "Napoleon riding a horse",
        "A painting of Jesus sitting on a throne",
        "A bust of Plato wearing a hat",
        "A mill built 1914",
        'A sign that says "no parking"',
        "A mill, 3 May",
    ],
)
def test_what_cant_be_taken_out_is_still_found(said):
    evidence = Evidence(KALO)
    assert strays(without_strays(said, evidence), evidence)


def test_other_languages_keep_their_ordinary_capitals():
    assert not strays("Un moulin à Tibe", Evidence(KALO, "fr"))
    assert strays("Un moulin à Paris", Evidence(KALO, "fr")) == [(12, 17)]
    assert strays("Vesulo sous la neige", Evidence(KALO, "fr")) == [(0, 6)]
    assert not strays("Eine alte Mühle", Evidence(KALO, "de"))


@pytest.mark.parametrize(
    ("context", "subject"),
    [
        (Context(file_name="Flag_of_the_United_States.svg"), " of the United States"),
        (Context(file_description="The national flag of Côte d'Ivoire"), ""),
        (Context(file_description="The national flag of Kenya, since 1963"), " of Kenya"),
        (Context(file_name="Flag_of_Kalo_rowing_club.svg"), ""),
        (Context(file_name="Map_of_Kenya.svg"), ""),
        (Context("Flag of Kenya"), ""),
    ],
)
def test_an_emblem_is_named_only_as_its_record_names_it(context, subject):
    assert with_subject("A flag with stripes", context) == f"A flag{subject} with stripes"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Gansu_in_China_(+all_claims_hatched).svg", "A map of China with Gansu"),
        ("Location_of_Kalo_within_the_Tibe_Islands.png", "A map of the Tibe Islands with Kalo"),
        ("Floods_in_China.png", "A map with one region"),
    ],
)
def test_a_locator_map_is_named_as_its_record_names_it(name, expected):
    text = with_subject(
        "A map with one region highlighted in red", Context("Gansu", file_name=name)
    )
    assert text == f"{expected} highlighted in red"


def test_the_small_model_reads_no_article_but_leans_to_its_words():
    context = Context("Cricket", section_text="In cricket a Kalo bowler throws the ball.")
    question = prompts.plain_question(context, "A")
    assert not question.background and "ricket" not in question.task
    assert question.favour.keys() == {"cricket", "bowler", "throws", "ball"}
    assert question.favour["cricket"] > question.favour["ball"]


@pytest.mark.parametrize(
    ("said", "seen", "kept"),
    [
        ("A coin with a woman's head", "man", "A coin with a person's head"),
        ("A woman holding her hat", "man", "A person holding their hat"),
        ("A woman holding her hat", "woman", "A woman holding her hat"),
        ("A man and a woman", "man", "A man and a woman"),
        ("A four-wheeled cart with five men and two dogs", "man", "A four-wheeled cart with several men and two dogs"),
    ],
)  # fmt: skip
def test_the_small_models_counts_and_genders_are_hedged(monkeypatch, said, seen, kept):
    monkeypatch.setattr(hedges, "text_features", lambda backbone, texts: np.eye(2))
    monkeypatch.setattr(hedges, "image_features", lambda *_: np.eye(2)[[int(seen == "woman")]])
    assert hedges.hedged(said, None, "a backbone") == kept


@given(st.text(), st.booleans())
def test_any_answer_gives_phrases_of_one_line_with_no_control_character(text, is_finished):
    for phrase in phrases(cleaned(Answer(text, is_finished))):
        kept = without_strays(phrase, Evidence(KALO))
        assert phrase and "Cc" not in map(unicodedata.category, phrase + kept)
