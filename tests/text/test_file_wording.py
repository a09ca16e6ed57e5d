"""What the generators read of a file name."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.figure import Context
from witcap.generate.interface import Candidate
from witcap.generate.spans import context_spans
from witcap.generate.wording import without_echoes
from witcap.text.file_wording import file_wording
from witcap.text.names import Support


def wording(name, text=""):
    return file_wording(Context(section_text=text, file_name=f"{name}.jpg"))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Colosseum-2003-07-09", "", "Colosseum 2003"),
        ("Messina_Tirone_24-8-2021", "", "Messina Tirone 2021"),
        ("Oval_(1_3_2010)", "", "Oval (2010)"),
        ("2018-05-20_16_39_52_View_east", "", "2018 View east"),
        ("Rockets_team_c1948", "", "Rockets team c. 1948"),
        ("Expo2013", "", "Expo 2013"),
        ("A_Scene_on_the_Ice_-_WGA01076", "", "A Scene on the Ice"),
        ("Damascus_(IWM_Q012379)", "", "Damascus (IWM)"),
        ("McCraeportrait", "", "McCrae portrait"),
        ("Ukulele4", "", "Ukulele"),
        ("Downtown_Houston_7", "Houston is a city.", "Downtown Houston"),
        ("Desert_Storm_Map_v2", "", "Desert Storm Map"),
        ("Hereford_bull_large", "", "Hereford bull"),
        ("Severn_bridge.arp.750pix", "", "Severn bridge"),
        ("Qing-dynasty-vases", "", "Qing dynasty vases"),
        ("DSC_v1234x", "", ""),
    ],
)
def test_dates_codes_counters_and_separators_go(name, text, expected):
    assert wording(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Apollo 8", ""),
        ("Apollo 11", "The Moon"),
        ("PlayStation 2", "The PlayStation 2 is a console."),
        ("ALH84001", "The meteorite ALH84001"),
        ("Gliese 876 d", "An exoplanet"),
        ("B-52 in the 1960s", ""),
        ("Leopold von Sacher-Masoch", ""),
        ("Stratford-upon-Avon", "Born in Stratford-upon-Avon"),
        ("The war 1914-18", ""),
        ("Bloom (July 3, 2001)", ""),
        ("Silverstone hardcover", ""),
        ("Seal pup", "Seals"),
        ("Easton", "To the east, on a hill"),
        ("Johnson", "John had a son."),
        ("Donatello", "Donatelo is a misspelling of Donatello."),
    ],
)
def test_what_means_something_stays(name, text):
    assert wording(name.replace(" ", "_"), text) == name


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Antonin_Dvok", "Antonín Dvořák was a composer.", "Antonin Dvořák"),
        ("Zuerich_churches", "Zürich is a city.", "Zürich churches"),
        ("Dizengof_square", "Dizengoff Street", "Dizengoff square"),
        ("Toweroflondon", "The Tower of London", "Tower of London"),
        ("Humboldtstatue", "Alexander von Humboldt", "Humboldt statue"),
        ("JohnMcCraeportrait", "John McCrae", "John McCrae portrait"),
        ("Ralph_DePalma", "Ralph DePalma won.", "Ralph DePalma"),
        ("iPhone_on_a_table", "The iPhone", "iPhone on a table"),
    ],
)
def test_names_are_spelled_as_the_article_spells_them(name, text, expected):
    assert wording(name, text) == expected
    assert wording(*(unicodedata.normalize("NFD", part) for part in (name, text))) == expected


def test_the_generators_read_the_wording_and_it_counts_as_support():
    context = Context("Alexander von Humboldt", file_name="Humboldtbay-2006-05-01_2.jpg")
    assert context_spans(context, ())[0].tokens == ("Humboldt", "bay", "2006")
    assert Support(context, lambda word: False).unsupported("Humboldt Bay in 2006") == []


@pytest.mark.parametrize(
    ("name", "caption", "stays"),
    [
        ("Grant_statue", "Statue of Ulysses S. Grant statue", False),
        ("Pierce_Brosnan", "Brosnan and Pierce Brosnan", False),
        ("Surrey_docks_1941", "The 1941 Blitz in 1941", False),
        ("Grant_statue", "Statue of Ulysses S. Grant", True),
        ("Bray_Lock", "Bray Lock, seen from Teddington Lock", True),
        ("Face_to_face", "Face to face with a lion", True),
    ],
)
def test_a_caption_takes_a_word_from_the_file_name_once(name, caption, stays):
    context = Context(section_text="Teddington Lock is downstream.", file_name=f"{name}.jpg")
    assert bool(without_echoes([Candidate(caption, "t5", -1.0)], context)) is stays


_PARTS = st.lists(
    st.sampled_from([*"-_ .,()", "Lake", "bled", "é", "ß", "İ", "٣", "2", "2010", "X", "of"])
).map("".join)


@given(_PARTS | st.text(), _PARTS | st.text())
def test_any_name_gives_trimmed_words_or_nothing(name, text):
    found = wording(name, text)
    assert found == " ".join(found.split()).strip("-,.+")
    assert not found or any(not letter.isdigit() and letter.isalnum() for letter in found)
