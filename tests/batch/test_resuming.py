"""Each command that writes goes on after a kill. `page`, `index build` and `data download` have
such tests beside their others."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy

from witcap import Sources

KILLING = """
import os, pkgutil, signal, sys
from witcap.commands.main import main
(owner, _, name), count = sys.argv.pop(1).rpartition("."), int(sys.argv.pop(1))
owner, calls = pkgutil.resolve_name(owner), []
real = getattr(owner, name)
def fatal(*arguments):
    calls.append(None)
    return os.kill(os.getpid(), signal.SIGKILL) if len(calls) == count else real(*arguments)
setattr(owner, name, fatal)
main()
"""


def killed(function, call, *command):
    arguments = [sys.executable, "-c", KILLING, f"witcap.{function}", *map(str, (call, *command))]
    process = subprocess.run(arguments, capture_output=True, text=True)
    assert process.returncode == -9, process.stderr


@pytest.fixture
def rows(tiny):
    with tiny.val.open(newline="") as file:
        found = list(csv.DictReader(file, delimiter="\t"))[:5]
    for row in found:
        row["image_url"] = shutil.copy(tiny.folder / row["image_url"], ".")
        row["caption_alt_text_description"] = row["caption_reference_description"]
    return toy.write_wit(Path("rows.tsv"), found)


@pytest.mark.parametrize("name", ["caption", "alt", "check", "match", "eval captions", "eval alt"])
def test_a_killed_batch_works_out_only_the_rest(witcap, tiny, rows, chat, name):
    alt = ["--generator", "api:big", "--embedder", tiny.embedder, "--index", tiny.index]
    alt += (rules := ["--without", "entailment"])  # a subprocess would load the real checker
    vectors = ["--vectors", toy.save_word_vectors(Path("vectors.txt"))]
    command = {
        "caption": ["caption", "--batch", rows, *tiny.caption_options, *rules],
        "alt": ["alt", "--batch", rows, *alt],
        "check": ["check", "--batch", rows, "--without", "image", "--without", "entailment"],
        "match": ["match", rows, tiny.val, "--one-to-one", *tiny.rank_options],
        "eval captions": ["eval", "captions", rows, *vectors, *tiny.caption_options, *rules],
        "eval alt": ["eval", "alt", rows, *alt],
    }[name]
    killed("batch.journal.Journal.put", 4, *command, "--output", "out.tsv")
    assert not Path("out.tsv").exists()
    resumed = witcap(*command, "--output", "out.tsv")
    assert resumed.status == 0 and "took 3 from an earlier run" in resumed.err
    assert len(chat.requests) == (6 if "alt" in name else 0)
    assert "earlier run" not in witcap(*command, "--output", "unbroken.tsv").err
    assert Path("out.tsv").read_text("utf-8") == Path("unbroken.tsv").read_text("utf-8")
    assert not list(Path().glob(".*"))


def test_a_row_whose_picture_or_cells_have_changed_is_done_again(witcap, rows):
    text = rows.read_text()
    rows.write_text(text + text.splitlines()[1].split("\t")[0] + "\tcut short\n")
    command = ["check", "--batch", rows, "--without", "image", "--without", "entailment"]
    assert witcap(*command, "--output", "out").status == 1
    first, second, *_ = Sources([rows]).figures()
    Path(first.image.location).write_bytes(toy.image_bytes("white"))
    rows.write_text(text.replace(second.caption, "A weir"))
    assert "took 3 from" in witcap(*command, "--output", "out").err


def test_a_damaged_journal_is_named(witcap, rows):
    Path(".out.resume").write_text("Not a database")
    witcap("check", "--batch", rows, "--output", "out").assert_error(".out.resume", "delete it")


def test_a_killed_import_adds_only_the_rest(witcap):
    Path("many.txt").write_text("".join(f"Tower {number}\n" for number in range(1200)))
    killed("corpus.figures._record", 700, "data", "import", "many.txt")
    assert "Added 700 of 1200" in witcap("data", "import", "many.txt").err


def test_killed_training_goes_on_from_its_last_epoch(witcap, stand_ins):
    command = ["train", "embedder", stand_ins.val, "--val", stand_ins.train, "--epochs", 3,
               "--backbone", stand_ins.siglip, "--output", "heads"]  # fmt: skip
    killed("train.resume.save", 3, *command)
    result = witcap(*command)
    assert result.status == 0 and "Resuming after 1 epochs" in result.err
