import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import quickstatements
import toy
from hypothesis import example, given
from hypothesis import strategies as st

from witcap.figure import Catalogued, Figure
from witcap.review.chosen import ChosenCaption
from witcap.review.quickstatements import batch

ODD = 'Mühle & "weir" <1931>\n東京'


def sheet(*rows, header=("Image", "chosen_caption")):
    with Path("s.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return "s.csv"


@pytest.fixture
def exiftool():
    if not shutil.which("exiftool"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ExifTool isn't on the PATH")
    return lambda *arguments: subprocess.check_output(["exiftool", "-q", *arguments])


def tags(exiftool, name):
    (found,) = json.loads(exiftool("-json", "-XMP:all", name))
    return found


@pytest.fixture(autouse=True)
def pictures():
    for name in ("a.jpg", "b.jpg", "c.jpg", "c.tif"):
        Path(name).write_bytes(toy.image_bytes())
    yield
    assert Path("a.jpg").read_bytes() == toy.image_bytes()


@given(st.lists(st.lists(st.sampled_from([*'"\t\n\r\\|a \x85“', "||", "/*", "*/", 'M1\tLen\t"x"']), max_size=8).map("".join), min_size=1, max_size=4))  # fmt: skip
@example(['"||CREATE||"'])
def test_no_caption_adds_a_command(texts):
    figures = (Figure(catalogued=Catalogued("en", "", f"M{n + 7}")) for n in range(len(texts)))
    chosen = [ChosenCaption("", f, f"{t}a{t}", "en") for f, t in zip(figures, texts, strict=True)]
    found = quickstatements.commands("".join(batch(chosen, pytest.fail, lambda note: None)))
    assert [name for name, _, _ in found] == [f"M{n + 7}" for n in range(len(texts))]


def test_a_batch_has_each_files_id_and_language(witcap):
    name = sheet(
        ["a.jpg", "M7", "pt-BR", 'O "Moinho"\tem\n1931'],
        ["b.jpg", "https://commons.wikimedia.org/entity/M8", "", "'=A weir | a mill"],
        ["c.jpg", "M9", "en", ""],
        ["c.jpg", "", "en", "A mill"],
        ["c.jpg", "M9", "en", 251 * "a"],
        ["a.jpg", "M7", "pt-br", "Outro"],
        ["c.jpg", "M9", 'en\t"x"', "A mill"],
        header=["Image", "commons_id", "chosen_language", "Chosen caption"],
    )
    result = witcap("export", name, "--to", "quickstatements")
    assert result.out == 'M7\tLpt-br\t"O "Moinho" em 1931"\nM8\tLen\t"=A weir ¦ a mill"\n'
    assert result.status == 1 and "4 rows failed" in result.err and "written as" in result.err
    witcap("export", name, "--to", "quickstatements", "--output", "batch.txt")
    assert Path("batch.txt").read_text("utf-8") == result.out
    assert witcap("export", name, "--to", "quickstatements", "--output", name).status == 2


def test_exiftool_reads_each_caption_and_the_earlier_tags(witcap, exiftool):
    earlier = ["-Description=Holm Mill", "-Description-de=Mühle", "-Creator=Ann Berg", "-Rating=4", "-Subject=mills", "-Subject=weirs", "-XMP-photoshop:DateCreated=1931:04:17"]  # fmt: skip
    for name in ("a.jpg.xmp", "c.xmp"):
        exiftool(*earlier, name)
    before, shared = tags(exiftool, "a.jpg.xmp"), Path("c.xmp").read_bytes()
    name = sheet(["a.jpg", ODD], ["b.jpg", "A weir"], ["c.tif", "A mill"], ["c.jpg", ""])
    for _ in range(2):
        assert witcap("export", name, "--to", "xmp").status == 0
        assert tags(exiftool, "a.jpg.xmp") == before | {
            "Description": ODD,
            "Description-en": ODD,
            "EarlierDescription": "Holm Mill",
        }
    assert tags(exiftool, "b.xmp")["Description"] == "A weir"
    own = tags(exiftool, "c.tif.xmp")
    assert (own["Description"], own["Rating"], Path("c.xmp").read_bytes()) == ("A mill", 4, shared)


def test_text_sidecars_keep_their_lines(witcap):
    Path("a.txt").write_bytes(b"An older one")
    name = sheet(["a.jpg", "A\nweir"], ["b.jpg", "Mühle"], ["c.jpg", "A mill"])
    assert "above the caption: 1" in witcap("export", name, "--to", "txt").err
    witcap("export", name, "--to", "txt")
    assert {path.name: path.read_text("utf-8") for path in Path().glob("*.txt")} == {
        "a.txt": "An older one\nA weir\n",
        "b.txt": "Mühle\n",
        "c.jpg.txt": "A mill\n",
    }


@pytest.mark.parametrize("kind", ["xmp", "txt"])
def test_a_sidecar_that_cant_be_read_stays_and_the_rest_go_on(witcap, kind):
    Path(f"a.{kind}").write_bytes(b"<M\xfchle")
    result = witcap("export", sheet(["a.jpg", "A"], ["no.jpg", "B"], ["b.jpg", "C"]), "--to", kind)
    assert f"a.{kind}" in result.err and "no.jpg" in result.err and "2 rows failed" in result.err
    assert Path(f"a.{kind}").read_bytes() == b"<M\xfchle" and Path(f"b.{kind}").exists()


def test_a_folders_sheet_finds_its_images_from_anywhere(witcap, tiny):
    for folder in ("scans", "out"):
        Path(folder).mkdir()
    shutil.copy("a.jpg", "scans")
    witcap("caption", "--batch", "scans", "--output", "out/s.csv", *tiny.caption_options)
    text = Path("out/s.csv").read_text("utf-8")
    Path("out/s.csv").write_text(text.replace(",,en,", ",A weir,en,"), "utf-8")
    assert witcap("export", "out/s.csv", "--to", "txt").status == 0
    assert Path("scans/a.txt").read_text() == "A weir\n"


def test_a_caption_never_goes_to_another_folders_picture_of_that_name(witcap):
    Path("box1").mkdir()
    for name in ("box1/001.jpg", "-2.jpg"):
        shutil.copy("a.jpg", name)
    rows = [r"D:\box2\001.jpg", "A church"], [r"D:\box1\001.jpg", "A mill"], ["'-2.jpg", "A weir"]
    assert "1 row failed" in witcap("export", sheet(*rows), "--to", "txt").err
    assert [Path(n).read_text() for n in ("box1/001.txt", "-2.txt")] == ["A mill\n", "A weir\n"]


def test_wrong_calls(witcap):
    witcap("export", sheet(["a.jpg", ""]), "--to", "txt").assert_error("no row")
    witcap("export", "s.csv", "--to", "xmp", "--output", "a").assert_error("beside", status=2)
    name = sheet(["a.jpg", "A"], header=["Image", "Caption"])
    witcap("export", name, "--to", "txt").assert_error("chosen_caption")
