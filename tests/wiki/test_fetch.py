import time
from email.utils import formatdate

import pytest
from toy import image_bytes
from wiki_server import Reply

from witcap.errors import FetchError, ImageError
from witcap.figure import ImageRef
from witcap.wiki import fetch
from witcap.wiki.addresses import is_wikimedia, wiki_file
from witcap.wiki.fetch import Fetcher
from witcap.wiki.loader import ImageLoader, cache_path

PIXELS = image_bytes()
UPLOADS = "https://upload.wikimedia.org/wikipedia/commons"
THUMBS = "https://thumb.wikimedia.org/wikipedia/commons/thumb"


def load(url, **options):
    return ImageLoader(**options).load(ImageRef(url, url)).data


@pytest.mark.parametrize(
    ("name", "leaf"),
    [
        ("A.jpg", "500px-A.jpg"),
        ("A.svg", "500px-A.svg.png"),
        ("A.TIF", "lossy-page1-500px-A.TIF.jpg"),
        ("A.pdf", "page1-500px-A.pdf.jpg"),
        ("A.webm", "500px--A.webm.jpg"),
        ("A" * 160 + ".svg", "500px-thumbnail.svg.png"),
    ],
)
def test_asks_for_an_allowed_thumbnail(name, leaf):
    assert wiki_file(f"{UPLOADS}/e/ec/{name}").addresses[0] == f"{THUMBS}/e/ec/{name}/{leaf}"


def test_every_spelling_of_an_upload_shares_a_cache_entry():
    spellings = [
        f"{UPLOADS}/e/ec/A_(b).jpg",
        f"{UPLOADS}/e/ec/A_%28b%29.jpg".replace("https", "http"),
        f"{UPLOADS}/thumb/e/ec/A_(b).jpg/224px-A_(b).jpg?utm_source=x".removeprefix("https:"),
        f"{THUMBS}/e/ec/A_(b).jpg/960px-A_(b).jpg",
    ]
    assert len(set(map(cache_path, spellings))) == 1


def test_a_file_page_or_media_link_goes_through_its_own_wiki():
    redirect = "https://de.wikipedia.org/wiki/Special:Redirect/file/100%25_%C3%96l.jpg?width=500"
    page = wiki_file("https://de.m.wikipedia.org/wiki/Datei:100%25_%C3%96l.jpg")
    media = wiki_file("https://de.wikipedia.org/wiki/AC/DC#/media/Datei:100%25_Öl.jpg")
    assert (page.name, page.addresses, page.article_url) == ("100%_Öl.jpg", (redirect,), "")
    assert (media.addresses, media.article_url) == (
        (redirect,),
        "https://de.wikipedia.org/wiki/AC/DC",
    )
    assert wiki_file("https://en.wikipedia.org/wiki/Star_Trek:_Voyager") is None


def test_knows_wikimedias_hosts_from_look_alikes():
    assert all(map(is_wikimedia, ["en.wikipedia.org", "thumb.wikimedia.org"]))
    assert not any(map(is_wikimedia, ["notwikipedia.org", "wikipedia.org.example", "127.0.0.1"]))


def test_fetches_once_with_a_descriptive_agent(wiki, monkeypatch):
    monkeypatch.setenv("WITCAP_CONTACT", "editor@example.org")
    url = wiki.upload("Map.svg", PIXELS, leaf="500px-Map.svg.png")
    with pytest.raises(ImageError, match="isn't cached"):
        load(url, offline=True)
    assert (
        load(url)
        == load(url)
        == load(url, offline=True)
        == load(f"{wiki.url}/wiki/File:Map.svg")
        == PIXELS
    )
    assert sum(map(len, wiki.requests.values())) == 3
    assert all(
        agent.startswith("witcap-bot/") and "editor@example.org" in agent for agent in wiki.agents
    )


def test_falls_back_to_the_original_of_a_small_image(wiki):
    url = wiki.upload("Small.png", Reply(status=400))
    wiki.route("/wikipedia/commons/a/ab/Small.png", PIXELS)
    assert load(url) == PIXELS


@pytest.mark.parametrize("as_date", [False, True])
def test_obeys_retry_after(wiki, as_date):
    wait = formatdate(time.time() + 3, usegmt=True) if as_date else "1"
    assert (
        load(wiki.route("/a", Reply(status=429, headers={"Retry-After": wait}), PIXELS)) == PIXELS
    )
    first, second = wiki.requests["/a"]
    assert second - first >= 1


def test_leaves_alone_a_server_that_asks_for_a_long_wait(wiki):
    fetcher = Fetcher()
    for url in (
        wiki.route("/a", Reply(status=429, headers={"Retry-After": "3600"})),
        wiki.route("/b", PIXELS),
    ):
        with pytest.raises(FetchError) as error:
            fetcher.get(url)
        assert error.value.passing
    assert {path: len(times) for path, times in wiki.requests.items()} == {"/a": 1}


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (Reply(status=403), "WITCAP_CONTACT", 1),
        (Reply(status=404), "no such file", 1),
        (Reply(status=429), "429", fetch.ATTEMPTS),
        (Reply(status=502), "502", fetch.ATTEMPTS),
        (Reply(fault="stall"), "stalled", fetch.ATTEMPTS),
        (Reply(PIXELS, fault="cut"), "connection failed", fetch.ATTEMPTS),
        (Reply(status=302, headers={"Location": "/a"}), "loop", fetch.MAX_REDIRECTS + 1),
        (Reply(headers={"Content-Length": 200_000_001}), "200 MB", 1),
        (Reply(b"<!DOCTYPE html><p>Log in"), "HTML page", 1),
    ],
)
def test_faults_get_bounded_tries_and_stay_out_of_the_cache(
    wiki, monkeypatch, reply, message, tries
):
    if reply.fault == "stall":
        monkeypatch.setattr(fetch, "STALL_SECONDS", 0.3)
    url = wiki.route("/a", reply)
    with pytest.raises(ImageError, match=message):
        load(url)
    assert len(wiki.requests["/a"]) == tries
    assert not cache_path(url).exists()


def test_the_size_limit_holds_when_no_length_is_stated(wiki, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_BYTES", 1000)
    with pytest.raises(FetchError, match="use a smaller copy"):
        load(wiki.route("/a", Reply(bytes(5000), fault="endless")))


def test_waits_long_enough_to_keep_to_the_bandwidth(wiki, monkeypatch):
    waits = []
    monkeypatch.setattr(fetch.time, "sleep", waits.append)
    monkeypatch.setattr(fetch.time, "monotonic", lambda: 100.0)
    Fetcher().get(wiki.route("/a", bytes(6_250_000)))
    assert max(waits) == pytest.approx(2.0)  # 50 Mbit at 25 Mbit/s
