from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap import BadRow, Sources


def read(*pages, language="en"):
    body = "".join(
        f"<page><title>Kalo</title><ns>0</ns><revision><text>{escape(page)}</text></revision></page>"
        for page in pages
    )
    Path("dump.xml").write_text(f'<mediawiki xml:lang="{language}">{body}</mediawiki>', "utf-8")
    return list(Sources("dump.xml", "all").rows())


def named(*pages, **options):
    return [(figure.context.file_name, figure.caption) for figure in read(*pages, **options)]


SHOWN = {
    "{{convert|5|ft|11|in|m}} tall": "5 ft 11 in tall",
    "{{cvt|2|-|7|m3|abbr=on}}": "2–7 m³",
    "A dam ({{Convert|1=12|2=m}})": "A dam (12 m)",
    "Built {{circa|1710|1720}}": "Built c. 1710 – c. 1720",
    "{{longitem|line-height:1.25em|A bust}} {{longitem|in Rome}}": "A bust in Rome",
    "{{small|{{nowrap|1=Built {{c.|1710}}}}}}": "Built c. 1710",
    "{{lang|it|La Torre|italic=no}}, {{lang-nl|De Toren}}": "La Torre, De Toren",
    "6×10<sup>23</sup> of CO<sub>2</sub>": "6×10²³ of CO₂",
    "A tower<ref name=a>A book|1</ref><ref name=b/><!-- old|new -->": "A tower",
    "''[[Tower (keep)|Keep]]'' &amp; <nowiki>[[moat|]]</nowiki>": "Keep & [[moat|]]",
}


@pytest.mark.parametrize("written", SHOWN)
def test_a_caption_is_what_a_reader_sees(written):
    assert named(f"[[File:A.jpg|thumb|{written}|left]]") == [("A.jpg", SHOWN[written])]


@pytest.mark.parametrize(
    ("language", "link"),
    [
        ("de", "Datei:A.jpg|Turm|miniatur|hochkant=1.2|rechts"),
        ("de", "bild:A.jpg|Turm|mini"),
        ("fr", "Fichier:A.jpg|Turm|vignette|redresse|gauche"),
        ("es", "Archivo:A.jpg|Turm|miniaturadeimagen|izquierda"),
        ("it", "Immagine:A.jpg|Turm|miniatura|sinistra"),
        ("pl", "Plik:A.jpg|Turm|mały|prawo"),
        ("ru", "Файл:A.jpg|Turm|мини|200пкс"),
        ("ja", "ファイル:A.jpg|Turm|サムネイル|左"),
    ],
)
def test_knows_each_wikipedias_words_for_files_and_options(language, link):
    assert named(f"[[{link}]]", language=language) == [("A.jpg", "Turm")]


def test_file_names_keep_colons_and_lose_entities():
    page = """[[File:Fish &amp; chips.jpg|thumb|Lunch]]{{Infobox|image=Kalo: east.jpg|caption=East}}
<gallery>\nKalo: west.jpg|West\n</gallery>"""
    assert named(page) == [
        ("Fish_&_chips.jpg", "Lunch"),
        ("Kalo:_east.jpg", "East"),
        ("Kalo:_west.jpg", "West"),
    ]


def test_finds_every_image_of_an_infobox():
    page = """{{Infobox|image_map=Map.png|map_caption=Where|image3=C.jpg|caption3=Third
|image=[[File:A.jpg|200px]]|image_caption=First}}"""
    assert sorted(named(page)) == [("A.jpg", "First"), ("C.jpg", "Third"), ("Map.png", "Where")]


def test_no_caption_reaches_the_context():
    (figure,) = read(
        "Kalo is old. <center>[[File:A.jpg|thumb|The tower leans to the east]]</center>"
        "Since 1900 the tower leans to the east. It is shut."
    )
    assert (
        figure.context.section_text == figure.context.page_description == "Kalo is old. It is shut."
    )


def test_counts_what_it_cant_use(noted):
    good, deep = read("[[File:A.jpg|thumb|A {{odd}} tower]][[File:B.png|9px]]", "{{a|" * 500)
    assert good.caption == "A tower" and "page Kalo: over 30" in deep.error
    assert "images with no caption (1)" in noted[0] and "templates odd (1)" in noted[1]
    assert len(list(Sources("dump.xml", quiet=True).rows())) == len(noted) == 2


PIECES = [
    *("[[", "]]", "[", "]", "{{", "}}", "{|", "|}", "|", "=", "==", "\n", "''", ":", "a", " ", "4"),
    *("File:", "x.jpg", "convert|", "circa", "to", "<ref>", "</ref>", "<sup>", "</sup>", "<div"),
    *("<gallery>", "</gallery>", "<table>", "&#xd800;", "&#99999999;", "&amp;", "%ff", "http://a"),
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), max_size=8))
def test_junk_after_a_figure_raises_nothing_and_doesnt_hide_it(tails):
    rows = read(*(f"[[File:First.jpg|thumb|The first]]\n{tail}" for tail in tails))
    assert sum(isinstance(r, BadRow) or r.caption == "The first" for r in rows) == len(tails)
