import pytest

from witcap.generate.vocabulary import Vocabulary
from witcap.generate.wording import finish, is_well_formed
from witcap.text.words import gist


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
    assert finish("vitamin A in a Double-A arena") == "Vitamin A in a Double-A arena"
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
