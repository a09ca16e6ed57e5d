"""Captions found by the words of their figures."""

import json
from pathlib import Path

import pytest
import toy

from witcap.figure import Context
from witcap.index import keywords
from witcap.index.search import Index

CHURCH = Context("Lengronne", file_name="Église_paroissiale_de_Lengronne.jpg")


def row(file, title, caption):
    url = f"https://upload.wikimedia.org/wikipedia/commons/a/ab/{file}"
    return {"image_url": url, "page_title": title, "caption_reference_description": caption}


@pytest.fixture
def index(witcap, tiny):
    rows = [
        row("Eglise_paroissiale_de_Moon.jpg", "Moon", "The church in Moon"),
        row("Eglise_Agon.jpg", "Agon", "The church in Agon"),
        row("Mairie.jpg", "Lengronne", "The town hall"),
        *(row(f"Tower_{n}.jpg", f"Kalo {n}", f"Old tower {n}") for n in range(300)),
    ]
    toy.write_wit(Path("rows.tsv"), rows[:1])
    toy.write_wit(Path("more.tsv"), rows)
    assert witcap("index", "build", "rows.tsv", "--embedder", tiny.embedder).status == 0
    assert witcap("index", "add", "more.tsv").status == 0
    return Index(Path("index"))


def texts(found):
    return [precedent.text for precedent in found]


def test_the_figure_that_shares_most_words_comes_first(index):
    found = index.precedents(CHURCH, 5, not_from="Lengronne")
    assert texts(found) == ["The church in Moon", "The church in Agon"]
    assert found[0].file_phrase == "Eglise paroissiale de Moon" and found[0].score > found[1].score
    assert "The town hall" in texts(index.precedents(CHURCH, 5))
    assert "The church in Moon" not in texts(
        index.precedents(CHURCH, 5, unlike=["Church in Moon."])
    )


def test_a_description_is_searched_for_and_an_empty_context_finds_nothing(index):
    described = Context(file_description="One of the halls of the commune")
    assert texts(index.precedents(described, 5)) == ["The town hall"]
    assert index.precedents(Context(), 5) == []


def test_a_title_is_never_read_as_a_query(index):
    assert texts(index.precedents(Context('NOT "Agon* (caption: NEAR'), 5)) == [
        "The church in Agon"
    ]


def test_words_that_too_many_captions_have_are_left_out(index, monkeypatch):
    assert len(index.precedents(Context("Agon tower"), 5)) == 5
    monkeypatch.setattr(keywords, "_MOST_SCORED", 100)
    assert texts(index.precedents(Context("Agon tower"), 5)) == ["The church in Agon"]


def test_close_matches_are_shown_and_count_in_the_score(witcap, tiny, index, monkeypatch):
    proposal = toy.proposal("The church in Lengronne", "The chapel in Lengronne")
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    own = row(CHURCH.file_name, "Lengronne", "")
    own["caption_attribution_description"] = "The parish church, like that in Moon"
    command = ["caption", "--batch", toy.write_wit(Path("row.tsv"), [own]), "--output", "out"]
    command += [*tiny.caption_options[:4], "--without", "image"]
    witcap(*command)
    result = json.loads(Path("out").read_text())
    assert [found["text"] for found in result["related"]] == ["The church in Moon"]
    parts = {c["text"]: c["signals"]["neighbours"] for c in result["captions"]}
    assert parts["The church in Lengronne"] > parts["The chapel in Lengronne"]
    witcap(*command, "--without", "retrieval")
    assert json.loads(Path("out").read_text())["related"] == []
