"""The docs' walks, run as they are written, with the shipped models."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
import quickstatements
import toy

pytestmark = [pytest.mark.shipped, pytest.mark.usefixtures("users_precision")]

ROOT = Path(__file__).parents[2]


def first_row(name):
    header, row = openpyxl.load_workbook(name).active.values
    return dict(zip(header, row, strict=True))


def walk(witcap, name, before=lambda command: None):
    """The page, and all that its commands said."""
    shutil.copytree(ROOT / "data/examples", "data/examples")
    assert witcap("index", "build", "data/examples/captions.txt").status == 0
    page, said = (ROOT / "docs" / name).read_text("utf-8"), ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        if language == "python":
            exec(code, {})
        for command in map(shlex.split, code.splitlines() if language == "sh" else []):
            before(command)
            result = witcap(*command[1:])
            assert result.status == 0, result.err
            said += result.err + result.out
    return page, said


def choose_the_first(command):
    if command[1] == "export":
        book = openpyxl.load_workbook(command[2])
        row = first_row(command[2])
        book.active.cell(2, [*row].index("chosen_caption") + 1, row["suggestion_1"])
        book.save(command[2])


def test_collections(witcap, real_wiki, monkeypatch):
    monkeypatch.setattr("witcap.wiki.read.structured.COMMONS", real_wiki.url)
    described = "{{en|1=Holm lighthouse at dusk. Title devised by cataloger.}}"
    name = real_wiki.commons_file(
        "DSC 0042.png", toy.image_bytes(), described, "Category:Lighthouses in Norway"
    )
    page, said = walk(witcap, "collections.md", choose_the_first)
    ((found, language, caption),) = quickstatements.commands(Path("batch.txt").read_text("utf-8"))
    assert (found, language) == (name, "en") and "Holm" in caption and "Title" not in caption
    assert Path("data/examples/catalogue.csv").read_text() in page
    assert next(line for line in said.splitlines() if ": read " in line) in page
    chosen = first_row("suggested.xlsx")["chosen_caption"]
    assert "Eileen Collins" in chosen and chosen.endswith(". Harlan Museum, box 12")
    assert chosen in Path("data/examples/astronaut.xmp").read_text("utf-8")
    assert first_row("checked.xlsx")["verdict"] == "conflict"


def test_the_notebook(witcap):
    assert "ours.csv less theirs.json" in walk(witcap, "notebook.md")[1]
    with Path("scores.csv").open(encoding="utf-8-sig") as file:
        systems = [row["system"] for row in csv.DictReader(file)]
    assert systems == ["ours.csv", "ours.csv", "theirs.json", "theirs.json"]
