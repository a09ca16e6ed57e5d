import pytest

from witcap.text import headings
from witcap.text.housekeeping import is_housekeeping


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Charles, Ray, 1930-2004", "Ray Charles"),
        ("Lincoln, Abraham", "Abraham Lincoln"),
        ("Baez, Joan, 1941---Performances", "Joan Baez, Performances"),
        ("King, Martin Luther, Jr., 1929-1968.", "Martin Luther King Jr."),
        ("Eliot, T. S. (Thomas Stearns), 1888-1965", "T. S. Eliot"),
        ("Gogh, Vincent van, 1853-1890", "Vincent van Gogh"),
        ("[Holm Mill from the weir] [graphic]", "Holm Mill from the weir"),
        ("Holm Mill / photo by Berg.", "Holm Mill"),
        *((same, same) for same in ("Paris, France", "Melbourne, Victoria, 1921-1955", "Washington, D.C.", "Holm Mill, Kalo, 1921-1955", "Dam, Amsterdam, 1900-1950", "Holm Mill / Holms mølle", "Holm Mill / seen from the north.", "Amsterdam, Damrak, ca. 1900", "Berlin, Alexanderplatz, 1920-1939", "Christmas, John Smith", "東京駅1914年", "A380", "B-17", f"X, {90 * '東'}!")),
        *((none, "") for none in ("[Untitled]", "Zonder titel", "IMG_0042", "scan0042.tif")),
    ],
)  # fmt: skip
def test_titles(written, title):
    assert headings.title(written) == title


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("Gottlieb, William P., 1917-2006, photographer", "William P. Gottlieb"),
        ("García Lorca, Federico; Woolf, Virginia", "Federico García Lorca; Virginia Woolf"),
        ("Berg, Anna (etser), Meer, Jan van der (drukker)", "Anna Berg (etser); Jan van der Meer (drukker)"),
        *((same, same) for same in ("Ann Berg, Tom Holm", "Smith, Elder & Co.", "NASA, Houston", "Harlan Museum, Kalo", "Kodak, Inc.", "Nadar, Paris", "Unknown, American")),
    ],
)  # fmt: skip
def test_creators(written, names):
    assert headings.creators(written) == names


def test_places_and_media():
    assert headings.places("Norway--Troms--Tromsø") == ["Tromsø", "Troms", "Norway"]
    assert headings.places("Box 12, shelf 3") == headings.places("Reading Room") == []
    assert headings.medium("1 print : lithograph ; 30 x 40 cm.") == "lithograph"
    assert headings.medium("StillImage") == ""


@pytest.mark.parametrize(
    ("sentence", "is_a_note"),
    [
        ("Title devised by cataloger.", True),
        ("Gift of Ann Berg, 1987.", True),
        ("Titel vom Archiv vergeben.", True),
        ("Negatief beschadigd, niet raadpleegbaar.", True),
        ("Two men stand on the footbridge.", False),
        ("Title page of a book of hours", False),
        ("Der Hafen von Kiel im Winter", False),
        ("東京タワーの夜景", False),
    ],
)
def test_housekeeping(sentence, is_a_note):
    assert is_housekeeping(sentence) == is_a_note
