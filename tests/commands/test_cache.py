import os
import subprocess
import sys

import numpy as np
import pytest
import toy

from witcap.figure import ImageRef
from witcap.frozen.cache import feature_cache
from witcap.store import caches
from witcap.wiki.client.cached import Client

PINNING = "from witcap.store import caches\nwith caches.pinned(): print(flush=True); input()"


@pytest.fixture(autouse=True)
def own_assets(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))


def sizes(witcap):
    return {c["name"]: c["bytes"] for c in witcap("cache", "info", "--json").json["caches"]}


def fill_features(start, stop):
    for number in range(start, stop, 100):
        feature_cache().put("e", {str(n): np.ones(500) for n in range(number, number + 100)})


def test_clear_frees_what_refills_itself_and_downloads_only_when_asked(witcap):
    home = caches.FEATURES.folder()
    for cache in caches.CACHES:
        cache.folder().mkdir(parents=True, exist_ok=True)
        (cache.folder() / "features-1.db").write_bytes(b"x" * 200_000)
    (mine := home / "notes.txt").write_text("not witcap's")
    assert set(sizes(witcap).values()) == {200_000}
    assert "1.4 MB" in witcap("cache", "info").out
    cleared = witcap("cache", "clear").out
    assert "Freed 0.8 MB" in cleared and "Kept images, 0.2 MB" in cleared
    assert [name for name, size in sizes(witcap).items() if size] == [
        "images",
        "wit",
        "starter-index",
    ]
    assert witcap("cache", "clear", "wit").out == "Freed 0.2 MB.\n"
    assert witcap("cache", "clear", "--all").out == "Freed 0.4 MB.\n" and mine.exists()
    witcap("cache", "clear", "everything").assert_error("features", status=2)


def test_commands_work_after_a_clear(witcap, tiny):
    query = ("index", "query", tiny.image, "--index", tiny.index, "--json")
    before = witcap(*query).json
    assert sizes(witcap)["features"] and witcap("cache", "clear", "--all").status == 0
    assert not sizes(witcap)["features"] and witcap(*query).json == before


@pytest.mark.parametrize("value", ["much", "0", "-1", "nan", "inf"])
def test_a_limit_must_be_a_positive_number(witcap, monkeypatch, value):
    monkeypatch.setenv("WITCAP_CACHE_GB", value)
    witcap("cache", "info").assert_error("WITCAP_CACHE_GB", value)


def test_the_oldest_features_go_and_the_file_stops_growing(monkeypatch):
    monkeypatch.setenv("WITCAP_CACHE_GB", "0.002")
    fill_features(0, 20_000)
    assert list(feature_cache().get("e", ["0", "15000", "19000", "19999"])) == ["19000", "19999"]
    assert (caches.FEATURES.folder() / "features-5.db").stat().st_size < 2_400_000


def test_nothing_is_dropped_while_another_process_trains(witcap, monkeypatch):
    monkeypatch.setenv("WITCAP_CACHE_GB", "0.001")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PINNING], **pipes) as training:
        training.stdout.readline()
        fill_features(0, 3000)
        witcap("cache", "clear").assert_error("training")
        assert feature_cache().get("e", ["0"])
        training.kill()
    fill_features(3000, 3100)
    assert not feature_cache().get("e", ["0"])


def test_training_reads_back_more_features_than_the_limit_holds(witcap, stand_ins, monkeypatch):
    monkeypatch.setenv("WITCAP_CACHE_GB", "0.00001")
    rows = [stand_ins.train, "--val", stand_ins.val, "--backbone", stand_ins.siglip]
    result = witcap("train", "embedder", *rows, "--epochs", 1, "--output", "heads")
    assert result.status == 0, result.err


def test_the_least_recently_used_images_go_but_never_a_corpuss(wiki, monkeypatch):
    data, client = toy.image_bytes(), Client()
    monkeypatch.setenv("WITCAP_CACHE_GB", str(3.5 * len(data) / 1e9))
    urls = {name: f"{wiki.url}/{name}.png" for name in "kabcd"}
    for name in urls:
        wiki.route(f"/{name}.png", data)
    client.keep(urls["k"])
    for name in "abcadk":
        client.images.load(ImageRef(name, urls[name]))
        for path, status in caches.FETCHED.files():
            os.utime(path, (0, status.st_mtime - 100))
    for name in "kacd":
        assert Client(offline=True).images.load(ImageRef(name, urls[name])).data == data
    assert caches.FETCHED.size() == 3 * len(data)


def test_old_pages_go(wiki, monkeypatch):
    monkeypatch.setenv("WITCAP_CACHE_GB", "0.000003")
    for number in range(9):
        wiki.route(f"/{number}", b"x" * 1000)
        Client().page(f"{wiki.url}/{number}", "a page")
    assert 1000 <= caches.ARTICLES.size() <= 3000
    assert Client(offline=True).page(f"{wiki.url}/8", "a page")
