"""A workbook is read as it is shown, and comes out again with what it held."""

import csv
import datetime
import io
import random
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import xlwt
from libreoffice import LibreOffice, cell, flat, row
from toy import image_bytes

from witcap import Sources, WitcapError
from witcap.sources import annotated
from witcap.store.sheets import Workbook
from witcap.store.workbooks import ods

DAY = datetime.date(1931, 4, 17)
EVENING = datetime.datetime(1931, 4, 17, 18, 5)
FORMATTED = [
    (DAY, "yyyy", "1931"),
    (DAY, "mmm yyyy", "Apr 1931"),
    (DAY, "mmmm d, yyyy", "April 17, 1931"),
    (DAY, "d. mmmm yyyy", "17. April 1931"),
    (DAY, "[$-809]dd mmmm yyyy;@", "17 April 1931"),
    (DAY, "mmm-yy", "Apr 1931"),
    (DAY, "mm/yyyy", "1931-04"),
    (DAY, "d-mmm", "17-Apr"),
    (DAY, '"c. "yyyy', "c. 1931"),
    (DAY, "mm-dd-yy", "1931-04-17"),  # which openpyxl saves as Excel's built-in 14
    (DAY, "dd/mm/yyyy", "1931-04-17"),
    (DAY, "d.m.yy", "1931-04-17"),
    (DAY, "ddd dd/mm/yy", "Fri 1931-04-17"),
    (DAY, "ddd dd/mm", "Fri 17/04"),
    (DAY, "d-mmm-yy", "1931-04-17"),
    (DAY, "yyyy-mm-dd hh:mm:ss", "1931-04-17"),
    (EVENING, "dd/mm/yy hh:mm", "1931-04-17 18:05"),
    (EVENING, "h:mm AM/PM", "6:05 PM"),
    (datetime.date(1885, 6, 12), "yyyy-mm-dd", "1885-06-12"),
    (datetime.date(1885, 6, 12), "dddd d mmmm yyyy", "Friday 12 June 1885"),
    (42, "0000", "0042"),
    (42, '"IMG_"0000', "IMG_0042"),
    (1930, '"c. "0', "c. 1930"),
    (1930, '0"s"', "1930s"),
    (1234.5, "#,##0.00", "1,234.50"),
    (0.25, "0%", "25%"),
    (1.5, "General", "1.5"),
    (190304170001, "General", "190304170001"),
    (True, "General", "TRUE"),
    ("007", '"No. "@', "No. 007"),
]


def link(target, text):
    return f'<text:a xlink:type="simple" xlink:href="{target}">{text}</text:a>'


def formula(text):
    return cell(table_formula=f"of:={text}")


def merged(text, rows=1, columns=1):
    return cell(text, table_number_rows_spanned=rows, table_number_columns_spanned=columns)


def covered(text=""):
    return f"<table:covered-table-cell><text:p>{text}</text:p></table:covered-table-cell>"


def dated(day):
    return cell(office_value_type="date", office_date_value=day, table_style_name="day")


SHEETS = {
    "Dates": [row("Image", "Date"), *(row("a.png", dated(f"{day}-01-01")) for day in (1850, 1900))],
    "Formulas": [
        row("Image", "Caption", "Title", "Notes"),
        row(formula('"a"&".png"'), formula("1-1"), formula('""'), formula("1/0")),
        row("b.png", formula("NA()"), "Weirs"),
        row("c.png", "A weir", formula("1/0")),
    ],
    "R&amp;D": [row("Image", "Caption"), row("a.png", formula("[$'R&D'.C9]"))],
    "Merged": [
        row(merged("Image", columns=3), covered(), covered()),
        row(merged("Image", 2), merged("Description", 2), merged("When", columns=2), covered()),
        row(covered(), covered(), "From", "To"),
        row("a.png", merged("A weir", 4), "1903", "1904"),
        row("b.png", covered("Old words")),
        row("", covered()),
        row("c.png", covered()),
        row("d.png"),
    ],
    "Links": [
        row("Image", "Caption", "page_url"),
        row(
            link("scans/old%20weir.png", "view"),
            link("http://127.0.0.1/x", "A weir"),
            link("http://127.0.0.1/wiki/Weir", "Weir"),
        ),
        row(formula('HYPERLINK("scans/old weir.png";"view")')),
        row(formula('HYPERLINK("file:///C:/Scans/old%20weir.png";"view")')),
        row(link("http://127.0.0.1/record/7", "old weir.png")),
        row(link("../up.png", "view")),
        row(link("http://127.0.0.1/a%20b.png", "view")),
    ],
    "Stray": [
        row("Image", "Caption", cell(table_number_columns_repeated=253), "x"),
        row("a.png", "A weir"),
        row(times=65_000),
        row(cell(table_number_columns_repeated=7), "y"),
    ],
}


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    return LibreOffice(tmp_path_factory.mktemp("office"))


@pytest.fixture(scope="session", params=["xlsx", "xls", "ods"])
def saved(request, office, tmp_path_factory):
    """Gives the path of a workbook by its stem, as LibreOffice saved it in each format."""
    folder = tmp_path_factory.mktemp("saved")
    (folder / "scans").mkdir()
    (folder / "scans/old weir.png").write_bytes(image_bytes())
    (folder / "book.fods").write_text(flat(**SHEETS))
    write_formatted(folder / "formatted.xlsm")
    write_uncalculated(folder / "zeros.xlsm")
    office.convert([folder / "book.fods", *folder.glob("*.xlsm")], request.param, folder)
    return lambda stem: folder / f"{stem}.{request.param}"


def write_formatted(path, cases=FORMATTED, **options):
    book = openpyxl.Workbook(**options)
    book.active.append(["Image", "Caption"])
    for number, (value, code, _) in enumerate(cases, 2):
        book.active.append(["a.png", value])
        book.active.cell(number, 2).number_format = code
    book.save(path)


def write_uncalculated(path, cells=("a.png", '=A2&" in 1903"')):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Image", "Caption", "Notes"])
        sheet.write_row(1, 0, cells)


def read(path, **options):
    return list(Sources(path, **options).rows())


def captions(path):
    return [figure.caption for figure in read(path)]


def annotate(source, name, result=None, **options):
    table = Sources(source, **options).table()
    annotated.check_fits(table, Path(name))
    with Path(name).open("wb") as file:
        results = [result or {"verdict": "fine"} for _ in table.records()]
        annotated.write_annotated(file, Path(name), table, results)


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


def test_every_output_shows_what_was_read(office):
    write_formatted("in.xlsx")
    office.convert(["in.xlsx"], "xls", ".")
    for name in ("a.ods", "b.xlsx", "c.csv"):
        annotate("in.xls", name)
    annotate("in.xlsx", "d.xlsx")
    *written, copied, before = office.shows("a.ods", "b.xlsx", "d.xlsx", "in.xlsx")
    written.append(list(csv.reader(Path("c.csv").read_text("utf-8-sig").splitlines())))
    for _, *rows in written:
        assert rows == [["a.png", text, "fine"] for _, _, text in FORMATTED]
    assert [own[:2] for own in copied] == before and copied[1][2] == "fine"
    for name in ("a.ods", "b.xlsx"):
        values = {
            own[1]: getattr(own[1], "value", None) for own in Workbook(Path(name)).rows("Sheet1")
        }
        assert (values["1.5"], values["TRUE"], values["0042"]) == (1.5, True, None)


@pytest.mark.parametrize("name", ["out.xlsx", "out.ods"])
def test_links_survive_in_a_workbook(saved, name):
    annotate(path := saved("book"), output := path.with_name(name), sheet="Links")
    sheet = "Links" if "Links" in Workbook(output).names else None
    before, after = (
        [(figure.image.location.replace("\\", "/"), figure.page_url) for figure in figures]
        for figures in (read(path, sheet="Links"), read(output, sheet=sheet))
    )
    assert after == before


def write_elaborate(name):
    with xlsxwriter.Workbook(name) as book:
        book.add_worksheet("Sums").write_formula("A1", "=1+1", value=2)
        sheet = book.add_worksheet("Photos")
        sheet.merge_range("A1:H1", "The Kalo collection")
        sheet.write_row("A2", ["Image", "Caption"])
        sheet.write_url("A3", "http://127.0.0.1/a.png", string="view")
        sheet.write_formula("B3", '="A "&"weir"', value="A weir")
        sheet.write_blank("D3", None, book.add_format({"num_format": ";;;"}))
        sheet.write_formula("C3", '=""', value="")
        sheet.write_comment("B3", "Check this")
        sheet.insert_image("K5", "a.png", {"image_data": io.BytesIO(image_bytes())})
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Sums!A1:A1"})
        sheet.insert_chart("K9", chart)
        sheet.set_column("C:XFD", None, None, {"hidden": True})
        if name.endswith("m"):
            book.add_vba_project(io.BytesIO(b"macros"), is_stream=True)


def parts(name):
    with zipfile.ZipFile(name) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def test_a_workbook_comes_out_whole_with_its_results(noted):
    write_elaborate("in.xlsx")
    result = {"verdict": "=1+1", "evidence": " a\x01_x0041_\nb ", "score": 0.5, "fits": True}
    annotate("in.xlsx", "out.xlsx", result)
    before, after = parts("in.xlsx"), parts("out.xlsx")
    assert [part for part in before if before[part] != after[part]] == ["xl/worksheets/sheet2.xml"]
    assert not any("copied" in note for note in noted)
    sheet = openpyxl.load_workbook("out.xlsx")["Photos"]
    assert (sheet["B3"].value, sheet["D2"].value) == ('="A "&"weir"', "verdict")
    assert (sheet["D3"].data_type, sheet["D3"].number_format) == ("s", "General")
    assert (sheet["F3"].value, sheet["G3"].value) == (0.5, True)
    hidden = [(own.min, own.max) for own in sheet.column_dimensions.values() if own.hidden]
    assert hidden == [(3, 3), (8, 16_384)]
    assert openpyxl.load_workbook("out.xlsx", read_only=True)["Photos"].max_column == 8
    *_, own = Workbook(Path("out.xlsx")).rows("Photos")
    assert own == ["view", "A weir", "", "=1+1", result["evidence"], "0.5", "TRUE"]
    assert read("out.xlsx") == read("in.xlsx")


def test_results_stay_clear_of_merged_cells():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Image", "Caption"])
        sheet.merge_range("A2:XFD2", "Box 1")
        sheet.write("A3", "a.png")
        sheet.merge_range("B3:D3", "A weir")
    annotate("in.xlsx", "out.xlsx")
    rows = Workbook(Path("out.xlsx")).rows("Sheet1")
    assert [own[4] for own in rows] == ["verdict", "fine", "fine"]


def test_an_empty_file_is_called_that():
    Path("a.xlsx").touch()
    with pytest.raises(WitcapError, match=r"a\.xlsx: the file is empty"):
        read("a.xlsx")


def test_what_an_output_cant_hold_is_noted(noted):
    write_elaborate("in.xlsm")
    annotate("in.xlsm", "out.xlsx")
    assert noted[-1] == "out.xlsx: the macros of in.xlsm aren't copied to it."
    everything = b"".join(name.encode() + data for name, data in parts("out.xlsx").items())
    assert b"vbaProject" not in everything and b"macroEnabled" not in everything
    assert openpyxl.load_workbook("out.xlsx").sheetnames == ["Sums", "Photos"]
    annotate("out.xlsx", "out.ods", sheet="Photos")
    assert noted[-1] == "out.ods: the other sheets of out.xlsx aren't copied to it."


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


@pytest.mark.parametrize(
    ("source", "name", "room", "cause"),
    [
        ("a.csv", "o.xlsx", 100_000, "the disk is full"),
        ("a.xlsx", "o.xlsx", 100_000, "the disk is full"),
        ("a.csv", "o.ods", 100_000, "the disk is full"),
        ("a.csv", "o.xlsx", 1000, "check the disk's free space"),  # not even for resuming
    ],
)
def test_a_full_disk_gives_one_error(source, name, room, cause):
    chance = random.Random(0)
    rows = [
        ["Caption", "Description", *(f"Scan {n}" for n in range(12))],
        ["A weir", "A weir", *(chance.randbytes(15_000).hex() for _ in range(12))],
    ]
    Path("a.csv").write_text("".join(",".join(cells) + "\n" for cells in rows))
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(rows):
            sheet.write_row(number, 0, cells)
    program = (
        "import resource; from witcap.commands.main import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); main()"
    )
    options = ["--offline", "--without", "image", "--without", "entailment", "--output", name]
    command = [sys.executable, "-B", "-c", program, "check", "--batch", source, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr and not Path(name).exists()
    assert (last := done.stderr.splitlines()[-1]).startswith("Error: ") and cause in last
