"""The file's record as an input, and people's captions of the same picture."""

import io
import json
import shutil
from pathlib import Path

import pytest
import toy
from PIL import ExifTags, Image
from wiki_server import API, Reply

from witcap import Context, Sources
from witcap.wiki.addresses import wiki_file
from witcap.wiki.client.cached import Client
from witcap.wiki.read.file_page import file_records
from witcap.wiki.read.links import figure_for

DESCRIBED = "A blue tower in Vienna"


@pytest.fixture
def caption(witcap, tiny):
    Path("IMG_0001.png").write_bytes(toy.image_bytes("blue"))
    return lambda *more, image="IMG_0001.png": witcap(
        "caption", image, *tiny.caption_options, "--json", *more
    )


def texts(result):
    return [suggestion["text"] for suggestion in result["captions"]]


def test_a_description_is_used_and_supports_its_names_unless_withheld(caption, monkeypatch):
    given = ["--description", f"English: {DESCRIBED}. Photo by Ann Example", "--date", "1914-08-04"]
    assert "Vienna" in texts(caption(*given, "--without", "rerank").json)[0]
    assert caption(*given, "--without", "description").json == caption().json
    assert caption(*given, "--without", "context").json == caption().json
    proposal = toy.proposal("A tower")
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    found = {c["text"]: c for c in caption(*given).json["captions"]}
    cut = found[f"{DESCRIBED}, 1914"]
    assert (cut["generator"], cut["unsupported"]) == ("description", [])
    assert "Example" not in " ".join(found)


def test_a_files_own_description_counts_unless_another_is_given(witcap, tiny, caption):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = DESCRIBED
    Image.new("RGB", (40, 30), "blue").save("scan.jpg", exif=exif)
    assert "Vienna" in " ".join(texts(alone := caption(image="scan.jpg").json))
    assert "Vienna" not in " ".join(texts(caption("--description", "Oslo", image="scan.jpg").json))
    toy.write_wit(Path("rows.tsv"), [{"image_url": "scan.jpg"}])
    witcap("caption", "--batch", "rows.tsv", "--output", "out", *tiny.caption_options)
    assert json.loads(Path("out").read_text()) == alone


def test_wits_attribution_column_is_the_description_in_a_table_and_a_corpus(witcap):
    row = {"image_url": "a.png", "caption_reference_description": "A tower"}
    toy.write_wit(Path("bare.tsv"), [row])
    toy.write_wit(Path("rows.tsv"), [row | {"caption_attribution_description": DESCRIBED}])
    for name in ("bare.tsv", "rows.tsv", "bare.tsv"):
        assert witcap("data", "import", name, "--corpus", "rows.db").status == 0
    record = {"image_url": "a.png", "caption_attribution_description": DESCRIBED}
    Path("rows.jsonl").write_text(json.dumps(record | {"wit_features": [{"language": "en"}]}))
    for name in ("rows.tsv", "rows.db", "rows.jsonl"):
        assert [f.context.file_description for f in Sources([name]).figures()] == [DESCRIBED]


def test_a_links_record_is_fetched_as_a_reader_sees_it(wiki):
    url = wiki.upload("Kalo_mill.png", toy.image_bytes())
    wiki.describe(
        "Kalo_mill.png",
        ImageDescription={
            "de": "Die <b>Mühle</b>",
            "en": "The mill<br>From the west",
            "_type": "lang",
        },
        DateTimeOriginal='1891<div style="display: none;">date QS:P,+1891-00-00T00:00:00Z/9</div>',
        DateTime="2015-02-11 20:27:39",
        Artist='<a href="/wiki/User:Ann">Ann Example</a>',
    )
    expected = Context(
        file_name="Kalo_mill.png",
        file_description="Deutsch: Die Mühle\nEnglish: The mill\nFrom the west",
        file_date="1891",
        file_creator="Ann Example",
    )
    for link in (url, f"{wiki.url}/wiki/File:Kalo_mill.png"):
        assert figure_for(link, Context(), Client()).context == expected
    assert figure_for(url, Context(), Client(offline=True)).context == expected
    assert figure_for(url, Context(file_date="1900"), Client()).context.file_date == "1900"


def test_a_real_reply_gives_its_record(wiki, shared):
    wiki.route(API, (shared / "formats/commons-extmetadata.json").read_bytes())
    name = "Mark_Selby_at_Snooker_German_Masters_(DerHexer)_2015-02-04_02.jpg"
    record = file_records(wiki.url, [name], Client())[name]
    assert record.file_description.endswith("Snooker German Masters in 2015. Mark Selby.")
    assert (record.file_date, record.file_creator) == ("2015-02-04 15:19", "DerHexer")


@pytest.mark.parametrize(
    ("folder", "wiki"), [("commons", "commons.wikimedia.org"), ("de", "de.wikipedia.org")]
)
def test_an_upload_belongs_to_the_wiki_of_its_folder(folder, wiki):
    assert (
        wiki_file(f"https://upload.wikimedia.org/wikipedia/{folder}/a/ab/A.jpg").wiki
        == f"https://{wiki}"
    )


@pytest.mark.parametrize(
    "reply", [Reply(b"", 404), b"<html>", b'{"error": {"code": "maxlag"}}', b'{"query": []}']
)
def test_a_record_that_cant_be_fetched_leaves_a_note(caption, wiki, reply):
    url = wiki.upload("Kalo_mill.png", toy.image_bytes())
    wiki.route(API, reply)
    result = caption("--without", "retrieval", image=url)
    note = result.json["notes"][0]
    assert "without the file's description" in note and result.err.count("Going on") == 1
    wiki.requests.clear()
    result = caption("--without", "retrieval", "--without", "description", image=url)
    assert "Going on" not in result.err and API not in wiki.requests


def test_a_page_reads_its_files_descriptions(witcap, tiny, wiki, article_url):
    wiki.describe("Kalo_church.png", ImageDescription="A yellow church in Vienna")
    options = [*tiny.caption_options, "--matcher", tiny.matcher, "--json", "-n", 20]
    figures = json.loads(witcap("page", article_url, *options).out)["figures"]
    assert [f["file_name"] for f in figures if "Vienna" in " ".join(texts(f))] == [
        "Kalo_church.png"
    ]


def test_a_description_lifts_the_caption_that_it_matches(witcap, tiny):
    Path("IMG_0001.png").write_bytes(toy.image_bytes("blue"))
    Path("list.txt").write_text("A blue tower in Vesuka\nA blue tower in Belumo\n")
    for line, town in enumerate(["Vesuka", "Belumo"], 1):
        options = [*tiny.rank_options, "--json", "--description", f"The tower of {town}"]
        assert (
            witcap("rank", "IMG_0001.png", "list.txt", *options).json["ranking"][0]["line"] == line
        )


def test_another_languages_article_gets_no_caption_that_mixes_two(caption):
    result = caption(
        *("--title", "Tour de Kalo", "--context", "La vieille tour se dresse au nord de la ville."),
        *("--description", f"English: {DESCRIBED} Français : Une tour bleue à Vienne."),
        *("-n", 20),
    ).json
    first, *others = texts(result)
    assert first == "Une tour bleue à Vienne" and DESCRIBED in others
    assert not {"tour", "de", "la", "vienne"} & set(" ".join(others).lower().split())
    assert "isn't English (fr)" in result["notes"][0]


def test_the_captions_of_a_files_other_uses_are_fetched(caption, wiki, article_url):
    wiki.describe("Kalo_tower.png", uses=["Gone", "Kalo"])
    link = f"{wiki.url}/wiki/File:Kalo_tower.png"
    assert caption(image=link).json["existing"] == [
        {
            "text": "The old blue tower of Kalo",
            "page_title": "Kalo",
            "page_url": article_url,
            "language": "en",
        }
    ]
    assert caption("--without", "retrieval", image=link).json["existing"] == []
    assert caption(image=f"{article_url}#/media/File:Kalo_tower.png").json["existing"] == []


def test_a_use_that_is_no_article_is_passed_over(caption, wiki):
    wiki.upload("Kalo_tower.png", toy.image_bytes("blue"))
    item = {"wiki": "www.wikidata.org", "url": f"{wiki.url}/wiki/Q1"}
    wiki.files["File:Kalo tower.png"] = {"globalusage": [item], "fileusage": [{"title": "Gone"}]}
    notes = caption(image=f"{wiki.url}/wiki/File:Kalo_tower.png").json["notes"]
    assert "other captions" not in " ".join(notes) and "Q1" not in " ".join(wiki.requests)


def test_a_use_on_a_host_that_isnt_the_wikis_is_left_alone(caption, wiki, article_url):
    elsewhere = article_url.replace("127.0.0.1", "localhost")
    wiki.files["File:Kalo tower.png"] = {"globalusage": [{"url": elsewhere}]}
    assert caption(image=f"{wiki.url}/wiki/File:Kalo_tower.png").json["existing"] == []


def drawing(county, size=(400, 300)):
    picture = Image.radial_gradient("L").resize((400, 300)).convert("RGB")
    picture.paste("red", (40 * county, 100, 40 * county + 30, 130))
    file = io.BytesIO()
    picture.resize(size).save(file, "JPEG", quality=70)
    return file.getvalue()


def test_an_index_knows_a_picture_by_its_name_or_its_pixels(witcap, tiny, caption):
    def existing(image, *more):
        found = caption("--index", "index", *more, image=image).json["existing"]
        return [(use["page_title"], use["text"]) for use in found]

    Path("Kalo_county.jpg").write_bytes(drawing(1))
    uses = [("Kalo", "Kalo in Vesu"), ("Vesu", "The county of Kalo")]
    rows = [
        {"image_url": "Kalo_county.jpg", "page_title": title, "caption_reference_description": text}
        for title, text in uses
    ]
    build = ["index", "build", toy.write_wit(Path("rows.tsv"), rows), "--embedder", tiny.embedder]
    Path("mine").mkdir()
    shutil.copy("Kalo_county.jpg", "mine")
    Path("smaller.jpg").write_bytes(drawing(1, (200, 150)))
    assert witcap(*build).status == 0
    assert sorted(existing("mine/Kalo_county.jpg"), reverse=True) == sorted(uses, reverse=True)
    assert existing("mine/Kalo_county.jpg", "--title", "kalo") == uses[1:]
    assert existing("smaller.jpg") == []

    assert witcap(*build, "--images").status == 0
    assert sorted(existing("smaller.jpg")) == uses
    Path("mine/Kalo_county.jpg").write_bytes(drawing(2))
    assert existing("mine/Kalo_county.jpg") == []


def test_an_evaluation_has_the_description_as_a_baseline_and_counts_its_inputs(witcap, tiny):
    captions = [DESCRIBED, "The old red house of Oslo"]
    rows = [
        {"image_url": f"{n}.png", "caption_reference_description": text, "caption_attribution_description": f"English: {text}. More."}
        for n, text in enumerate(captions)
    ]  # fmt: skip
    options = [*tiny.caption_options, "--vectors", toy.save_word_vectors(Path("vectors.txt"))]
    command = ["eval", "captions", toy.write_wit(Path("rows.tsv"), rows), "--without", "image"]
    report = witcap(*command, *options, "--json").json
    assert report["systems"]["description"]["rouge_l"]["value"] == 100
    assert report["inputs"] == {"image": 0, "file-name": 2, "description": 2, "title": 0, "text": 0}
    assert "description 0" in witcap(*command, *options, "--without", "description").out
