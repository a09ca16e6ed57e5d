import pytest

from witcap.check.dates import dates_in


@pytest.mark.parametrize(
    ("text", "first", "last", "month", "day"),
    [
        ("Kalo in 1914", 1914, 1914, 0, 0),
        ("Kalo, 1914–18", 1914, 1918, 0, 0),
        ("the 2001–2 season", 2001, 2002, 0, 0),
        ("between 1914 and 1918", 1914, 1918, 0, 0),
        ("the 1910's", 1910, 1919, 0, 0),
        ("the 1800s", 1800, 1899, 0, 0),
        ("a 19th-century map", 1800, 1900, 0, 0),
        ("1943-08 to 1944-12", 1943, 1944, 0, 0),
        ("2013-06", 2013, 2013, 6, 0),
        ("IMG 20130625", 2013, 2013, 6, 25),
        ("on the 25th of Sept. 2013", 2013, 2013, 9, 25),
    ],
)
def test_forms(text, first, last, month, day):
    (date,) = dates_in(text)
    assert (date.years[0], date.years[-1], date.month, date.day) == (first, last, month, day)


@pytest.mark.parametrize(
    "text",
    [
        "1914 m high",
        "No. 1914",
        "$1914",
        "1,914",
        "1914.5",
        "1920x1080",
        "1920 × 1080",
        "May Belu",
        "21914",
    ],
)
def test_other_numbers_and_names_are_no_dates(text):
    assert dates_in(text) == []


@pytest.mark.parametrize(
    ("said", "known", "relation"),
    [
        ("1910s", "1914", "within"),
        ("1914", "1910s", "overlaps"),
        ("c. 1910", "1914", "overlaps"),
        ("c. 1900", "1914", "differs"),
        ("before 1900", "1914", "overlaps"),
        ("5 May 1914", "1914-05-06", "overlaps"),
        ("5 May 1914", "1914-05-16", "differs"),
    ],
)
def test_comparing(said, known, relation):
    assert dates_in(said)[0].against(dates_in(known)[0]) == relation
