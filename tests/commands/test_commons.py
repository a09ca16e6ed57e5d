"""Commons as a source, on a real MediaWiki with saved structured data."""

import csv
import json
from pathlib import Path

import pytest
import quickstatements
import toy
from wiki_server import API

from witcap.wiki.client.cached import Client
from witcap.wiki.read.structured import item_names, structured_data

WORDY = "The lonely tower leans wearily over sleepy rooftops while golden evening light fades"


@pytest.fixture(scope="module")
def ids(real_wikis):
    wiki, picture = real_wikis("en"), toy.image_bytes("blue", size=(600, 400))
    wiki.edit("Category:Belfries", "[[Category:Steeples]]")
    wiki.edit("Steeples of Kalo", "[[Category:Steeples]]")
    files = {
        "Steeple a.png": ["{{en|1=A blue tower in Kalo}}{{de|1=Ein blauer Turm in Kalo}}{{fr|1=Une tour bleue}}", "Category:Steeples", {"fr": "Tour à Kalo"}, ["tower", "bell"]],
        "Steeple b.png": ["{{en|1=A tower}}", "Category:Steeples", {"en": "A tower in 1982"}],
        "Steeple c.png": [f"{{{{en|1={WORDY}}}}}", "Category:Belfries"],
    }  # fmt: skip
    return [wiki.commons_file(name, picture, *facts) for name, facts in files.items()]


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def batch(witcap, tiny, real_wiki, ids):
    return lambda *more: witcap("caption", *tiny.caption_options, "--output", "out.csv", *more)


def test_from_a_category_to_a_batch(batch, witcap, real_wiki, ids):
    result = batch("--batch", "Category:Steeples", "--wiki", real_wiki.url, "--depth", 1)
    assert result.status == 0 and "files that have a caption in en: 1." in result.err
    rows = rows_of("out.csv")
    assert [(row["commons_id"], row["chosen_language"]) for row in rows] == [
        *((ids[0], "en"), (ids[2], "en"), (ids[0], "de"))
    ]
    assert (rows[0]["depicts"], rows[0]["other_captions"]) == (
        "tower; bell",
        "Français: Tour à Kalo",
    )
    assert not any("without the picture" in row["notes"] for row in rows)
    assert [rows[2][f"suggestion_{n}"] for n in (1, 2, 3)] == [
        *("Ein blauer Turm in Kalo, 1914", "Ein blauer Turm in Kalo", "")
    ]
    marks = [(WORDY[:60] in r[f"suggestion_{n}"], "copied" in r[f"kind_{n}"]) for r in rows for n in range(1, 6)]  # fmt: skip
    assert (True, True) in marks and (True, False) not in marks and not marks[0][1]

    with Path("out.csv").open("w", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(row | {"chosen_caption": row["suggestion_1"]} for row in rows[::2])
    assert quickstatements.commands(witcap("export", "out.csv", "--to", "quickstatements").out) == [
        (ids[0], "en", rows[0]["suggestion_1"]),
        (ids[0], "de", "Ein blauer Turm in Kalo, 1914"),
    ]
    assert {request["method"] for request in real_wiki.requests()} == {"GET"}


def test_links_and_lists_of_files(batch, real_wiki, ids):
    Path("files.txt").write_text(f"{real_wiki.link('File:Steeple c.png')}\n{real_wiki.link('File:No.png')}\n")  # fmt: skip
    result = batch("--batch", "files.txt", "--batch", real_wiki.link("Category:Belfries"))
    assert "files that aren't on Commons: 1." in result.err and len(rows_of("out.csv")) == 1
    batch("--batch", real_wiki.link("File:Steeple b.png")).assert_error("have a caption in en: 1")
    batch("--batch", real_wiki.link("Steeples of Kalo")).assert_error("no category", status=2)
    batch("--batch", "files.txt", "--language", "a b").assert_error("a b", status=2)


def test_a_house_style_cant_pass_commons_limit(batch, real_wiki):
    batch("--batch", real_wiki.link("Category:Belfries"), "--template", "{caption}" + 200 * "!")
    (row,) = rows_of("out.csv")
    assert "250" in row["notes"]
    assert all(len(text) <= 250 for key, text in row.items() if key.startswith("suggestion"))


def test_check_takes_the_files_that_have_a_caption(witcap, real_wiki, ids):
    link = real_wiki.link("Category:Steeples")
    result = witcap("check", "--batch", link, "--without", "image", "--output", "out.csv")
    assert "files that have no caption in en: 1." in result.err
    (row,) = rows_of("out.csv")
    assert (row["commons_id"], row["caption"], row["verdict"]) == (ids[1], "A tower in 1982", "conflict")  # fmt: skip


def test_a_wiki_without_structured_data_says_so(witcap, tiny, real_wikis):
    link = real_wikis("de").link("Datei:Red.png")
    result = witcap("caption", "--batch", link, "--output", "out.csv", *tiny.caption_options)
    assert "no structured data" in result.err and rows_of("out.csv")[0]["commons_id"] == ""


def test_real_replies(shared, wiki):
    saved = [shared / f"formats/{name}.json" for name in ("commons-mediainfo", "wikidata-labels")]
    wiki.route(API, *(path.read_bytes() for path in saved))
    (facts,) = structured_data(wiki.url, ["M84774204"], Client()).values()
    (entity,) = json.loads(saved[0].read_bytes())["entities"].values()
    assert facts.captions == {} and len(facts.depicts) == len(entity["statements"]["P180"]) > 0
    assert item_names(wiki.url, ["Q123"], "en", Client()) == {"Q123": "September"}
