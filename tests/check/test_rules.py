"""What is settled with no model."""

import pytest

from witcap.caption.naming import absent
from witcap.check.claims import verdict_of
from witcap.check.evidence import Evidence
from witcap.check.judge import Judge
from witcap.figure import Context
from witcap.text.phrases import phrases

COLLINS = Context(
    "Eileen Collins",
    page_description="Eileen Collins is an astronaut. She trained with Michael Foale and Sally Ride.",
    file_description="Eileen Collins in her launch suit. Photo by NASA",
    file_date="1999-07-04",
)


def claims(caption, description, date="", language="en"):
    context = Context(file_description=description, file_date=date)
    return Judge(None).claims([caption], Evidence(context, language))[0]


@pytest.mark.parametrize(
    ("caption", "description", "date"),
    [
        ("The mill at Kalo", "Mill at Kalo.", ""),
        ("Kalo mill", "Kalo mill in 1914", ""),
        ("Kalo mill on 4 July 1914", "Kalo mill", "1914-07-04"),
        ("Kalo mill in the 1910s", "Kalo mill, 1914", ""),
        ("Kalo mill (c. 1930)", "Kalo mill", "1930~"),
        ("Die Kirche in Kalo", "Deutsch: Die Kirche in Kalo", ""),
    ],
)
def test_an_exact_match_is_supported(caption, description, date):
    found = claims(caption, description, date)
    assert verdict_of(found) == "supported" and all(claim.quote for claim in found)


@pytest.mark.parametrize(
    ("caption", "description", "date"),
    [
        ("A venomous snake", "A non-venomous snake", ""),
        ("A dog chasing a cat", "A cat chasing a dog", ""),
        ("Ana Belu", "Ana Belu lookalike", ""),
        ("The Kalo tower", "Model Kalo tower", ""),
        ("Ana Belu", "Possibly Ana Belu", ""),
        ("Ana Belu", "Ana Belu, or her sister", ""),
        ("Kalo, ca. 1857–1890", "Kalo", "ca. 1880-1890"),
        ("Kalo in 1928", "Kalo", "1921-05/1936"),
        ("Kalo in 1933", "Kalo", "1931~"),
        ("Kalo in 1902", "Kalo", "1914 or earlier"),
        ("Kalo in 1917", "Kalo", "{{other date|decade|1910}}"),
        ("Kalo in 2012", "Kalo", "1980-01-01"),
        ("Kalo in 1902", "Kalo", "ennen 1914"),
        ("Kalo mill, built in 1820", "Kalo mill", "1914"),
        ("The 1820 mill", "A mill", "1914"),
        ("Ana Belu (1850–1920)", "Ana Belu", "1840"),
        ("Ana Belu (1850–1920)", "Ana Belu", "1890"),
        ("Kalo in 1914", "Kalo, scanned in 2019", ""),
        ("Town Hall", "Great Hall", ""),
    ],
)
def test_anything_less_is_unverified(caption, description, date):
    assert verdict_of(claims(caption, description, date)) == "unverified"


def test_a_file_name_vouches_only_where_there_is_no_description():
    def verdict(description):
        context = Context(file_name="Ana_Belu.jpg", file_description=description)
        return verdict_of(Judge(None).claims(["Ana Belu"], Evidence(context))[0])

    assert (verdict(""), verdict("A waxwork")) == ("supported", "unverified")


@pytest.mark.parametrize(
    ("caption", "description", "date", "wrong", "right"),
    [
        ("Kalo in 1982", "Kalo", "1914", "1982", "Date: 1914"),
        ("Kalo in the 1980s", "Kalo", "191X", "1980s", "191X"),
        ("Kalo in March 1914", "Kalo", "28/06/1914", "March 1914", "28/06/1914"),
        ("Kalo in 2005", "Kalo", "2003-08", "2005", "2003-08"),
        ("Belu at the 1982 Olympics", "Belu in 1984", "", "1982", "1984"),
        ("Il mulino nel 1982", "The mill in 1914", "", "1982", "1914"),
        ("1982年の水車", "The mill in 1914", "", "1982", "1914"),
        ("The access gate in 1982", "The access gate in 1914", "", "1982", "1914"),
        ("A Scanian farm in 1982", "A Scanian farm in 1914", "", "1982", "1914"),
        ("Kalo school, opened in 1902", "Kalo school. It was opened in 1931.", "", "1902", "1931"),
        ("Belu in a Kalofest 1995 T-shirt", "Belu in a Kalofest 2007 T-shirt", "", "1995", "2007"),
        ("Michael Collins", "Eileen Collins in her suit", "", "Michael Collins", "Eileen"),
    ],
)
def test_a_conflict_points_at_its_words_and_quotes_the_record(
    caption, description, date, wrong, right
):
    (claim,) = (c for c in claims(caption, description, date) if c.status == "conflict")
    assert claim.text == wrong and right in claim.quote


def test_dates_that_changed_places_are_conflicts():
    found = claims("Built in 1952 and closed in 1820", "Built in 1820 and closed in 1952")
    assert [claim.text for claim in found if claim.status == "conflict"] == ["1952", "1820"]


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("Entering Lubbock, Texas", ["Entering Lubbock, Texas"]),
        ("La chiesa di Kalo", ["La chiesa di Kalo"]),
        ("Belu on July 4, 1999 (left)", ["Belu", "on July 4, 1999", "left"]),
        ("A mill, seen from Kalo. It has 1,200 bricks.", ["A mill", "seen from Kalo", "It has 1,200 bricks"]),
        ("港の夜景、横浜", ["港の夜景", "横浜"]),
    ],
)  # fmt: skip
def test_a_phrase_is_a_whole_fact(caption, expected):
    assert [caption[start:end] for start, end in phrases(caption)] == expected


@pytest.mark.parametrize(
    ("caption", "names"),
    [
        ("Michael Collins", ["Michael Collins"]),
        ("General Collins with Sally Ride in 1999", []),
        ("Collins in Houston, 1912", ["Houston", "1912"]),
    ],
)
def test_absent_names_are_looked_up_whole(caption, names):
    assert absent(caption, Evidence(COLLINS)) == names
