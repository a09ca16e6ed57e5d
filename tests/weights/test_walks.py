"""The docs' walks, run as they are written, with the shipped models."""

import csv
import re
import shlex
from pathlib import Path

import openpyxl
import pytest

pytestmark = [pytest.mark.shipped, pytest.mark.usefixtures("users_precision")]

ROOT = Path(__file__).parents[2]


def first_row(name):
    header, row = openpyxl.load_workbook(name).active.values
    return dict(zip(header, row, strict=True))


def test_sheets_and_notebooks(witcap):
    Path("data").symlink_to(ROOT / "data")
    assert witcap("index", "build", "data/examples/captions.txt").status == 0
    page, said = (ROOT / "docs/sheets-and-notebooks.md").read_text("utf-8"), ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        if language == "python":
            exec(code, {})
        for command in code.splitlines() if language == "sh" else []:
            result = witcap(*shlex.split(command)[1:])
            assert result.status == 0, result.err
            said += result.err + result.out
    assert Path("data/examples/catalogue.csv").read_text() in page
    assert said.splitlines()[0] in page and "ours.csv less theirs.json" in said
    assert "Eileen Collins" in first_row("suggested.xlsx")["suggestion_1"]
    assert first_row("checked.xlsx")["verdict"] == "conflict"
    with Path("scores.csv").open(encoding="utf-8-sig") as file:
        assert [row["system"] for row in csv.DictReader(file)] == 2 * ["ours.csv"] + 2 * [
            "theirs.json"
        ]
