import io
import json
import os
import tarfile
from pathlib import Path

import pytest
import toy
from toy import image_bytes

from witcap import BadRow, Sources

PIXELS = image_bytes()


def folder(files):
    for name, data in files.items():
        (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(PIXELS if data is None else data.encode())
    return "set"


def archive(files):
    with tarfile.open("set.tar.gz", "w:gz") as tar:
        for name, text in files.items():
            info, data = tarfile.TarInfo(name), PIXELS if text is None else text.encode()
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return "set.tar.gz"


def read(name):
    rows = Sources(name).rows()
    return [r if isinstance(r, BadRow) else (r.context.file_name, r.caption) for r in rows]


LAYOUTS = {
    "text after every image": (
        {"a.png": None, "b.png": None, "b.txt": "Bee", "a.txt": "Ant"},
        [("a.png", "Ant"), ("b.png", "Bee")],
    ),
    "capitals": ({"Owl.PNG": None, "OWL.Txt": "An owl"}, [("Owl.PNG", "An owl")]),
    "several extensions": (
        {"v1.0/7.left.png": None, "v1.0/7.long.en.txt": "Ant", "8.png": None, "8.png.txt": "Bee"},
        [("7.left.png", "Ant"), ("8.png", "Bee")],
    ),
    "dots within names": (
        {"St.Ann.png": None, "St.Bo.txt": "Bo", "p.1.png": None, "p.2.png": None, "p.2.txt": "Two"},
        [("St.Ann.png", ""), ("p.1.png", ""), ("p.2.png", "Two")],
    ),
    "lists in JSON": (
        {"a.png": None, "a.json": '{"captions": ["One", "Two"]}', "a.txt": "Two\nThree"},
        [("a.png", "One"), ("a.png", "Three"), ("a.png", "Two")],
    ),
    "a file server's thumbnails": (
        {"a.png": None, "._a.png": "x", "@eaDir/a.png/T.jpg": None, "__MACOSX/b.png": None},
        [("a.png", "")],
    ),
    "a photo service's export": (
        {"a.png": None, "a.png.json": '{"url": "https://example.org/Zx9", "caption": []}'},
        [("a.png", "")],
    ),
    "a phone's picture": ({"a.HEIC": None}, [("a.HEIC", "")]),
}


@pytest.mark.parametrize("pack", [folder, archive])
@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_pairs_images_with_their_captions(pack, files, expected):
    assert sorted(read(pack(files))) == expected


@pytest.mark.parametrize("pack", [folder, archive])
def test_counts_what_it_leaves_out(pack, noted):
    files = {
        "a.png": None,
        "a.de.txt": "Eule",
        "a.en.txt": "Owl",
        "b.CR2": "",
        "c.txt": "",
        ".x": "",
    }
    assert read(pack(files)) == [("a.png", "Owl")]
    for kind in (
        "hidden or system files (1)",
        ".cr2 files (1)",
        ".txt files (1)",
        "rows in de (1)",
    ):
        assert kind in " ".join(noted)


def test_one_image_finds_its_own_sidecar():
    folder({"owl.png": None, "OWL.TXT": "An owl", "otter.txt": "An otter"})
    assert read("set/owl.png") == [("owl.png", "An owl")]


def test_follows_links_and_enters_each_folder_once():
    folder({"a.png": None, "sub/b.png": None, "../elsewhere/c.png": None})
    for link, target in {"again": "sub", "far": "../elsewhere", "sub/up": ".."}.items():
        Path("set", link).symlink_to(target)
    names = [figure.image.name for figure in Sources("set").rows()]
    assert names == ["set/a.png", "set/far/c.png", "set/sub/b.png"]


def test_a_name_that_isnt_text_is_reported_and_the_rest_stored(witcap):
    folder({"a.png": None, os.fsdecode(b"m\xfchle.png"): None})
    result = witcap("data", "import", "set", "--corpus", "c.db")
    assert result.status == 1 and "hle.png: the name isn't UTF-8" in result.err
    assert read("c.db") == [("a.png", "")]


def test_earlier_results_and_logs_in_a_folder_arent_its_tables(noted):
    results = {
        "o.csv": "image,error\nset/a.png,\n",
        "o.jsonl": '{"image": "a", "verdict": "", "claims": []}',
    }
    assert read(folder({"a.png": None, "log.jsonl": "[1]"} | results)) == [("a.png", "")]
    assert noted == ["set: left out .jsonl files (2), .csv files (1)."]


def test_a_folders_tables_give_their_rows_once_and_the_other_images_follow():
    table = "File,Caption\na.png,Ant\nb.png,\n"
    files = {"list.csv": table, "list (copy).csv": table, "costs.csv": "Date,Sum\n1,2\n"}
    folder(files | {"a.png": None, "a.txt": "Ant", "b.png": None, "b.txt": "Bee", "c.png": None})
    assert read("set") == [("a.png", "Ant"), ("b.png", ""), ("b.png", "Bee"), ("c.png", "")]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("source", ["box", "box/records.json"])
def test_a_json_array_reads_like_json_lines(source, indent):
    Path("box").mkdir()
    Path("box/weir.png").write_bytes(toy.image_bytes())
    records = [{"File": "weir.png", "Caption": "A weir", "Date": 1931}, 7]
    Path("box/records.json").write_text(json.dumps(records, indent=indent))
    figure, bad = Sources([source]).rows()
    assert (figure.caption, figure.context.file_date) == ("A weir", "1931")
    assert Path(figure.image.location).is_file() and "entry 2" in bad.error
