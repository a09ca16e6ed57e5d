import gzip
import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy
from toy import image_bytes, write_wit
from wiki_server import Reply

from witcap.corpus.figures import Corpus
from witcap.corpus.set_aside import is_set_aside
from witcap.figure import Context, Figure, ImageRef
from witcap.sources.read import Sources
from witcap.sources.wit_files import FILES
from witcap.wiki.client.cached import cache_path

IMPATIENT = """
from witcap.commands.main import main
from witcap.wiki.client import fetch
fetch.STALL_SECONDS, fetch.BACKOFF_SECONDS = 0.5, 0.02
main()
"""


def rows_for(urls):
    return [
        {"language": "en", "image_url": url, "caption_reference_description": url[-9:]}
        for url in urls
    ]


def test_a_corpus_gives_back_what_was_imported_once(witcap, tmp_path):
    rows = [
        {
            "language": "en",
            "page_title": "Owl",
            "caption_reference_description": "'); drop table figures; --",
        },
        {"language": "en", "image_url": "a.png", "context_section_description": "One\ntwo"},
        {"language": "fr", "page_title": "Hibou"},
    ]
    source = write_wit(tmp_path / "rows.tsv", rows)
    assert "Added 2 of 2" in witcap("data", "import", source).err
    assert "Added 1 of 3" in witcap("data", "import", source, "--language", "all").err
    assert list(Sources(["data/corpus.db"]).rows()) == list(Sources([source]).rows())
    info = witcap("data", "info", "--json").json
    assert (info["figures"], info["with_caption"], info["languages"]) == (3, 1, {"en": 2, "fr": 1})


def test_a_corpus_keeps_pixels_that_a_source_carried():
    image = ImageRef("https://example.org/a.png", "https://example.org/a.png", image_bytes())
    with Corpus.writing(Path("c.db")) as corpus:
        corpus.add([Figure(image, "One"), Figure(image, "Two")])
    assert [figure.image.data for figure in Sources(["c.db"]).figures()] == [image.data] * 2


def test_a_fixed_tenth_of_articles_is_set_aside():
    aside = [n for n in range(2000) if is_set_aside(Figure(context=Context(f"Article {n}")))]
    assert 160 < len(aside) < 240
    assert aside[:3] == [3, 44, 50]
    assert is_set_aside(
        Figure(caption="Any", context=Context(f"article_{aside[0]}", "Any section"))
    )
    assert not is_set_aside(Figure())


def test_wits_files_download_by_name_and_resume(witcap, wiki, tmp_path, monkeypatch):
    monkeypatch.setenv("WITCAP_WIT_URL", wiki.url)
    urls = [wiki.upload(f"{n}.png", image_bytes(speck=n)) for n in range(30)]
    packed = gzip.compress(write_wit(tmp_path / "rows.tsv", rows_for(urls)).read_bytes())
    (name,) = FILES["wit:1percent"]
    wiki.route(f"/{name}", Reply(packed, fault="cut"), packed)
    witcap("data", "import", "wit:1percent", "--offline").assert_error("isn't downloaded")
    for _ in range(2):
        assert witcap("data", "download", "wit:1percent", "--limit", 10).status == 0
    assert witcap("data", "info", "--json").json["downloads"] == {"done": 10}
    assert len(wiki.requests[f"/{name}"]) == 2
    assert sum(cache_path(url).exists() for url in urls) == 10
    witcap("data", "import", "wit:all").assert_error("wit:val", status=2)


def test_a_rerun_retries_only_what_may_pass(witcap, wiki, tmp_path):
    urls = [
        wiki.route("/busy", *[Reply(status=503)] * 4, image_bytes()),
        wiki.route("/gone", Reply(status=404), image_bytes()),
    ]
    assert witcap("data", "download", write_wit(tmp_path / "rows.tsv", rows_for(urls))).status == 1
    assert witcap("data", "info", "--json").json["downloads"] == {"failed": 1, "retry": 1}
    witcap("data", "download")
    assert witcap("data", "info", "--json").json["downloads"] == {"done": 1, "failed": 1}
    cache_path(urls[0]).unlink()
    assert witcap("data", "download", "--retry-failed").status == 0
    assert all(cache_path(url).exists() for url in urls)


def test_two_thousand_images_survive_a_bad_server_and_two_kills(witcap, wiki, tmp_path):
    good, bad = {}, {}
    for number in range(2000):
        name, data = f"{number}.png", image_bytes(speck=number)
        if number % 50 == 1:
            bad[wiki.upload(name, Reply(status=404))] = "404"
        elif number % 700 == 2:
            bad[wiki.upload(name, Reply(fault="stall"))] = "stalled"
        elif number % 200 == 3:
            bad[wiki.upload(name, Reply(data, fault="cut"))] = "connection failed"
        elif number % 200 == 4:
            bad[wiki.upload(name, data[:60])] = "truncated"
        else:
            hiccups = {
                5: [Reply(status=429, headers={"Retry-After": "0"}), Reply(status=429)],
                6: [Reply(data, fault="cut")],
                7: [Reply(fault="stall")],
            }
            good[wiki.upload(name, *hiccups.get(number % 250, []), data)] = data
    source = write_wit(tmp_path / "rows.tsv", rows_for(sorted([*good, *bad])))
    command = [sys.executable, "-c", IMPATIENT, "data", "download", source]

    for requests in (500, 1300):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while len(wiki.requests) < requests:
                if process.poll() is not None:
                    pytest.fail("the download ended before it could be killed")
                time.sleep(0.01)
            process.kill()
    assert subprocess.run(command, stderr=subprocess.DEVNULL, timeout=300).returncode == 1

    stored = set(cache_path(next(iter(good))).parent.parent.glob("*/*"))
    assert stored == set(map(cache_path, good))
    assert all(cache_path(url).read_bytes() == data for url, data in good.items())
    failures = witcap("data", "info", "--failures", "--json").json["failures"]
    assert {failure["url"] for failure in failures} == set(bad)
    assert all(bad[failure["url"]] in failure["error"] for failure in failures)
    assert wiki.most_connections == 2
    assert sum(map(len, wiki.requests.values())) < 2280  # nothing stored was fetched again


@pytest.mark.parametrize("name", ["val", "test", "train", "./val", "box#val"])
def test_a_folder_with_a_splits_name_is_read_alone(witcap, name):
    for folder in (name, "box", "diary"):
        Path(folder).mkdir()
        Path(folder, "a.png").write_bytes(toy.image_bytes())
        Path(folder, "a.txt").write_text(f"From {folder}")
    assert witcap("data", "import", name, "--corpus", "c.db").status == 0
    assert [figure.caption for figure in Sources(["c.db"]).figures()] == [f"From {name}"]


@pytest.mark.parametrize(("name", "status"), [("", 2), ("#val", 1), ("val", 1)])
def test_a_missing_name_never_stands_for_the_working_folder(witcap, name, status):
    Path("private.png").write_bytes(toy.image_bytes())
    witcap("data", "import", name, "--corpus", "c.db").assert_error(status=status)
