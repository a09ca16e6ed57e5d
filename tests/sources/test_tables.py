import csv
import datetime
import io
import lzma
import os
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import image_bytes

from witcap import Context, Sources, WitcapError
from witcap.sources.caption_list import read_candidates
from witcap.store import delimited, reading
from witcap.store.sheets import Workbook
from witcap.store.table_writing import write_table


def read(name, text=None, **options):
    if text is not None:
        Path(name).write_text(text, "utf-8", newline="")
    return list(Sources(name, **options).rows())


def captions(*arguments, **options):
    return [getattr(row, "caption", None) for row in read(*arguments, **options)]


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


QUOTES = {
    "at a cell's start": ('a.jpg\t"Old Tom" at sea\n', ['"Old Tom" at sea']),
    "at both its ends": ('a.jpg\t"Ann" and "Bo"\n', ['"Ann" and "Bo"']),
    "around it": ('a.jpg\t"He said ""go"""\n', ['He said "go"']),
    "never closed": ('a.jpg\t"Tom\nb.jpg\tBo\n', [None, "Bo"]),
    "closed inside a later cell": ('a.jpg\t"Tom\nb.jpg\tA 7" nail\n', [None, 'A 7" nail']),
    "before a quoted cell": ('a.jpg\t"Tom\nb.jpg\tAl\nc.jpg\t"Bo\nSr"\n', [None, "Al", "Bo Sr"]),
    "around two lines": ('a.jpg\t"Tom\nand\tBo"\n', ["Tom and Bo"]),
    "around what looks like rows": ('a.jpg\t"See:\nb.jpg\tits back"\n', ["See: b.jpg its back"]),
    "with padding": ('a.jpg  \t  "Tom\tBo"  \n', ["Tom Bo"]),
    "cut off": ('a.jpg\tBo\nb.jpg\t"Tom an', ["Bo", None]),
}


@pytest.mark.parametrize(("body", "expected"), QUOTES.values(), ids=QUOTES)
def test_a_quote_in_tsv_is_read_exactly_or_its_row_is_reported(body, expected):
    assert captions("rows.tsv", f"image_url\tcaption\n{body}") == expected


def test_a_stray_quote_in_csv_is_reported_with_its_line_and_the_way_out():
    bad, good = read("rows.csv", 'image,caption\na.jpg,"The "Ark" at sea"\nb.jpg,Bo\n')
    assert "line 2: a quote" in bad.error and 'as ""' in bad.error and good.caption == "Bo"
    Path("pool.csv").write_text('An owl\n"A vole\nA hare\n')
    with pytest.raises(WitcapError, match="line 2: a quote"):
        read_candidates("pool.csv")


def test_a_quoted_name_at_the_start_of_a_plain_csv_cell_is_text():
    assert captions("rows.csv", 'image,caption\na.jpg,"Old Tom" at sea\n') == ['"Old Tom" at sea']
    assert captions("rows.csv", 'image,caption\n"a.jpg","Old Tom" at sea\n') == [None]


def test_a_header_may_wrap():
    (figure,) = read("rows.csv", '"File\nname","Date\ntaken"\na.jpg,1903\n')
    assert (figure.image.name, figure.context.file_date) == ("a.jpg", "1903")


def test_a_long_quoted_cell_is_read_and_the_programs_own_limit_stays():
    limit = csv.field_size_limit()
    rows = Sources("rows.csv")
    Path("rows.csv").write_text(f'id,caption\n1,"{"x" * (limit + 1)}"\n2,Bo\n')
    assert [(len(row.caption), csv.field_size_limit()) for row in rows.rows()] == [
        (limit + 1, limit),
        (2, limit),
    ]


TEXT = st.text(st.sampled_from('ab é",;\t\n\r|='), max_size=12)


@given(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5),
    st.sampled_from(",\t;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(["image", "caption", "article"]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, delimiter, quoting, headers):
    writer = csv.DictWriter(text := io.StringIO(), headers, delimiter=delimiter, quoting=quoting)
    writer.writeheader()
    writer.writerows({"image": "a.jpg", "caption": one, "article": two} for one, two in rows)
    assert [(f.caption, f.context.page_title) for f in read("rows.csv", text.getvalue())] == [
        (" ".join(one.split()), two.replace("\r\n", "\n").strip()) for one, two in rows
    ]


@given(st.lists(st.lists(TEXT, min_size=2, max_size=3), max_size=5), st.sampled_from(",\t;|"))
def test_cells_are_split_to_the_very_space(rows, delimiter):
    csv.writer(text := io.StringIO(newline=""), delimiter=delimiter).writerows(rows)
    text.seek(0)
    assert [line.cells for line in delimited.split_lines("rows", text, delimiter)] == rows


@given(
    st.sampled_from([".xlsx", ".ods", ".xls", ".zip", ".xz"]),
    st.integers(0, 4000),
    st.binary(max_size=9),
)
def test_a_damaged_workbook_or_archive_gives_rows_or_a_clear_error(suffix, place, junk):
    path, saved = Path(f"rows{suffix}"), io.BytesIO()
    write_table(saved, Path("a.ods" if suffix == ".ods" else "a.xlsx"), [["image"], ["a.jpg"]])
    path.write_bytes(saved.getvalue()[:place] + junk + saved.getvalue()[place + 3 :])
    try:
        assert len(read(path)) <= 1
    except WitcapError as error:
        assert path.name in str(error)


HEADERS = {
    "ordinary": "Filename,Title,Description,Date,Photographer",
    "Dublin Core": "dc:identifier,dc:title,dcterms:description,dcterms:created,dc:creator",
    "DSpace": "filename,dc.title[en],dc.description.abstract,dc.date.created,dc.contributor.author",
    "Omeka": "File,Dublin Core:Title,Dublin Core:Description,Dublin Core:Date,Dublin Core:Creator",
}


@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
def test_recognises_a_catalogues_headers_and_says_how(header, noted):
    (figure,) = read("rows.csv", f"{header},Box\nweir.tif,Weirs,The weir in flood,1903,A. Roe,12\n")
    assert figure.context == Context(
        "Weirs", "", "", "", "weir.tif", "English: Weirs\nThe weir in flood", "1903", "A. Roe"
    )
    first, second, *_ = header.split(",")
    (note,) = noted
    assert f"“{first}” as image, “{second}” as title" in note and "Not used: “Box”." in note


def test_reads_pattypans_sheet_from_another_computer(noted):
    Path("scans").mkdir()
    Path("scans/img_07.JPG").write_bytes(image_bytes())
    row = [r"C:\Scans\IMG_07.jpg", "Weir at Kalo", "The weir", datetime.date(1903, 5, 2), "PD"]
    header = ["path", "name", "description", "date", "license"]
    workbook("upload.xlsx", Template=[["{{Information}}"]], Data=[header, row])
    (figure,) = read("upload.xlsx")
    assert Path(figure.image.location).samefile("scans/img_07.JPG")
    assert (figure.context.file_name, figure.context.file_date) == ("Weir at Kalo", "1903-05-02")
    assert "left out the sheets “Template”" in noted[0]


def test_an_upload_sheets_wikitext_reads_as_commons_shows_it():
    cells = [
        "a.jpg",
        "{{en|1=The [[w:Weir|weir]]}} {{de|Das Wehr}}",
        "{{other date|ca|1903}}",
        "{{Creator:Ann Roe}}",
    ]
    (figure,) = read("rows.tsv", "path\tdescription\tdate\tauthor\n" + "\t".join(cells))
    assert figure.context.file_description == "English: The weir\nDeutsch: Das Wehr"
    assert (figure.context.file_date, figure.context.file_creator) == ("c. 1903", "Ann Roe")


def test_a_sheet_may_have_a_title_numbers_and_a_choice_of_sheets():
    rows = [
        ["The Kalo collection"],
        [],
        [None, "Scan", "Caption", "Year"],
        [None, "1.png", 1066, 1903],
    ]
    workbook("book.xlsx", First=rows, Second=[["Caption"], ["Other"]])
    (figure,) = read("book.xlsx")
    assert (figure.image.name, figure.caption, figure.context.file_date) == (
        "1.png",
        "1066",
        "1903",
    )
    assert captions("book.xlsx", sheet="Second") == ["Other"]
    with pytest.raises(WitcapError, match="no sheet “Third”; choose from First, Second"):
        read("book.xlsx", sheet="Third")


def test_chosen_columns_outrank_recognised_ones():
    text = "Ref,Title,Description,Bemerkung\n0042,Weirs,Glass plate,The weir\n"
    Path("deep/box").mkdir(parents=True)
    Path("deep/box/0042.tif").write_bytes(image_bytes())
    columns = {"image": "Ref", "description": "bemerkung", "title": ""}
    (figure,) = read("rows.csv", text, columns=columns, image_folder="deep")
    assert Path(figure.image.location).samefile("deep/box/0042.tif")
    assert (figure.context.page_title, figure.context.file_description) == ("", "The weir")
    with pytest.raises(WitcapError, match="no column “Nope”; choose from Ref, Title"):
        read("rows.csv", columns={"image": "Nope"})
    with pytest.raises(WitcapError, match="colour: there is no such field"):
        read("rows.csv", columns={"colour": "Ref"})


def test_finds_a_file_whose_accents_macos_wrote():
    Path("cafe\u0301.png").write_bytes(image_bytes())
    assert Path(read("rows.csv", "image_url\ncaf\xe9.png\n")[0].image.location).exists()


def test_a_name_that_two_folders_hold_is_not_guessed(noted):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        Path(folder, "1.png").write_bytes(image_bytes())
    (figure,) = read("rows.csv", "image_url\n1.png\n")
    assert not Path(figure.image.location).exists() and "could be" in noted[0]


def test_a_txt_file_is_a_table_or_a_list_and_never_half_of_each():
    assert captions(
        "a.txt", 'Photo;Caption\n1.jpg;"An owl; asleep"\n'.replace("Photo", "Image")
    ) == ["An owl; asleep"]
    assert captions("b.txt", "Title\nDate, unknown\nCaption\n") == [
        "Title",
        "Date, unknown",
        "Caption",
    ]
    for text in ("1.jpg,An owl\n2.jpg,A vole\n", "Bild\tLegende\nx\tAn owl\n"):
        with pytest.raises(WitcapError, match=r"looks like a table.*--column"):
            read("c.txt", text)


def test_candidates_come_from_a_tables_caption_column(monkeypatch):
    Path("pool.csv").write_text('n;Caption\n1;An owl\n2;"A vole; small"\n')
    Path("bare.csv").write_text('An owl\n"A vole; small"\n')
    workbook("pool.xlsx", Pool=[["Caption"], ["An owl"], ["A vole; small"]])
    piped = io.TextIOWrapper(io.BytesIO(b"id,caption\n1,An owl\n2,A vole; small\n"))
    monkeypatch.setattr("sys.stdin", piped)
    for name in ("pool.csv", "bare.csv", "pool.xlsx", "-"):
        assert [line.text for line in read_candidates(name)] == ["An owl", "A vole; small"]
    Path("unknown.csv").write_text("n,Words\n1,An owl\n")
    with pytest.raises(WitcapError, match="no header"):
        read_candidates("unknown.csv")


def test_a_language_takes_in_its_regions_and_the_rest_are_counted(noted):
    codes = ["en_US", "EN-au", "English (UK); French", "eng.", "und", "enm", "de", "ger"]
    text = "image_url,language\n" + "".join(f"a.jpg,{code}\n" for code in codes)
    assert [f.language for f in read("rows.csv", text)] == ["en-us", "en-au", "en", "en", ""]
    assert noted == [
        "rows.csv: left out rows in de (2), rows in enm (1). --language all takes them."
    ]


def test_zip_and_xz_read_like_the_plain_file():
    text = "image_url,caption_reference_description\na.jpg,An owl\n"
    Path("rows.csv.xz").write_bytes(lzma.compress(text.encode()))
    with zipfile.ZipFile("Archive.zip", "w") as archive:
        archive.writestr("rows.csv", text)
        archive.writestr("__MACOSX/._rows.csv", "\0")
    assert read("Archive.zip") == read("rows.csv.xz") == read("rows.csv", text)
    with zipfile.ZipFile("Archive.zip", "a") as archive:
        archive.writestr("more.csv", text)
    with pytest.raises(WitcapError, match="holds 2 files"):
        read("Archive.zip")


def test_a_pipe_is_refused_as_a_source():
    os.mkfifo("pipe")
    with pytest.raises(WitcapError, match=r"pipe.*save it as a file"):
        read("pipe")


def test_limits_on_a_line_and_a_cell():
    long = "x" * (delimited.MAX_CELL_CHARACTERS + 1)
    for name, start in (("rows.tsv", "caption\n"), ("list.txt", "\n")):
        bad, good = read(name, f"{start}{long}\nAn owl\n")
        assert "line 2" in bad.error and good.caption == "An owl"
    with pytest.raises(WitcapError, match="line 2: a quote opens a cell of over"):
        read("rows.csv", 'id,caption\n1,"' + "word\n" * 500_000)
    with pytest.raises(WitcapError, match="line 2: it is over 16,000,000"):
        read("list.txt", "An owl\n" + "x" * (reading.MAX_LINE_CHARACTERS + 1))


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_written_workbook_keeps_text_as_text_and_numbers_as_numbers(suffix):
    row = ["=1+1", "007", " two  spaces\nand a line", "é<&>", 1.5, True, datetime.date(1950, 1, 2)]
    with (path := Path(f"out{suffix}")).open("wb") as file:
        write_table(file, path, [row, [], ["last"]])
    book = Workbook(path)
    first, last = book.rows(book.names[0])
    assert (first, last) == ([*row[:4], "1.5", "TRUE", "1950-01-02"], ["last"])
    assert [cell.value for cell in first[4:]] == [1.5, True, datetime.datetime(1950, 1, 2)]


def test_csv_escapes_formulas_but_not_numbers():
    write_table(saved := io.BytesIO(), Path("a.csv"), [["=A1", " @x", "+ 2 owls", "-3.5", -2, "-"]])
    assert saved.getvalue().decode("utf-8-sig") == "'=A1,' @x,'+ 2 owls,-3.5,-2,-\r\n"
