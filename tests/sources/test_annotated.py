"""A table comes out again with what it held, and with its results."""

import csv
import io
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from toy import image_bytes
from workbooks import FORMATTED, annotate, read, write_formatted

from witcap.store.sheets import Workbook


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


def test_what_an_output_cant_hold_is_noted(noted):
    write_elaborate("in.xlsm")
    annotate("in.xlsm", "out.xlsx")
    assert noted[-1] == "out.xlsx: the macros of in.xlsm aren't copied to it."
    everything = b"".join(name.encode() + data for name, data in parts("out.xlsx").items())
    assert b"vbaProject" not in everything and b"macroEnabled" not in everything
    assert openpyxl.load_workbook("out.xlsx").sheetnames == ["Sums", "Photos"]
    annotate("out.xlsx", "out.ods", sheet="Photos")
    assert noted[-1] == "out.ods: the other sheets of out.xlsx aren't copied to it."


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
