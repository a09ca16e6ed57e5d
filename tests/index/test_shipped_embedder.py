"""Indexes, and the starter among them, when a release ships other `heads`."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import toy

from witcap.index import starter
from witcap.index.manifest import Manifest
from witcap.index.search import Index
from witcap.store import checkpoint, upgrade


@pytest.fixture
def ship(tiny, tmp_path, monkeypatch):
    """Ship the tiny embedder as `heads`, and give the function that ships a changed one."""
    heads = shutil.copytree(tiny.embedder, tmp_path / "weights/heads")
    monkeypatch.setattr(checkpoint, "SHIPPED", heads.parent)
    Path("sample.txt").write_text("A red house")
    monkeypatch.setattr(starter, "DUMP", "sample.txt")
    monkeypatch.setattr(starter, "starter_dump", lambda: Path(starter.DUMP))

    def other_weights():
        with toy.edited_settings(heads) as settings:
            settings["hub_weight"] += 0.3

    return other_weights


@pytest.mark.parametrize("version", [1, 2])
def test_an_index_of_the_old_heads_answers_grows_and_passes_for_heads(
    witcap, tiny, ship, monkeypatch, version
):
    assert witcap("index", "build", tiny.val).status == 0
    if version == 1:
        manifest = json.loads(Path("index/manifest.json").read_text()) | {"format_version": 1}
        del manifest["shipped_embedder"]
        Path("index/manifest.json").write_text(json.dumps(manifest))
        monkeypatch.setattr(upgrade, "_FIRST_HEADS", manifest["embedder_digest"])
    query = ["index", "query", tiny.image, "--top", 20, "--json", "--embedder"]
    before = witcap(*query, "heads").json["neighbours"]
    ship()
    Path("more.txt").write_text("A red house")
    assert witcap("index", "add", "more.txt", "--embedder", "heads").status == 0
    after = witcap(*query, "heads").json["neighbours"]
    kept = {n["text"]: n["score"] for n in after if n["text"] != "A red house"}
    assert len(after) == 17 and kept == pytest.approx(
        {n["text"]: n["score"] for n in before}, abs=2e-3
    )
    witcap(*query, "weights/heads").assert_error("another embedder")


def test_the_starter_follows_the_shipped_heads_until_its_user_adds_to_it(witcap, tiny, ship):
    def build():
        return Manifest.read(starter.find_index()).build

    first = build()
    assert build() == first and Index(starter.find_index()).is_starter
    assert not Index(tiny.index).is_starter
    ship()
    assert build() != first
    assert witcap("index", "add", tiny.val, "--index", starter.find_index()).status == 0
    added = build()
    ship()
    assert build() == added


def test_of_several_that_need_the_starter_one_builds_and_the_others_wait(ship, monkeypatch):
    from witcap.index import build

    builds, real = [], build.build_index
    monkeypatch.setattr(build, "build_index", lambda *a, **k: builds.append(real(*a, **k)))
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(lambda _: starter.find_index(), range(3)))
    assert builds == [Manifest.read(folder)]
