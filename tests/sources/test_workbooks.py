"""A workbook is read as it is shown."""

import datetime
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import xlwt
from libreoffice import cell, flat, row
from workbooks import DAY, FORMATTED, annotate, read, write_formatted, write_uncalculated

from witcap import WitcapError
from witcap.store.sheets import Workbook
from witcap.store.workbooks import ods


def captions(path):
    return [figure.caption for figure in read(path)]


def test_a_cell_is_read_as_it_is_shown(saved):
    assert captions(saved("formatted")) == [text for _, _, text in FORMATTED]


@pytest.mark.parametrize("iso_dates", [False, True])
def test_a_scripts_cell_is_read_as_it_would_be_shown(iso_dates):
    cases = [
        *FORMATTED,
        (datetime.date(1900, 1, 1), "d mmm yyyy", "1 Jan 1900"),
        (datetime.date(1901, 5, 1), "mmm-yy", "May 1901"),
        (DAY, "[$-F800]dddd, mmmm dd, yyyy", "1931-04-17"),
        (DAY, "[$-40C]mmmm yyyy", "1931-04"),
        (datetime.time(18, 5), "hh:mm", "18:05"),
    ]
    write_formatted("a.xlsx", cases, iso_dates=iso_dates)
    assert captions("a.xlsx") == [text for _, _, text in cases]


def test_dates_count_from_1904_where_the_workbook_says_so():
    with xlsxwriter.Workbook(
        "a.xlsx", {"date_1904": True, "default_date_format": "d/m/yy"}
    ) as book:
        book.add_worksheet().write_column(0, 0, ["Caption", DAY])
    old = xlwt.Workbook()
    old.dates_1904 = True
    (sheet := old.add_sheet("s")).write(0, 0, "Caption")
    sheet.write(1, 0, DAY, xlwt.easyxf(num_format_str="d/m/yy"))
    old.save("a.xls")
    assert captions("a.xlsx") == captions("a.xls") == ["1931-04-17"]


def test_libreoffices_early_dates_keep_their_day(saved):
    dates = [figure.context.file_date for figure in read(saved("book"), sheet="Dates")]
    assert dates == ["1850-01-01", "1900-01-01"]


def test_a_number_that_is_no_date_is_reported():
    write_formatted("a.xlsx", [(0, "yyyy", ""), (19310417, "yyyy-mm-dd", "")])
    assert ["“Caption” shows the error ####" in row.error for row in read("a.xlsx")] == [True] * 2


def test_saved_values_are_read_and_errors_reported_where_they_matter(saved):
    good, no_caption, no_title = read(saved("book"), sheet="Formulas")
    assert (good.image.name, good.caption, good.context.page_title) == ("a.png", "0", "")
    assert "line 3: “Caption” shows the error #N/A" in no_caption.error
    assert "line 4: “Title” shows the error #DIV/0!" in no_title.error


def test_a_sheet_whose_formulas_all_give_zero_is_read_with_a_note(saved, noted):
    assert [figure.caption for figure in read(saved("book"), sheet="R&D")] == ["0"]
    assert "every formula gives 0" in noted[0]


def test_an_error_never_becomes_a_chosen_caption(witcap):
    Path("a.wiki").write_text("[[File:a.png|thumb|A weir]]")
    Path("a.csv").write_text("file_name,chosen_caption\na.png,#REF!\n")
    witcap("apply", "a.wiki", "a.csv").assert_error("line 2", "chosen_caption", "#REF!")


def test_zeros_that_outlived_a_conversion_are_no_saved_values(saved):
    with pytest.raises(WitcapError, match="B2 have no saved values; open the file in a spread"):
        read(saved("zeros"))


@pytest.mark.parametrize("name", ["openpyxl.xlsx", "xlsxwriter.xlsx", "xlwt.xls"])
def test_a_scripts_formulas_are_refused_only_in_a_column_that_is_read(name):
    rows = [["Image", "Caption", "Notes"], ["a.png", "A weir", "=B2"]]
    write_uncalculated("xlsxwriter.xlsx", rows[1])
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("s")
    for number, texts in enumerate(rows):
        new.active.append(texts)
        for column, text in enumerate(texts):
            sheet.write(number, column, xlwt.Formula(text[1:]) if text[0] == "=" else text)
    new.create_sheet("Sums").append(["=1+1"])
    new.save("openpyxl.xlsx"), old.save("xlwt.xls")
    assert captions(name) == ["A weir"]
    with pytest.raises(WitcapError, match="C2 have no saved values"):
        read(name, columns={"title": "Notes"})


def test_a_link_that_was_never_calculated_still_has_its_target():
    write_uncalculated("a.xlsx", ['=HYPERLINK("a.png", "view")', '=HYPERLINK("x","A ""weir""")'])
    (figure,) = read("a.xlsx")
    assert (figure.image.name, figure.caption) == ("a.png", 'A "weir"')


def test_a_merged_cell_holds_for_the_rows_under_it(saved):
    figures = read(saved("book"), sheet="Merged")
    assert [(figure.image.name, figure.context.file_description) for figure in figures] == [
        *((f"{name}.png", "A weir") for name in "abc"),
        ("d.png", ""),
    ]


def test_a_links_target_is_the_image_unless_its_text_names_one(saved):
    *local, above, remote = read(path := saved("book"), sheet="Links")
    assert [Path(f.image.location) for f in local] == [path.parent / "scans/old weir.png"] * 4
    assert (above.image.name, remote.image.name) == ("../up.png", "http://127.0.0.1/a%20b.png")
    assert (local[0].caption, local[0].page_url) == ("A weir", "http://127.0.0.1/wiki/Weir")


def test_stray_cells_are_noted_and_make_no_rows(saved, noted):
    assert [figure.caption for figure in read(saved("book"), sheet="Stray")] == ["A weir"]
    assert "left out cells outside the table (2), at IV1, H65003." in noted[-1]


def test_the_farthest_cell_costs_no_memory():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Caption", "A weir"])
        for address in ("XFD1", "Z1048576", "XFD1048576"):
            sheet.write(address, "x")
    assert captions("a.xlsx") == ["A weir"]
    Path("a.xlsx").write_bytes(Path("a.xlsx").read_bytes() + b"\0")  # so that it is parsed again
    tracemalloc.start()
    annotate("a.xlsx", "out.csv"), annotate("a.xlsx", "out.xlsx")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000 and Path("out.csv").read_text().endswith("verdict\nA weir,fine\n")
    assert openpyxl.load_workbook("out.xlsx").active["XFD1048576"].value == "x"


def test_an_ods_file_that_repeats_a_cell_without_end_is_refused():
    everywhere = row(cell("x", table_number_columns_repeated=16_384), times=1_048_576)
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("content.xml", flat(Sheet=[everywhere]))
    with pytest.raises(WitcapError, match=f"a.ods: it repeats cells over {ods.MAX_COPIES:,}"):
        read("a.ods")


def test_an_empty_file_is_called_that():
    Path("a.xlsx").touch()
    with pytest.raises(WitcapError, match=r"a\.xlsx: the file is empty"):
        read("a.xlsx")


def test_a_workbook_is_read_again_when_it_changes():
    for text in ("A weir", "A mill"):
        write_uncalculated("a.xlsx", ["a.png", text])
        assert captions("a.xlsx") == [text]


def test_a_hidden_sheet_comes_last(office):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    book.active = book.create_sheet("Photos")
    book.save("a.xlsx")
    office.convert(["a.xlsx"], "ods", ".")
    assert [Workbook(Path(name)).names for name in ("a.xlsx", "a.ods")] == [["Photos", "Sheet"]] * 2
