"""A sheet in, and the same sheet out with its results."""

import csv
import datetime
import json
from pathlib import Path

import openpyxl
import pytest
import toy

from witcap.store.sheets import Workbook

ROWS = [
    ["The Kalo collection"],
    ["Box", "Filename", "Title", "Date", "Caption", "Notes"],
    [12, "tower.png", "Kalo", datetime.date(1903, 5, 2), "A tower in 1950", "=cracked"],
    [],
    [13, "lost.png", "Bodo", None, "A house", "two\nlines"],
]


@pytest.fixture(autouse=True)
def catalogue(own_folders):
    Path("tower.png").write_bytes(toy.image_bytes("blue"))
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["F3"].data_type = "s"
    book.save("in.xlsx")


def cells(name):
    if name.endswith("sv"):
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter="," if name.endswith("csv") else "\t"))
    (sheet,) = Workbook(Path(name)).sheets.values()
    width = max(map(max, sheet.cells.values())) + 1
    return [sheet.row(number, width) for number in range(max(sheet.cells) + 1)]


@pytest.mark.parametrize("name", ["out.xlsx", "out.ods", "out.csv", "out.tsv"])
def test_captions_come_back_beside_the_sheets_own_cells(witcap, tiny, name):
    result = witcap(
        "caption", "--batch", "in.xlsx", "--output", name, "-n", 2, *tiny.caption_options
    )
    assert result.status == 0 and result.err.count("Not used: “Box”, “Notes”.") == 1
    title, header, good, blank, lost = cells(name)
    assert title[0] == "The Kalo collection" and not any(blank) and header[:6] == ROWS[1]
    formula = "'=cracked" if name.endswith("sv") else "=cracked"
    assert good[:6] == ["12", "tower.png", "Kalo", "1903-05-02", "A tower in 1950", formula]
    assert lost[:6] == ["13", "lost.png", "Bodo", "", "A house", "two\nlines"]
    good, lost = (dict(zip(header, row, strict=True)) for row in (good, lost))
    assert "tower" in good["suggestion_1"] and good["verdict_2"] in ("supported", "unverified")
    assert good["evidence_1"] and "witcap_notes" in good and not good["error"]
    assert "lost.png" in lost["witcap_notes"] and lost["suggestion_1"]


def test_checks_come_back_with_their_evidence_and_no_formula(witcap, tiny):
    witcap("check", "--batch", "in.xlsx", "--output", "out.xlsx", "--embedder", tiny.embedder)
    _, header, row, *_ = openpyxl.load_workbook("out.xlsx").active.rows
    own = {name.value: cell for name, cell in zip(header, row, strict=True)}
    assert own["verdict"].value == "conflict" and "1903" in own["evidence"].value
    assert (own["Box"].value, own["Notes"].data_type, own["Date"].is_date) == (12, "s", True)


def test_the_outputs_name_chooses_its_format(witcap, tiny):
    def check(name):
        options = ["--embedder", tiny.embedder, "--column", "caption=Title"]
        return witcap("check", "--batch", "in.xlsx", "--output", name, *options)

    check("out.json"), check("out")
    lines = [json.loads(line) for line in Path("out").read_text().splitlines()]
    assert json.loads(Path("out.json").read_text()) == lines and lines[0]["text"] == "Kalo"
    check("out.xls").assert_error("doesn't write .xls", status=2)
    check("in.xlsx").assert_error("also an input", status=2)


def test_a_folder_gives_a_table_too(witcap, tiny):
    witcap("caption", "--batch", ".", "--output", "out.csv", *tiny.caption_options)
    header, *rows = cells("out.csv")
    assert header[:4] == ["image", "page_title", "caption", "chosen_caption"]
    assert [row[0] for row in rows] == ["tower.png", "lost.png"]


def test_a_cell_that_excel_cant_hold_is_refused_before_the_work(witcap):
    Path("long.csv").write_text(f"image,context\ntower.png,{'word ' * 8000}\n")
    result = witcap("caption", "--batch", "long.csv", "--output", "o.xlsx", "--generator", "none")
    result.assert_error("row 2", "32,767")


def test_match_writes_no_formula_for_rows_that_arent_kaggles(witcap, tiny):
    Path("pool.txt").write_text("=A blue tower\n")
    witcap("match", "in.xlsx", "pool.txt", "--output", "k.csv", *tiny.rank_options)
    assert cells("k.csv")[1] == ["0", "'=A blue tower"]
    witcap("match", "in.xlsx", "pool.txt", "--output", "m.tsv", *tiny.rank_options)
    assert [row[6] for row in cells("m.tsv")[1:3]] == ["match_1", "'=A blue tower"]
