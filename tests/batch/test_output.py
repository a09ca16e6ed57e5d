"""No command replaces an input, or a sheet in which someone has chosen captions."""

import json
import os
import shutil
from pathlib import Path

import openpyxl
import pytest
import toy

from witcap.batch.output import writing
from witcap.errors import WitcapError

ROWS = "file,caption,alt\nweir.png,A blue bridge,A bridge\nlock,A red tower,A tower\n"
CHOSEN = "file_name,caption,chosen_caption\nWeir.png,Old,Das Wehr bei Köln\n"
# Each is refused before any model loads.
COMMANDS = {
    "caption": "caption --batch {} --output",
    "alt": "alt --batch {} --output",
    "check": "check --batch {} --output",
    "match": "match {} pool.txt --output",
    "eval captions": "eval captions {} --output",
    "eval captions --html": "eval captions {} --html",
    "eval alt": "eval alt {} --output",
    "eval alt --html": "eval alt {} --html",
}
PAGES = {"page": "page Weir.wiki --output", "page --html": "page Weir.wiki --html"}
CHECK = ["--without", "image", "--without", "entailment", "--output"]


@pytest.fixture(autouse=True)
def archive(own_folders):
    Path("box").mkdir()
    Path("box/list.csv").write_text(ROWS)
    Path("box/weir.png").write_bytes(toy.image_bytes("blue"))
    Path("box/lock").write_bytes(toy.image_bytes("red"))
    Path("box/weir.txt").write_text("The weir")
    Path("pool.txt").write_text("A bridge\n")
    Path("Weir.wiki").write_text("[[File:Weir.png|thumb|Old]]")


@pytest.fixture
def refuses(witcap):
    def run(command, target, cause, status):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        witcap(*command.split(), target).assert_error(target, cause, status=status)
        assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before

    return run


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("box/list.csv", "box/../box/list.csv"),
        ("box/list.csv#test", "box/list.csv"),
        ("box/list.csv", "box/lock"),
        ("box/list.csv", "twin.csv"),
        ("box", "box/list.csv"),
        ("box", "box/weir.txt"),
        (".", "box/list.csv"),
    ],
)
def test_a_source_its_tables_sidecars_and_images_are_kept(refuses, command, source, target):
    os.link("box/list.csv", "twin.csv")
    refuses(command.format(source), target, "also an input", 2)


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("match box pool.txt --output", "pool.txt"),
        ("eval captions box --predictions pool.txt --output", "pool.txt"),
        ("eval captions box --vectors pool.txt --output", "pool.txt"),
        ("check --batch box/weir.png --output", "box/weir.txt"),
        ("check --batch box --embedder model --output", "model/config.json"),
        ("caption --batch box --index model --output", "model/config.json"),
        ("page Weir.wiki --html", "Weir.wiki"),
        ("page --list titles.csv --output", "titles.csv"),
    ],
)
def test_a_commands_other_inputs_are_kept(refuses, command, target):
    Path("model").mkdir()
    Path("model/config.json").write_text("{}")
    Path("titles.csv").write_text("title\nWeir.wiki\n")
    refuses(command, target, "also an input", 2)


@pytest.mark.parametrize("name", ["unknown headers.csv", "scores.csv", "records.json"])
def test_so_is_a_folders_table_that_only_looks_like_results_or_isnt_read(refuses, name):
    Path("box/unknown headers.csv").write_text("Nummer;Ort\n1;Ulm\n")
    Path("box/scores.csv").write_text("file,error,ranking\nweir.png,none,3\n")
    Path("box/records.json").write_text('[{"file": "weir.png", "caption": "A weir"}]')
    refuses("check --batch box --output", f"box/{name}", "also an input", 2)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.json", "out.jsonl"])
@pytest.mark.parametrize("has_images", [True, False])
def test_earlier_results_in_a_folder_are_replaced_and_never_read(witcap, name, has_images):
    for path in () if has_images else ("box/weir.png", "box/weir.txt"):
        Path(path).unlink()
    first, again = (witcap("check", "--batch", "box", *CHECK, f"box/{name}") for _ in range(2))
    assert (first.status, again.status) == (0, 0)
    assert again.err.splitlines()[-1] == first.err.splitlines()[-1]


@pytest.mark.parametrize("command", (COMMANDS | PAGES).values(), ids=COMMANDS | PAGES)
def test_a_sheet_that_holds_choices_is_kept(refuses, command):
    Path("review.csv").write_text(CHOSEN, "utf-8")
    refuses(command.format("box/list.csv"), "review.csv", "that you chose", 1)


@pytest.mark.parametrize(
    "saved",
    [
        CHOSEN.encode("cp1252"),
        CHOSEN.replace(",", "\t").encode("utf-16"),
        CHOSEN.replace(",", ";").replace("chosen_caption", "Chosen Caption").encode(),
        CHOSEN.replace("chosen_caption", "chosen_alt").replace("file_name", "scan").encode(),
        ("A note\n" * 15 + CHOSEN).encode(),
        (CHOSEN + 'Lock.png,"Old\n').encode(),
    ],
)
def test_however_it_was_saved(refuses, saved):
    Path("review.csv").write_bytes(saved)
    refuses("check --batch box --output", "review.csv", "that you chose", 1)


def test_and_on_whichever_of_a_workbooks_sheets(refuses):
    book = openpyxl.Workbook()
    book.active.append(["file", "caption"])
    mine = book.create_sheet("Mine")
    mine["C14"], mine["C30"] = "chosen_caption", "A weir"
    book.save("review.xlsx")
    refuses("page Weir.wiki --html", "review.xlsx", "that you chose", 1)


def test_a_choice_that_is_made_during_the_work_is_kept():
    with pytest.raises(WitcapError, match="that you chose"), writing(Path("out.csv"), []) as file:
        file.write(b"results")
        Path("out.csv").write_text(CHOSEN, "utf-8")
    assert Path("out.csv").read_text("utf-8") == CHOSEN


def test_choices_that_come_from_the_rows_are_written_again_until_one_is_changed(witcap, refuses):
    Path("review.csv").write_text(CHOSEN, "utf-8")
    command = ["check", "--batch", "review.csv", *CHECK]
    assert [witcap(*command, "out.csv").status for _ in range(2)] == [0, 0]
    Path("out.csv").write_text(Path("out.csv").read_text("utf-8").replace("Köln", "Ulm"), "utf-8")
    refuses(" ".join(command), "out.csv", "that you chose", 1)


def test_a_sheet_with_nothing_chosen_is_replaced(witcap):
    Path("review.csv").write_text("file_name,caption,chosen_caption\nWeir.png,Old, \n")
    assert witcap("check", "--batch", "box", *CHECK, "review.csv").status == 0
    assert "chosen_caption" not in Path("review.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "target", "cause"),
    [
        ("data import box --corpus", "box/list.csv", "isn't a witcap corpus"),
        ("data download box --corpus", "box/list.csv", "isn't a witcap corpus"),
        ("index build box --index", "box", "didn't write"),
        ("train embedder box --val box --output", "box", "didn't write"),
    ],
)
def test_a_corpus_an_index_or_a_model_goes_over_nobodys_files(witcap, command, target, cause):
    witcap(*command.split(), target).assert_error(target, cause)
    assert Path("box/list.csv").read_text() == ROWS


def test_training_doesnt_replace_the_model_that_it_starts_from(witcap, tiny):
    shutil.copytree(tiny.generator, "mine")
    command = ["train", "generator", tiny.train, "--val", tiny.val, "--limit", 9, "--start-from", "mine"]  # fmt: skip
    witcap(*command, "--image-encoder", tiny.siglip, "--output", "mine").assert_error("new folder")
    for name in ("model.safetensors", "config.json"):
        assert Path("mine", name).read_bytes() == (tiny.generator / name).read_bytes()
    assert json.loads(Path("mine/config.json").read_text())["kind"] == "generator"
