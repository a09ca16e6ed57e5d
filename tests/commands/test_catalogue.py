"""From a catalogue's sheet to suggestions, in a house style."""

import csv
from pathlib import Path

import pytest
import toy

from witcap import Context, Sources
from witcap.batch.house_style import HouseStyle
from witcap.caption.suggestions import Caption, Suggestions
from witcap.sources.columns import Columns
from witcap.text.description import description_sentences

SHEET = """File,Title,Photographer,Date,Place,Medium,Subject 1,Subject 2,Description,Abstract,Accession
a.png,"Belu, Ana, 1901-1980","[[wikidata:Q1|Berg, Tom]]",1968,Norway--Kalo,glass negative,Towers,Bells,Title devised by cataloger. A blue tower.,She rings the bell.,A-7
gone.png,[Kalo tower],,1931,Kalo,oil on canvas,,,,,
"""


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def batch(witcap, tiny):
    Path("a.png").write_bytes(toy.image_bytes("blue"))
    Path("s.csv").write_text(SHEET)
    return lambda *more, rows="s.csv", to="out.csv": witcap(
        "caption", "--batch", rows, "--output", to, *tiny.caption_options, *more
    )


def test_a_rows_fields_are_its_record():
    Path("s.csv").write_text(SHEET)
    first, second = Sources(["s.csv"]).figures()
    assert description_sentences(first.context.file_description) == (
        *("Ana Belu, Kalo, Norway", "A blue tower.", "She rings the bell."),
        *("Subject: Towers", "Subject: Bells", "Medium: glass negative"),
    )
    assert first.context.file_creator == "Tom Berg" and "Title devised" in first.notes[0]
    assert description_sentences(second.context.file_description) == ("Kalo tower, oil on canvas",)
    (own, _) = Sources(["s.csv"], columns={"description": ["Abstract", "Accession"]}).figures()
    assert "bell.\nA-7" in own.context.file_description and not own.notes


@pytest.mark.parametrize("header", ["Article,Place", "Title,Section"])
def test_an_articles_title_isnt_the_pictures(header):
    Path("s.csv").write_text(f'Image,{header}\na.png,"Berg, Anna",Oslo\n')
    (figure,) = Sources(["s.csv"]).figures()
    assert (figure.context.page_title, figure.context.file_description) == ("Berg, Anna", "")


def test_a_picture_that_isnt_at_hand_is_noted(batch, witcap):
    result = batch()
    assert result.status == 0 and "1 from the record alone" in result.err
    first, second = rows_of("out.csv")
    assert (first["chosen_caption"], first["chosen_language"]) == ("", "en")
    assert "without the picture" not in first["notes"] and "gone.png" in second["notes"]
    assert "Kalo" in second["suggestion_1"] and "tower" in second["suggestion_1"]
    assert batch(rows="out.csv", to="again.csv").status == 0
    assert [key for key in rows_of("again.csv")[0] if "chosen_c" in key] == ["chosen_caption"]


def test_suggestions_are_in_the_sheets_own_language(batch):
    Path("s.csv").write_text(
        "Bestandsnaam;Titel;Datum;Plaats;Trefwoorden\n"
        "a.png;De toren van het dorp in de sneeuw;1931-02-01;Kalo;torens\na.png;Anna Berg (1901-1980);1950;;\n"
    )
    assert batch().status == 0
    offered = [[row["chosen_language"], *(row.get(f"suggestion_{n}") for n in (1, 2, 3))] for row in rows_of("out.csv")]  # fmt: skip
    title = "De toren van het dorp in de sneeuw, Kalo"
    assert offered == [
        ["nl", f"{title}, 1931", title, None],
        ["nl", "Anna Berg (1901-1980)", "Anna Berg", None],
    ]
    assert batch("--language", "en", rows="out.csv", to="again.csv").status == 0
    assert rows_of("again.csv")[0]["chosen_language"] == "en"


def test_a_template_adds_fixed_words_and_the_rows_cells(batch, caption):
    batch(to="plain.csv")
    batch("--template", "{photographer}: {caption}. Harlan Museum, {Accession}")
    plain, styled = ([row["suggestion_1"] for row in rows_of(n)] for n in ("plain.csv", "out.csv"))
    assert styled == [f"Berg, Tom: {plain[0]}. Harlan Museum, A-7", f"{plain[1]}. Harlan Museum"]
    for one in caption("--json", "--template", "Harlan: {caption}").json["captions"]:
        assert one["text"].startswith("Harlan: ")
        assert all(one["text"][c["start"] : c["end"]] == c["text"] for c in one["claims"])
    batch("--template", "{caption} {Box}").assert_error("“Box”", "Accession", status=2)
    batch("--template", "{Title}").assert_error("{caption}", status=2)


@pytest.mark.parametrize(
    ("name", "language", "creator"),
    [("harvard-pattypan", "en", "Jacques Burkhardt"), ("kb-beeldbank", "nl", "Gheraert Leeu")],
)
def test_real_catalogues(shared, name, language, creator):
    figures = list(Sources([shared / f"catalogues/{name}.csv"]).figures())
    assert {figure.catalogued.language for figure in figures} == {language}
    assert creator in figures[0].context.file_creator
    assert all(f.catalogued.title in f.context.file_description != "" for f in figures)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{caption} ({Place}, {Date})", "A mill (1910)"),
        ("{caption} ({Place})", "A mill"),
        ("{caption}. {Place}, {Date}", "A mill. 1910"),
        ("{caption}. Harlan Museum, box {Place}", "A mill. Harlan Museum"),
        ("{caption}. Photo: {Place}", "A mill"),
    ],
)
def test_an_empty_cell_leaves_no_gap(template, text):
    result = Suggestions("", [Caption("A mill", 0, "", [], {})], [])
    styled = HouseStyle(template, Columns.of(["Place", "Date"], {})).applied(result, ["", "1910"])
    assert styled.captions[0].text == text


def test_subjects_alone_need_no_header():
    Path("s.csv").write_text("Image,Place,Depicts\na.png,Oslo,tram; snow\n")
    (figure,) = Sources(["s.csv"]).figures()
    assert description_sentences(figure.context.file_description) == ("tram, snow, Oslo",)


def test_a_foreign_name_doesnt_change_a_sheets_language():
    Path("s.csv").write_text(
        "Title,Location\nBig Ben,#N/A\nRio de Janeiro,\nSanta Maria del Fiore,\n"
    )
    assert [figure.catalogued.language for figure in Sources(["s.csv"]).figures()] == 3 * ["en"]


def test_a_files_own_description_follows_a_bare_title():
    own = Context(file_description="Two men on a bridge")
    Path("s.csv").write_text("Title,Description\nHolm Mill,\nHolm Mill,A weir\n")
    bare, described = (f.with_record(own).with_record(own) for f in Sources(["s.csv"]).figures())
    assert bare.context.file_description == "English: Holm Mill\nTwo men on a bridge"
    assert described.context.file_description == "English: Holm Mill\nA weir"
