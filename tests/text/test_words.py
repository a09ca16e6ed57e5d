"""Words, sentences, file names, and names and numbers."""

import unicodedata

import pytest

from witcap.figure import Context
from witcap.text import rules
from witcap.text.file_names import file_phrase
from witcap.text.language import looks_english
from witcap.text.names import Support, split_at
from witcap.text.sentences import sentences
from witcap.text.tokens import join, split
from witcap.text.words import fold, words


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


def test_sentences_dont_end_within_titles_or_file_names():
    text = "Prof. Roe saw the Oklahoma! poster in Savoie.PNG. He left."
    assert sentences(text) == ["Prof. Roe saw the Oklahoma! poster in Savoie.PNG.", "He left."]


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
        "हिन्दी भाषा",
        "বাংলা ভাষা",
        "தமிழ் மொழி",
        "ภาษาไทย ที่นี่",
        "がっこう パン",
        "한국어 낱말",
        "မြန်မာ ខ្មែរ",
    ],
)
def test_marks_that_spell_a_word_stay_in_it(text):
    assert words(text) == words(unicodedata.normalize("NFD", text)) == text.split()
    assert split(text) == tuple(text.split()) and file_phrase(f"{text}.jpg") == text


def test_folding_drops_accents_and_optional_points_alone():
    pairs = {"Dvořák": "dvorak", "Ἀθῆναι": "αθηναι", "مُحَمَّد": "محمد", "שָׁלוֹם": "שלום", "ｶﾞ": "ガ"}
    assert {word: fold(word) for word in pairs} == pairs
    assert fold("がき") != fold("かき") and fold("कर्म") != fold("करम")
    assert words("مُحَمَّد km² ❤\ufe0f می\u200cشود") == ["محمد", "km2", "میشود"]


def test_an_older_model_keeps_the_rules_that_it_was_trained_with():
    def read():
        return words("दिल्ली がき"), split("दिल्ली")

    today = read()
    with rules.using(1):
        assert read() == (["द", "ल", "ल", "かき"], ("द", "ल", "ल"))
    assert read() == today == (["दिल्ली", "がき"], ("दिल्ली",))


def test_only_training_keeps_many_texts():
    seen = []
    remember = rules.cached(1 << 15)(seen.append)

    def misses():
        seen.clear()
        for number in 2 * [*range(10_000)]:
            remember(number)
        return len(seen)

    assert misses() == 20_000
    with rules.rereading():
        assert misses() == 10_000
