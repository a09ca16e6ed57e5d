import os
import time
from email.utils import formatdate

import pytest
from toy import image_bytes
from wiki_server import API, Reply

from witcap.errors import FetchError, ImageError
from witcap.figure import ImageRef
from witcap.store.caches import FETCHED
from witcap.wiki.addresses import is_wikimedia, wiki_file, wiki_name
from witcap.wiki.client import api, fetch
from witcap.wiki.client.cached import Client, cache_path
from witcap.wiki.client.fetch import Fetcher

PIXELS = image_bytes()
UPLOADS = "https://upload.wikimedia.org/wikipedia/commons"
THUMBS = "https://thumb.wikimedia.org/wikipedia/commons/thumb"


def load(url, **options):
    return Client(**options).images.load(ImageRef(url, url)).data


@pytest.mark.parametrize(
    ("name", "leaf"),
    [
        ("A.jpg", "500px-A.jpg"),
        ("A.svg", "500px-A.svg.png"),
        ("A.TIF", "lossy-page1-500px-A.TIF.jpg"),
        ("A.pdf", "page1-500px-A.pdf.jpg"),
        ("A.webm", "500px--A.webm.jpg"),
        ("A.mpg", "500px--A.mpg.jpg"),
        ("A.stl", "500px-A.stl.png"),
        ("A.webp", "500px-A.webp.png"),
        ("A" * 160 + ".svg", "500px-thumbnail.svg.png"),
    ],
)
def test_asks_for_an_allowed_thumbnail(name, leaf):
    assert wiki_file(f"{UPLOADS}/e/ec/{name}").addresses[0] == f"{THUMBS}/e/ec/{name}/{leaf}"


@pytest.mark.parametrize(
    ("name", "leaf"),
    [
        ("A.djvu", "page2-{}px-A.djvu.jpg"),
        ("A.tif", "lossless-page3-{}px-A.tif.png"),
        ("A.svg", "langzh-hans-{}px-A.svg.png"),
        ("A.ogv", "{}px-seek%3D3.367-A.ogv.jpg"),
    ],
)
def test_a_thumbnail_keeps_its_page_language_or_time(name, leaf):
    found = wiki_file(f"{UPLOADS}/thumb/e/ec/{name}/{leaf.format(220)}")
    assert found.name == name
    assert found.addresses == tuple(
        f"{THUMBS}/e/ec/{name}/{leaf.format(w)}" for w in (500, 330, 250)
    )


@pytest.mark.parametrize(
    ("path", "name", "use"),
    [
        ("Special:FilePath/A_b.webp?width=80", "A_b.webp", 1),
        ("Spezial:Dateipfad/A.jpg", "A.jpg", 1),
        ("Special:Redirect/file/Kalo:_east.jpg", "Kalo:_east.jpg", 1),
        ("Kalo#/media/File:A.stl/2", "A.stl", 2),
        ("Kalo#mediaviewer/File:A.mpg", "A.mpg", 1),
    ],
)
def test_knows_a_files_other_links(path, name, use):
    found = wiki_file(f"https://de.wikipedia.org/wiki/{path}")
    assert (found.name, found.use) == (name, use)


@pytest.mark.parametrize(
    ("saved", "name"),
    [
        ("500px-Barn_owl.jpg", "Barn_owl.jpg"),
        ("330px-Map.svg.png", "Map.svg"),
        ("page2-250px-Book.pdf.jpg", "Book.pdf"),
        ("500px--Film.webm.jpg", "Film.webm"),
        ("Image_of_Kalo.png", "Image_of_Kalo.png"),
        ("image (2).png", ""),
        ("500px-thumbnail.jpg", ""),
    ],
)
def test_a_saved_thumbnail_gives_its_files_name(saved, name):
    assert wiki_name(saved) == name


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
    assert (page.name, page.addresses[0], page.article_url) == ("100%_Öl.jpg", redirect, "")
    assert (media.addresses[0], media.article_url) == (
        redirect,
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


def test_a_replaced_file_is_noticed_once_its_copy_is_a_minute_old(wiki):
    def age():
        for path, _ in FETCHED.files():
            os.utime(path, (0, time.time() - 100))

    url, blue = wiki.route("/a", PIXELS, image_bytes("green")), image_bytes("blue")
    assert load(url) == PIXELS
    age()
    assert load(url) == load(url) == PIXELS and len(wiki.requests["/a"]) == 2  # it said 304
    Client().keep(url)
    wiki.route("/a", Reply(blue, modified=time.time()))
    age()
    assert load(url, is_live=True) == blue
    assert load(url) == PIXELS  # as the corpus has it
    wiki.route("/a", Reply(status=502))
    age()
    assert load(url, is_live=True) == blue
    wiki.route("/a", Reply(PIXELS, modified=time.time() - 50))
    assert load(url, is_live=True) == PIXELS


@pytest.mark.parametrize("contact", ["", "editor@example.org"])
def test_the_first_429_says_what_would_end_the_waiting(wiki, monkeypatch, noted, contact):
    monkeypatch.setenv("WITCAP_CONTACT", contact)
    assert load(wiki.route("/a", Reply(status=429), Reply(status=429), PIXELS)) == PIXELS
    assert ["WITCAP_CONTACT" in note for note in noted] == ([] if contact else [True])


def test_falls_back_to_the_original_of_a_small_image(wiki):
    url = wiki.upload("Small.png", Reply(status=400))
    wiki.route("/wikipedia/commons/a/ab/Small.png", PIXELS)
    assert load(url) == PIXELS
    asked = [path.rpartition("/")[2] for path in wiki.requests]
    assert asked == ["500px-Small.png", "330px-Small.png", "250px-Small.png", "Small.png"]


def test_a_narrower_thumbnail_spares_the_original(wiki):
    assert load(wiki.upload("Small.png", PIXELS, leaf="330px-Small.png")) == PIXELS
    assert len(wiki.requests) == 2


def test_an_unattended_job_stands_back_while_the_wiki_lags(wiki):
    lagging = Reply(b'{"error": {"code": "maxlag"}}', headers={"Retry-After": "1"})
    wiki.route(API, lagging, b'{"query": {"pages": []}}')
    client = Client(fetcher=Fetcher(is_unattended=True))
    assert api.query(wiki.url, client, titles="Kalo") == {"pages": []}
    first, second = wiki.requests[API]
    assert second - first >= 1


@pytest.mark.parametrize(("code", "passing"), [("ratelimited", True), ("invalidcategory", False)])
def test_an_apis_refusal_isnt_cached(wiki, code, passing):
    wiki.route(API, b'{"error": {"code": "%s"}}' % code.encode(), b'{"query": {}}')
    with pytest.raises(FetchError, match=code) as refusal:
        api.query(wiki.url, Client())
    assert refusal.value.passing == ("later" in str(refusal.value)) == passing
    assert api.query(wiki.url, Client()) == {}


@pytest.mark.parametrize("as_date", [False, True])
def test_obeys_retry_after(wiki, as_date):
    wait = formatdate(time.time() + 3, usegmt=True) if as_date else "1"
    assert (
        load(wiki.route("/a", Reply(status=429, headers={"Retry-After": wait}), PIXELS)) == PIXELS
    )
    first, second = wiki.requests["/a"]
    assert second - first >= 1


def test_leaves_alone_a_server_that_asks_for_a_long_wait(wiki):
    """Even another fetcher does, as a later batch or a later run has."""
    for url in (
        wiki.route("/a", Reply(status=429, headers={"Retry-After": "9" * 30})),
        wiki.route("/b", PIXELS),
    ):
        with pytest.raises(FetchError) as error:
            Fetcher().get(url)
        assert error.value.passing
    assert {path: len(times) for path, times in wiki.requests.items()} == {"/a": 1}


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (Reply(status=403), "WITCAP_CONTACT", 1),
        (Reply(status=404), "no such file", 1),
        (Reply(status=429), "429.*WITCAP_CONTACT", fetch.ATTEMPTS),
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
