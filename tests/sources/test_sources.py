import base64
import bz2
import csv
import gzip
import io
import json
import tarfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import WIT_COLUMNS, image_bytes, write_wit

from witcap.errors import WitcapError
from witcap.figure import BadRow, Context
from witcap.sources.caption_list import read_candidates
from witcap.sources.read import Sources

URL = "https://upload.wikimedia.org/wikipedia/commons/a/ab/Anton%C3%ADn_Dvo%C5%99%C3%A1k.jpg"
ROW = {
    "language": "en",
    "page_url": "https://en.wikipedia.org/wiki/Prague",
    "image_url": URL,
    "page_title": "Prague",
    "section_title": "Music",
    "caption_reference_description": 'Dvořák, "the master"; 1882',
    "context_page_description": "A city.",
    "context_section_description": "First line,\nsecond\tline.",
}
PIXELS = image_bytes()


def read(path, **options):
    return list(Sources([path], **options).rows())


def captions(path, **options):
    return [figure.caption for figure in read(path, **options)]


def test_reads_a_wit_row(tmp_path):
    (figure,) = read(write_wit(tmp_path / "rows.tsv", [ROW]))
    assert figure.caption == ROW["caption_reference_description"]
    assert figure.context == Context(
        "Prague", "Music", "A city.", "First line,\nsecond\tline.", "Antonín_Dvořák.jpg"
    )
    assert (figure.image.location, figure.page_url) == (URL, ROW["page_url"])


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, delimiter, ending):
    columns = ["notes", *reversed(WIT_COLUMNS), "caption_title_and_reference_description"]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    header = [f" {name.upper()}" for name in columns]
    writer.writerows(
        [["My figures"], [], header, [""] * 19, [f"{ROW.get(c, '')} " for c in columns]]
    )
    (tmp_path / "saved.csv").write_text(
        text.getvalue().removesuffix(ending), "utf-8-sig", newline=""
    )
    assert read(tmp_path / "saved.csv") == read(write_wit(tmp_path / "clean.tsv", [ROW]))


def test_reads_gzip_and_explains_a_cut_archive(tmp_path):
    plain = write_wit(tmp_path / "rows.tsv", [ROW] * 50)
    packed = tmp_path / "rows.tsv.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert read(packed) == read(plain)
    packed.write_bytes(packed.read_bytes()[:-30])
    with pytest.raises(WitcapError, match="cut off"):
        read(packed)


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0\r")), min_size=1, max_size=4
    )
)
def test_any_section_text_survives_wits_quoting(tmp_path, texts):
    path = write_wit(
        tmp_path / "rows.tsv", [ROW | {"context_section_description": t} for t in texts]
    )
    assert [figure.context.section_text for figure in read(path)] == [
        text.strip() for text in texts
    ]


@given(
    st.sampled_from([".tsv", ".txt", ".json", ".jsonl", ".xml", ".parquet", ".tar", ".gz"]),
    st.binary(max_size=60),
    st.sampled_from(
        [b"", b"image_url\tpage_title\n", b'{"images": [', b"<mediawiki>", b"a.jpg#0 x\n"]
    ),
)
def test_junk_gives_rows_or_a_clear_error(tmp_path, suffix, junk, start):
    path = tmp_path / f"junk{suffix}"
    path.write_bytes(start + junk)
    try:
        rows = read(path)
    except WitcapError as error:
        assert path.name in str(error)
    else:
        assert len(rows) <= len(junk) + 1


def test_takes_english_unless_told_otherwise(tmp_path):
    path = write_wit(
        tmp_path / "rows.tsv", [ROW, ROW | {"language": "nan"}, ROW | {"language": "zh-TW"}]
    )
    assert [figure.language for figure in read(path)] == ["en"]
    assert [figure.language for figure in read(path, language="zh-TW")] == ["zh-tw"]
    assert len(read(path, language="all")) == 3


def test_a_short_row_keeps_its_place(tmp_path):
    path = tmp_path / "rows.tsv"
    path.write_text("image_url\tpage_title\na.jpg\tA\nb.jpg\nc.jpg\tC\n")
    first, second, third = read(path)
    assert second == BadRow("b.jpg", f"{path}, line 3: 1 columns, not 2; mend the row")
    assert (first.context.page_title, third.image.location) == ("A", str(tmp_path / "c.jpg"))


def test_rows_stream(tmp_path):
    path = write_wit(tmp_path / "rows.tsv", [ROW] * 2000)
    path.write_bytes(path.read_bytes() + b"\xff")
    rows = Sources([path]).rows()
    assert next(rows).context.page_title == "Prague"
    with pytest.raises(WitcapError, match="line 4002: this isn't UTF-8"):
        list(rows)


def test_a_limit_takes_the_same_random_rows_in_order(tmp_path):
    (tmp_path / "list.txt").write_text("\n".join(f"{n:03}" for n in range(500)))
    sample = captions("list.txt", limit=20)
    assert (
        sample
        == sorted(sample)
        == captions("list.txt", limit=20)
        != captions("list.txt", limit=20, seed=1)
    )
    assert len(sample) == 20 and sample[-1] > "250"


def test_reads_kaggles_titles_captions_and_pixels(tmp_path):
    Path("pool.csv").write_text(
        'caption_title_and_reference_description\n"Acul, Haiti [SEP] A church"\nAcul [SEP] \n'
    )
    assert [(f.context.page_title, f.caption) for f in read("pool.csv")] == [
        ("Acul, Haiti", "A church"),
        ("Acul", ""),
    ]
    assert [(c.text, c.plain) for c in read_candidates("pool.csv")][1] == ("Acul [SEP] ", "Acul")

    Path("test.tsv").write_text(f"id\timage_url\n7\t{URL}\n8\t{URL}2\n")
    folder = tmp_path / "image_data_test" / "image_pixels"
    folder.mkdir(parents=True)
    line = f"\t{base64.b64encode(PIXELS).decode()}\tmetadata\n"
    pixels = (line + 2 * (URL.replace("https", "http") + line)).encode()
    (folder / "test_image_pixels_part-00000.csv.gz").write_bytes(gzip.compress(pixels))
    assert [(f.row_id, f.image.data) for f in read("test.tsv")] == [("7", PIXELS), ("8", None)]


def write_kaggle(*parts):
    """A training table of four rows, and a pixel file for each of `parts`."""
    rows = (f"{'de' if n == 3 else 'en'}\t{URL}{n}\tView {n}\n" for n in range(4))
    Path("train-0.tsv").write_text("language\timage_url\tcaption\n" + "".join(rows))
    for number, part in enumerate(parts):
        lines = "".join(f"{URL}{n}\t{base64.b64encode(b'%d' % n).decode()}\tx\n" for n in part)
        data = gzip.compress(lines.encode()) if part else b"not gzip"
        Path(f"train_image_pixels_part-{number}.csv.gz").write_bytes(data)


def test_kaggles_pixel_files_are_read_only_as_far_as_the_rows_need(witcap):
    write_kaggle([9, 1, 0], [2], [])
    assert [figure.image.data for figure in read("train-0.tsv")] == [b"0", b"1", b"2"]
    assert witcap("data", "import", "train-0.tsv", "--corpus", "c.db").status == 0
    assert [figure.image.data for figure in read("c.db")] == [b"0", b"1", b"2"]


def test_kaggles_figures_are_stored_before_their_pixels_are_read(witcap):
    write_kaggle([0], [])
    witcap("data", "import", "train-0.tsv", "--corpus", "c.db").assert_error("part-1", "damaged")
    assert captions("c.db") == ["View 0", "View 1", "View 2"]
    write_kaggle([0], [2, 1])
    assert witcap("data", "import", "train-0.tsv", "--corpus", "c.db").status == 0
    assert [figure.image.data for figure in read("c.db")] == [b"0", b"1", b"2"]


def test_a_caption_list_keeps_its_line_numbers(tmp_path):
    Path("list.txt").write_bytes(b'\xef\xbb\xbf  One, two \r\n\r\n"Three"')
    assert [(c.text, c.line) for c in read_candidates("list.txt")] == [
        ("One, two", 1),
        ('"Three"', 3),
    ]
    assert captions("list.txt") == ["One, two", '"Three"']


DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" xml:lang="en">
<page><title>Talk:Owl</title><ns>1</ns><revision><text>[[File:A.jpg|thumb|Chatter]]</text></revision></page>
<page><title>Barn owl</title><ns>0</ns><revision><text>{{Infobox|image=Hovden.jpg|caption=An adult}}
The '''barn owl''' is an [[owl]].&lt;ref&gt;A book&lt;/ref&gt;
== Diet ==
[[File:Owl prey.jpg|thumb|upright=1.2|alt=Hidden|An owl with a [[vole|field vole]], {{convert|9|cm|in}} long|left]]
[[Image:Icon.png|20px]]
It eats ''voles''.
&lt;gallery&gt;
File:Pellet.jpg|A pellet
&lt;/gallery&gt;</text></revision></page></mediawiki>"""


def test_reads_a_dumps_captions_with_their_sections(tmp_path):
    Path("enwiki.xml-p1p2.bz2").write_bytes(bz2.compress(DUMP.encode()))
    figures = read("enwiki.xml-p1p2.bz2")
    assert [f.caption for f in figures] == [
        "An adult",
        "An owl with a field vole, 9 cm long",
        "A pellet",
    ]
    assert figures[0].image.location.endswith("/commons/e/ec/Hovden.jpg")
    assert figures[1].context == Context(
        "Barn owl", "Diet", "The barn owl is an owl.", "It eats voles.", "Owl_prey.jpg"
    )
    assert figures[1].page_url == "https://en.wikipedia.org/wiki/Barn_owl"


def test_reads_coco_with_its_usual_folders(tmp_path):
    for folder in ("annotations", "val2017"):
        Path(folder).mkdir()
    Path("val2017/1.jpg").write_bytes(PIXELS)
    annotations = [
        {"image_id": 5, "caption": "A dog\n"},
        {"image_id": 6, "caption": "Lost"},
        {"image_id": 5, "caption": "A pup"},
    ]
    document = {"images": [{"id": 5, "file_name": "1.jpg"}], "annotations": annotations}
    Path("annotations/captions_val2017.json").write_text(json.dumps(document))
    dog, lost, pup = read("annotations/captions_val2017.json")
    assert (dog.caption, pup.caption, type(lost)) == ("A dog", "A pup", BadRow)
    assert dog.image.location == pup.image.location == str(tmp_path / "val2017/1.jpg")


def test_karpathys_restval_counts_as_train():
    images = [
        {
            "filepath": "val2014",
            "filename": f"{split}.jpg",
            "split": split,
            "sentences": [{"raw": split}],
        }
        for split in ("train", "restval", "val", "test")
    ]
    Path("dataset_coco.json").write_text(json.dumps({"images": images}))
    assert captions("dataset_coco.json", split="train") == ["train", "restval"]
    assert captions("dataset_coco.json#val", split="train") == ["val"]
    assert read("dataset_coco.json")[3].image.name == "val2014/test.jpg"


def test_reads_flickr8k_with_its_split_lists(tmp_path):
    Path("Flicker8k_Dataset").mkdir()
    Path("Flicker8k_Dataset/b.jpg").write_bytes(PIXELS)
    Path("Flickr8k.token.txt").write_text("a.jpg#0\tA dog .\na.jpg#1\tA pup .\nb.jpg#0\tA cat .\n")
    Path("Flickr_8k.devImages.txt").write_text("b.jpg\n")
    assert captions("Flickr8k.token.txt") == ["A dog .", "A pup .", "A cat ."]
    (cat,) = read("Flickr8k.token.txt", split="val")
    assert cat.image.location == str(tmp_path / "Flicker8k_Dataset/b.jpg")


PAGES = [
    {"language": "en", "page_title": "Owl", "caption_reference_description": "An owl"},
    {"language": "de", "page_title": "Eule", "caption_reference_description": None},
]
PARALLEL = {name: [page[name] for page in PAGES] for name in PAGES[0]}


@pytest.mark.parametrize("features", [PAGES, PARALLEL])
def test_reads_wit_base_and_json_lines(features):
    record = {"image_url": URL, "wit_features": features, "embedding": [0.5]}
    table = pyarrow.Table.from_pylist([record | {"image": {"bytes": PIXELS, "path": None}}])
    pyarrow.parquet.write_table(table, "wit.parquet")
    Path("wit.jsonl").write_text(
        json.dumps(record | {"b64_bytes": base64.b64encode(PIXELS).decode()}) + "\n{oops\n"
    )
    *from_json, bad = read("wit.jsonl", language="all")
    for figures in (read("wit.parquet", language="all"), from_json):
        assert [(f.context.page_title, f.caption, f.image.data) for f in figures] == [
            ("Owl", "An owl", PIXELS),
            ("Eule", "", PIXELS),
        ]
    assert "line 2" in bad.error


@pytest.mark.parametrize("layout", ["files", "webdataset", "parquet"])
def test_reads_img2datasets_output(tmp_path, layout):
    good = {"url": URL, "caption": "A composer", "key": "000000000", "status": "success"}
    records = [good, good | {"key": "000000001", "status": "failed_to_download"}]
    members = {
        "000000000.jpg": PIXELS,
        "000000000.json": json.dumps(good).encode(),
        "000000000.txt": b"A composer",
    }
    Path("out/00000").mkdir(parents=True)
    Path("out/00000_stats.json").write_text("{}")
    if layout == "files":
        for name, data in members.items():
            Path("out/00000", name).write_bytes(data)
    elif layout == "webdataset":
        with tarfile.open("out/00000.tar", "w") as shard:
            for name, data in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                shard.addfile(info, io.BytesIO(data))
    else:
        records = [record | {"jpg": PIXELS} for record in records]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "out/00000.parquet")
    (figure,) = read("out")
    assert (figure.caption, figure.context.file_name) == ("A composer", "Antonín_Dvořák.jpg")
    assert (figure.image.data or Path(figure.image.location).read_bytes()) == PIXELS


def test_reads_a_folder_with_captions_beside_its_images():
    Path("photos/trip").mkdir(parents=True)
    for name in ("photos/a.JPG", "photos/trip/b.png", "photos/._a.jpg"):
        Path(name).write_bytes(PIXELS)
    Path("photos/a.txt").write_bytes(b"\xef\xbb\xbfOne\r\n\r\nTwo")
    assert [(f.context.file_name, f.caption) for f in read("photos")] == [
        ("a.JPG", "One"),
        ("a.JPG", "Two"),
        ("b.png", ""),
    ]


def test_a_bad_json_line_costs_only_itself():
    lines = [
        '{"image_url": "a.jpg", "caption": "Cut \\ud83e off", "page_title": NaN}',
        "[" * 200_000,
        '{"image_url": "b\\udfff.jpg"}',
        '{"image_url": "c.jpg", "page_title": {"en": "Owl"}}',
        '{"file_name": "d.jpg", "text": ["One", "Two"]}',
    ]
    Path("rows.jsonl").write_text("\n".join(lines))
    cut, deep, name, nested, one, two = read("rows.jsonl")
    assert (cut.caption, cut.context.page_title) == ("Cut \ufffd off", "")
    assert "line 2" in deep.error and "rename" in name.error and "line 4" in nested.error
    assert (one.image.name, one.caption, two.caption) == ("d.jpg", "One", "Two")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"images": [], "annotations": 7}', "`annotations`"), ("[" * 200_000, "nested")],
    ids=["a number for a list", "nesting"],
)
def test_a_malformed_json_file_is_named_with_its_fault(text, cause):
    Path("set.json").write_text(text)
    with pytest.raises(WitcapError, match=f"set.json.*{cause}"):
        read("set.json")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:4096] + b"z" * 9000 + data[13096:], lambda data: data[:9000]]
)
def test_a_damaged_corpus_is_named(witcap, damage):
    Path("list.txt").write_text("\n".join(f"Caption {number}" for number in range(400)))
    assert witcap("data", "import", "list.txt", "--corpus", "c.db").status == 0
    Path("c.db").write_bytes(damage(Path("c.db").read_bytes()))
    for command in (["info"], ["import", "list.txt"]):
        witcap("data", *command, "--corpus", "c.db").assert_error("c.db", "damaged")
    witcap("data", "import", "c.db", "--corpus", "other.db").assert_error("c.db", "damaged")


def test_reads_real_wit_samples(shared):
    french, dutch = read(shared / "formats/wit-2-rows.tsv", language="all")
    assert (french.caption, dutch.caption) == ("Daryl Clark, lauréat en 2014.", "")
    assert "\n" in french.context.section_text
    assert all(
        f.image.data[:2] == b"\xff\xd8" for f in read(shared / "formats/wikimedia-wit-2-rows.jsonl")
    )
    assert sum(map(bool, captions(shared / "captions/wit-kaggle.csv"))) == 8734
