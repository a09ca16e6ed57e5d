"""Each kind of bad input, through every command that it applies to."""

import errno
import json
import shlex
import shutil
import sqlite3
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
import toy
from PIL import Image
from wiki_server import Reply

from witcap.store.files import sole_writer
from witcap.wiki.client import fetch

GOOD = toy.image_bytes("blue")


def huge_png():
    data = bytearray(GOOD)
    data[16:24] = struct.pack(">II", 30_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


BAD_IMAGES = {
    "is empty": b"",
    "truncated": toy.image_bytes("blue", "JPEG", (200, 200))[:-300],
    "HTML page": b"<!DOCTYPE html><title>Log in</title>",
    "SVG": b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>',
    "500 megapixels": huge_png(),
    "No such file": None,
}
BAD_REPLIES = {
    "403": Reply(status=403),
    "404": Reply(status=404),
    "429": Reply(status=429),
    "500": Reply(status=500),
    "loop": Reply(status=302, headers={"Location": "/a.png"}),
    "stalled": Reply(fault="stall"),
    "200 MB": Reply(headers={"Content-Length": 10**9}),
}
SINGLE = ["caption {} CAPTION", "rank {} list.txt RANK", "index query {} INDEX"]
TRAIN = [
    "train embedder {} TRAIN --backbone SIGLIP",
    "train generator {} TRAIN --image-encoder SIGLIP --text-encoder BERT",
    "train reranker {} TRAIN --all-articles --preset match --embedder EMBEDDER --text-encoder BERT",
]
ALIGNED = [
    "caption --batch {} --output out.jsonl CAPTION",
    "match {} list.txt --output out.jsonl RANK",
]
OVER_IMAGES = [
    *ALIGNED,
    *TRAIN,
    "eval ranking {} RANK",
    "eval captions {} --vectors vectors.txt CAPTION",
    "index build {} --images --embedder EMBEDDER",
]
OVER_ROWS = [*OVER_IMAGES, "data import {}", "data download {}"]
WITH_INDEX = [
    "caption a.png MODELS",
    "caption --batch rows.tsv --output out.jsonl MODELS",
    "index query a.png",
    "index add list.txt",
    "search house",
    "eval captions rows.tsv --vectors vectors.txt MODELS",
    "page page.html --matcher MATCHER MODELS",
    "serve --port 0 --matcher MATCHER MODELS",
]


@pytest.fixture
def run(witcap, tiny, tmp_path):
    Path("a.png").write_bytes(GOOD)
    Path("list.txt").write_text("A red house\nA blue tower\n")
    Path("page.html").write_text('<section data-mw-section-id="0"><p>Text</p></section>')
    toy.write_figures(tmp_path / "rows.tsv", 4, seed=7)
    toy.save_word_vectors(tmp_path / "vectors.txt")
    words = {
        "CAPTION": tiny.caption_options,
        "MODELS": tiny.caption_options[:4],
        "RANK": tiny.rank_options,
        "INDEX": ["--index", tiny.index],
        "TRAIN": ["--val", tiny.val, "--output", "out", "--epochs", 1],
        **{
            name: [tiny.folder / name.lower()] for name in ("SIGLIP", "BERT", "EMBEDDER", "MATCHER")
        },
    }

    def run(template, *values):
        parts = shlex.split(template.format(*map(shlex.quote, map(str, values))))
        return witcap(*(word for part in parts for word in words.get(part, [part])))

    return run


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(
        "witcap.store.checkpoint.Checkpoint.load_into", lambda *_: pytest.fail("a model was loaded")
    )


@pytest.mark.parametrize("command", [*SINGLE, "search house {} --embedder EMBEDDER --json"])
def test_odd_image_files_give_what_the_plain_picture_gives(run, command):
    plain = Image.new("RGB", (40, 30), "white")
    plain.paste("blue", (0, 0, 20, 30))
    plain.save("a.png")
    expected = run(command, "a.png").out
    odd = Image.new("RGBA", plain.size)
    odd.paste("blue", (0, 0, 20, 30))
    exif = Image.Exif()
    exif[0x0112] = 6
    odd.rotate(90, expand=True).save("a.png", "WEBP", lossless=True, exif=exif)
    assert run(command, "a.png").out == expected != ""


@pytest.mark.parametrize("command", SINGLE)
@pytest.mark.parametrize("cause", BAD_IMAGES)
def test_a_bad_image_is_refused_before_models_load(run, no_models, command, cause):
    if BAD_IMAGES[cause] is not None:
        Path("bad.jpg").write_bytes(BAD_IMAGES[cause])
    run(command, "bad.jpg").assert_error("bad.jpg", cause)


@pytest.mark.parametrize("command", [*SINGLE, "page {} CAPTION"])
@pytest.mark.parametrize("cause", BAD_REPLIES)
def test_a_failed_fetch_is_one_line(run, no_models, wiki, monkeypatch, command, cause):
    if cause == "stalled":
        monkeypatch.setattr(fetch, "STALL_SECONDS", 0.1)
    run(command, url := wiki.route("/a.png", BAD_REPLIES[cause])).assert_error(url, cause)


@pytest.mark.parametrize("command", OVER_IMAGES)
def test_bad_rows_are_counted_and_the_rest_goes_on(run, wiki, tmp_path, command):
    bad = [wiki.route("/gone.png", Reply(status=404))]
    for number, data in enumerate(BAD_IMAGES.values()):
        bad.append(f"bad{number}.jpg")
        if data is not None:
            Path(bad[-1]).write_bytes(data)
    rows = [{"image_url": name, "caption_reference_description": name} for name in bad]
    header, *good = Path("rows.tsv").read_text().splitlines(keepends=True)
    text = toy.write_wit(tmp_path / "mixed.tsv", rows).read_text().removeprefix(header)
    Path("mixed.tsv").write_text("".join([header, good[0], text, "en\tshort row\n", *good[1:]]))
    result = run(command, "mixed.tsv")
    assert result.status == 1 and result.err.endswith("8 rows failed.\n"), result.err
    assert all(cause in result.err for cause in [*BAD_IMAGES, "404", "line 10"])
    if command in ALIGNED:
        lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
        assert ["error" in line for line in lines] == [False] + [True] * 8 + [False] * 3
        assert [line["image"] for line in lines[1:8]] == bad
    else:
        assert result.out or any(Path().glob("*/*.json"))


def test_search_goes_on_past_a_bad_image(run):
    Path("bad.png").write_bytes(b"")
    result = run("search house a.png bad.png --embedder EMBEDDER")
    assert result.status == 1 and result.out.endswith("a.png\n") and "bad.png" in result.err


@pytest.mark.parametrize("command", SINGLE[:2])
def test_a_context_over_a_megabyte_is_refused(run, no_models, command):
    Path("context.txt").write_text("é" * 500_001, encoding="utf-8")
    run(f"{command} --context-file context.txt", "a.png").assert_error("context.txt", "1 MB")


@pytest.mark.parametrize("command", ALIGNED)
def test_a_row_with_such_a_context_fails_alone(run, tmp_path, command):
    rows = [
        {"image_url": "a.png", "context_section_description": "a" * size} for size in (1_000_001, 9)
    ]
    assert run(command, toy.write_wit(tmp_path / "rows.tsv", rows)).status == 1
    assert ["1 MB" in line for line in Path("out.jsonl").read_text().splitlines()] == [True, False]


AWKWARD = {
    "long": "A blue tower " + "with a view of the town " * 400 + "end",
    "markup": "[bold red]'); DROP TABLE captions; --[/] {{x}} <b>%s</b> =1+1",
}


@pytest.mark.parametrize("text", AWKWARD.values(), ids=AWKWARD)
def test_long_text_and_markup_are_printed_whole(run, text):
    Path("list.txt").write_text(text)
    run("data import list.txt")
    run("index build data/corpus.db --embedder EMBEDDER")
    run("match rows.tsv list.txt --output out.jsonl RANK")
    assert json.loads(Path("out.jsonl").read_text().splitlines()[0])["ranking"][0]["text"] == text
    for command in (
        "rank a.png list.txt RANK --context {}",
        "caption a.png MODELS --context {0} --title {0}",
        "index query a.png",
    ):
        assert text in run(command, text).out
    assert run("search {} a.png --embedder EMBEDDER --json", text).json["text"] == text


def test_escape_sequences_dont_reach_the_terminal(run):
    Path("list.txt").write_text("\x1b]0;title\x07\x1b[2JA tower")
    run("index build list.txt --embedder EMBEDDER")
    for command in ("rank a.png list.txt RANK", "index query a.png", "caption a.png MODELS"):
        printed = run(command).out
        assert "\\x1b[2JA tower" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    "command", ["rank a.png {} RANK", "caption a.png --context-file {} CAPTION"]
)
def test_a_text_file_as_people_save_it_gives_the_same_result(run, command):
    Path("saved.txt").write_bytes(b"\xef\xbb\xbf\r\n A red house \r\n\r\n\tA blue tower")
    assert run(command, "saved.txt").out == run(command, "list.txt").out != ""


@pytest.mark.parametrize("command", ALIGNED)
def test_a_table_as_people_save_it_gives_the_same_result(run, command):
    header, rows = Path("rows.tsv").read_text().split("\n", 1)
    Path("saved.csv").write_text(
        f"{header.upper()}\n\n{rows}".replace("\t", ";"), "utf-8-sig", newline="\r\n"
    )
    outputs = [
        run(command, name).status or Path("out.jsonl").read_text()
        for name in ("rows.tsv", "saved.csv")
    ]
    assert outputs[0] == outputs[1] != 1


READING_TEXT = [
    *OVER_ROWS,
    "rank a.png {} RANK",
    "match rows.tsv {} --output out.jsonl RANK",
    "caption a.png --context-file {} CAPTION",
    "page {} CAPTION",
]


@pytest.mark.parametrize("command", READING_TEXT)
def test_a_missing_file_or_another_encoding_is_named(run, no_models, command):
    run(command, "café.tsv").assert_error("café.tsv", "No such file")
    for encoding in ("cp1252", "utf-16"):
        Path("café.tsv").write_text("caption_reference_description\nCafé\n", encoding)
        run(command, "café.tsv").assert_error("café.tsv", "save it as UTF-8")


@pytest.mark.parametrize(
    "command", ["rank a.png {} RANK", "match rows.tsv {} --output out.jsonl RANK"]
)
def test_an_empty_candidate_file_is_refused(run, no_models, command):
    Path("blank.txt").write_text("\n \n")
    run(command, "blank.txt").assert_error("blank.txt", "no captions")


def test_fewer_captions_than_asked_for_give_no_repeats(run):
    Path("list.txt").write_text("A house\nA house\n")
    run("index build list.txt --embedder EMBEDDER")
    assert len(run("caption a.png MODELS --json").json["neighbours"]) == 1
    assert run("match rows.tsv list.txt --output out.jsonl --top 500 RANK").status == 0
    assert [
        len(json.loads(line)["ranking"]) for line in Path("out.jsonl").read_text().splitlines()
    ] == [1] * 4


def newer(index):
    manifest = index / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 2', '"format_version": 3'))


def cut(index):
    (path,) = index.glob("*/captions.faiss")
    path.write_bytes(path.read_bytes()[:-100])


def out_of_step(index):
    with sqlite3.connect(*index.glob("*/index.db")) as db:
        db.execute("delete from captions where id = 3")


def unreadable(index):
    (index / "manifest.json").write_text("{")


@pytest.mark.parametrize("command", [*WITH_INDEX, "index info"])
@pytest.mark.parametrize("damage", [newer, cut, out_of_step, unreadable])
def test_a_bad_index_is_refused_with_the_command_that_mends_it(
    run, tiny, no_models, command, damage
):
    damage(shutil.copytree(tiny.index, Path("index")))
    run(command).assert_error("witcap index build SOURCE --index")
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("command", WITH_INDEX)
def test_an_index_that_contradicts_the_embedder_is_refused(run, tiny, command):
    shutil.copytree(tiny.index, "index")
    run(f"{command} --embedder heads").assert_error(
        "witcap index build SOURCE --index NEW_FOLDER --embedder heads"
    )


@pytest.mark.parametrize("damage", ["newer", "damaged", "kind"])
def test_a_bad_checkpoint_is_refused(run, tiny, damage):
    folder = shutil.copytree(tiny.embedder if damage == "kind" else tiny.generator, Path("model"))
    config = folder / "config.json"
    if damage == "newer":
        config.write_text(config.read_text().replace('"format_version": 3', '"format_version": 4'))
    (folder / "model.safetensors").write_bytes(b"cut")
    run("caption a.png --generator model").assert_error("model", damage)
    run("caption a.png --generator gpt").assert_error("gpt", "lstm")


WRITERS = {
    "index build {} --embedder EMBEDDER --index out": "out/.lock",
    **dict.fromkeys(TRAIN, "out/.lock"),
    **dict.fromkeys(ALIGNED, ".out.jsonl.lock"),
    "data import {} --corpus c.db": ".c.db.lock",
    "data download {} --corpus c.db": ".c.db.lock",
}


@pytest.mark.parametrize("command", WRITERS)
def test_a_second_writer_is_refused(run, command):
    lock = Path(WRITERS[command])
    with sole_writer(lock, lock):
        run(command, "rows.tsv").assert_error("another witcap is writing")


@pytest.mark.parametrize("command", list(WRITERS)[:4])
@pytest.mark.parametrize("name", ["thesis.docx", "manifest.json", "config.json"])
def test_someone_elses_folder_is_refused_and_kept(run, command, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    run(command, "rows.tsv").assert_error("out", "new or empty folder")
    assert Path("out", name).read_text() == "mine"


def test_someone_elses_file_is_not_taken_for_a_corpus_or_overwritten(run):
    with sqlite3.connect("mine.db") as db:
        db.execute("create table notes (text)")
    before = {name: Path(name).read_bytes() for name in ("mine.db", "list.txt", "rows.tsv")}
    for name in ("mine.db", "list.txt"):
        run("data import rows.tsv --corpus {}", name).assert_error("isn't a witcap corpus")
    for command in ALIGNED:
        run(command.replace("out.jsonl", "rows.tsv"), "rows.tsv").assert_error(
            "also an input", status=2
        )
    assert before == {name: Path(name).read_bytes() for name in before}


@pytest.mark.parametrize("command", [*ALIGNED, *TRAIN, "data download {}"])
def test_a_full_disk_loses_nothing_and_the_same_command_goes_on(run, wiki, tmp_path, command):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    if "download" in command:
        toy.write_wit(tmp_path / "rows.tsv", [{"image_url": wiki.upload("A.png", GOOD)}])
    Path("out.jsonl").write_text("old")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("witcap.store.files.flush_to_disk", full)
        run(command, "rows.tsv").assert_error("disk is full")
    assert Path("out.jsonl").read_text() == "old" and not list(Path().rglob("*.part"))
    assert run(command, "rows.tsv").status == 0


@pytest.mark.parametrize(
    "command",
    [
        "caption",
        "caption a.png --json --wikitext",
        "caption a.png --context a --context-file list.txt",
        "caption --batch rows.tsv",
        "caption a.png --batch rows.tsv --output out.jsonl",
        "caption a.png -n 0",
        "caption a.png --without colour",
        "caption a.png --without image --without context",
        "rank a.png",
        "search ' '",
        "index build --memory lots",
        "describe a.png",
    ],
)
def test_a_wrong_call_exits_with_2(run, no_models, command):
    run(command).assert_error(status=2)


def test_only_debug_shows_a_traceback():
    command = [sys.executable, "-m", "witcap", "caption", "missing.jpg"]
    plain, debug = (
        subprocess.run(command + more, capture_output=True, text=True) for more in ([], ["--debug"])
    )
    assert (plain.returncode, plain.stderr.count("\n")) == (1, 1)
    assert "Traceback" in debug.stderr
