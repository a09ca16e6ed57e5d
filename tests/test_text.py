"""File names, names and numbers, the wording of captions, and wikitext."""

import mwparserfromhell
import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.figure import Context
from witcap.generate.tokens import join, split
from witcap.generate.vocabulary import Vocabulary
from witcap.generate.wording import finish, gist, is_well_formed
from witcap.names import Support, split_at
from witcap.wikitext import escape, image_link
from witcap.words import file_phrase, looks_english, sentences


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("IMG_1234.jpg", ""),
        ("DSC01234.JPG", ""),
        ("IMG_20190101_123456.jpg", ""),
        ("image (2).png", ""),
        ("Screenshot 2024-03-01 at 10.15.22.png", ""),
        ("980px-Lake_Bled_001_(cropped).jpg", "Lake Bled"),
        ("Taipei-P1010110.jpg", "Taipei"),
        ("Chester_Cross_-_geograph.org.uk_-_825174.jpg", "Chester Cross"),
        ("EdwardTeller1958.svg.png", "Edward Teller 1958"),
        ("McDonald_and_Apollo_11_(1969).jpg", "McDonald and Apollo 11 (1969)"),
        ("Japanese_carrier_Sōryū.jpg", "Japanese carrier Sōryū"),
    ],
)
def test_a_file_name_loses_its_debris(name, phrase):
    assert file_phrase(name) == phrase


def test_sentences_dont_end_at_abbreviations():
    text = "St. Paul's, c. 1700, by J. Wren in the U.S. Navy. It fell.\nNext"
    assert sentences(text) == [
        "St. Paul's, c. 1700, by J. Wren in the U.S. Navy.",
        "It fell.",
        "Next",
    ]


def test_tells_english_from_other_languages():
    assert looks_english("Jan Łukasiewicz in 1935")
    assert looks_english("The river runs past the old mill and into the lake. " * 5)
    assert not looks_english("مخطوطة مصرية قديمة")
    assert not looks_english("Le prix annuel qui récompense le meilleur joueur de la ligue. " * 5)


@pytest.mark.parametrize(
    ("caption", "unsupported"),
    [
        ("Portrait of Antonín Dvořák in 1882", []),
        ("Dvorak with Johannes Brahms in 1912", ["Johannes Brahms", "1912"]),
        ("Brahms in Prague", ["Brahms"]),
        ("The 88 keys and 1,250 seats of the Rudolfinum", ["88"]),
        ("A man named Ant", ["Ant"]),
    ],
)
def test_lists_names_and_numbers_that_the_context_lacks(caption, unsupported):
    context = Context(
        "Antonín Dvořák", section_text="Prague, 1882: 1250 seats.", file_name="rudolfinumhall.jpg"
    )
    assert Support(context, lambda word: word == "Portrait").unsupported(caption) == unsupported


def test_marks_whole_names_only():
    assert split_at("Ann and Anna", ["Ann"]) == [("Ann", True), (" and Anna", False)]


@pytest.mark.parametrize(
    "text",
    [
        'St. Paul\'s "Great Bell" (c. 1881), 16.5 t',
        "Łukasiewicz and O'Brien, 1914–1918",
        "Owl [SEP] A U.S. barn owl",
    ],
)
def test_tokens_join_as_a_person_wrote_them(text):
    assert join(split(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "Map of the",
        "The tower (left",
        "A view of,",
        "<unk>",
        "1912",
        "Map of the map",
        "Lake Bled on Lake Bled",
        'The "tower',
    ],
)
def test_cut_off_and_garbled_captions_are_dropped(text):
    assert not is_well_formed(text)


def test_captions_are_finished_in_wikipedias_style():
    assert all(
        map(is_well_formed, ["Soldiers in World War I", "The town from above", "Paris (1900)"])
    )
    assert finish("a owl in an barn") == "An owl in a barn"
    assert finish("the owl is white") == "The owl is white."
    assert finish("the owl, which is white") == "The owl, which is white"
    assert finish("iPhone on a table") == "iPhone on a table"
    assert gist("The Tower of London.") == gist("tower of london") != gist("Tower in London")


def test_the_copying_vocabulary_holds_no_names_or_numbers():
    captions = ["The tower in Paris, 1900", "A tower of Paris, 1900"]
    assert Vocabulary.build(captions, 99, 2, names=False).tokens[4:] == ["tower", ","]
    assert Vocabulary.build(captions, 99, 2, names=True).tokens[4:] == [
        "tower",
        "Paris",
        ",",
        "1900",
    ]


def test_wikitext_hides_captions_that_look_like_options():
    assert image_link("A_b.jpg", "An owl") == "[[File:A b.jpg|thumb|An owl]]"
    for option in ("left", "200px", "alt=x", "upright 2", "page 3"):
        assert escape(option) == f"<nowiki>{option}</nowiki>"


@given(
    st.lists(
        st.sampled_from([*"|[]{}<>&'~=a ", "&amp;", "<!--", "http://x.y", "__TOC__"]), min_size=1
    )
)
def test_any_caption_stays_text_in_wikitext(parts):
    caption = " ".join(f"A{''.join(parts)}z".split())
    (link,) = mwparserfromhell.parse(image_link("X.jpg", caption)).nodes
    assert link.text.strip_code() == f"thumb|{caption}"
    assert link.text.count("|") == 1 and "~~~" not in link
