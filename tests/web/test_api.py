import base64
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
import toy
from wiki_server import Reply, WikiServer

from witcap.index.search import Index
from witcap.web import guard

UPLOAD = {
    "image": "Kalo_tower.png",
    "image_base64": base64.b64encode(toy.image_bytes("blue")).decode(),
}
MORE_ROUTES = ("preview", "articles", "page/check", "page/edit")


@pytest.fixture
def post(site):
    return lambda route, body, **options: httpx.post(
        f"{site.url}/api/{route}", json=body, timeout=60, **options
    )


def test_captions_ranks_and_searches(post):
    best = post("caption", UPLOAD | {"title": "Kalo"}).json()["captions"][0]
    assert (
        "blue tower" in best["text"]
        and best["wikitext"] == f"[[File:Kalo tower.png|thumb|{best['text']}]]"
    )
    ranking = post(
        "rank", UPLOAD | {"captions": ["A red house", " ", "A blue tower in Kalo"]}
    ).json()["ranking"]
    assert [line["line"] for line in ranking] == [3, 1]
    (hit,) = post("search", {"text": "A blue house", "top": 1}).json()["ranking"]
    assert " blue " in hit["caption"] and hit["preview"].startswith("data:image/jpeg")


def test_suggests_alt_text(post, small_model, article_url):
    small_model.says = ["A plain square in Vesu."]
    (best,) = post("alt", UPLOAD | {"caption": "Kalo"}).json()["captions"]
    assert best["wikitext"] == "[[File:Kalo tower.png|thumb|alt=Plain square|Kalo]]"
    assert post("alt", UPLOAD | {"without": ["image"]}).status_code == 422
    request = {"article": article_url, "limit": 1, "suggest_alt": True}
    (figure,) = post("page", request).json()["figures"]
    assert figure["alts"][0]["wikitext"].endswith("|alt=Plain square|A red house in Kalo]]")


def test_checks_a_caption(post):
    result = post("check", UPLOAD | {"caption": "The tower in 1982", "date": "1914"}).json()
    assert result["verdict"] == "conflict" and result["claims"][-1]["quote"] == "Date: 1914"
    assert result["marks"] == [["The tower in ", "supported"], ["1982", "conflict"]]


def test_reviews_an_article_whole_or_in_parts(post, article_url):
    assert post("page", {"article": article_url}).json()["figures"][0]["verdict"] == "missing"
    part = post("page", {"article": article_url, "offset": 1, "limit": 1}).json()
    assert (part["total"], [figure["section"] for figure in part["figures"]]) == (5, ["Towers"])


def test_describes_itself(site):
    paths = httpx.get(f"{site.url}/openapi.json").json()["paths"]
    assert {path for path in paths if "/collection/" not in path} == {
        f"/api/{r}" for r in ("caption", "alt", "check", "rank", "search", "page", *MORE_ROUTES)
    }


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("caption", {}, 422, "image_base64"),
        ("caption", UPLOAD | {"n": 0}, 422, "“n” must be at least 1."),
        ("caption", {"image_base64": ""}, 400, "empty"),
        ("caption", {"image_base64": base64.b64encode(b"<svg/>").decode()}, 400, "SVG"),
        ("caption", UPLOAD | {"context": "a" * 1_000_001}, 400, "1 MB"),
        ("check", UPLOAD | {"caption": " "}, 422, "“caption” is blank"),
        ("rank", UPLOAD | {"captions": [" "]}, 400, "no captions"),
        ("search", {"text": " "}, 422, "“text” is blank"),
    ],
)
def test_bad_requests_are_explained(post, route, body, status, cause):
    response = post(route, body)
    assert response.status_code == status and cause in response.json()["error"]


def test_never_reads_a_path_from_a_request(post, tiny, wiki):
    for address in (str(tiny.image), tiny.image.as_uri()):
        assert "isn't a web address" in post("caption", {"image": address}).json()["error"]
        assert "isn't a web address" in post("page", {"article": address}).json()["error"]
        assert post("preview", {"image": address}).status_code == 400
    (title,) = post("articles", {"articles": [str(tiny.image)]}).json()["articles"]
    assert title.startswith("https://en.wikipedia.org/wiki/")
    figure = f'<figure typeof="mw:File"><img src="{tiny.image.as_uri()}"></figure>'
    url = wiki.route("/saved", f'<section data-mw-section-id="0">{figure}</section>'.encode())
    (listed,) = post("page", {"article": url}).json()["figures"]
    assert "isn't a web address" in listed["error"] and listed["preview"] is None


def test_fetches_only_from_allowed_hosts_even_when_redirected(post, wiki):
    with WikiServer() as other:
        forbidden = other.route("/a.png", toy.image_bytes())
        redirect = wiki.route("/moved.png", Reply(status=302, headers={"Location": forbidden}))
        for address in (forbidden, redirect):
            assert "--allow-host" in post("caption", {"image": address}).json()["error"]
        assert not other.requests
        other.shutdown()
    assert post("caption", {"image": wiki.upload("Kalo.png", toy.image_bytes())}).status_code == 200


def test_refuses_other_hosts_and_origins(post, site):
    assert httpx.get(site.url, headers={"Host": "rebound.example"}).status_code == 403
    origins = ["http://other.example", "null", "http://127.0.0.1:1", site.url]
    assert [post("caption", UPLOAD, headers={"Origin": o}).status_code for o in origins] == [
        403,
        403,
        403,
        200,
    ]


def test_limits_the_upload(post, site, monkeypatch):
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 100)
    assert post("caption", UPLOAD).status_code == 413
    assert httpx.post(f"{site.url}/api/caption", content=iter([b"{}"])).status_code == 411


def test_too_many_requests_get_a_503_and_the_rest_are_served(post, site, monkeypatch):
    release, search = threading.Event(), Index.images
    monkeypatch.setattr(Index, "images", lambda *given: release.wait(60) and search(*given))
    statuses = []
    with ThreadPoolExecutor(guard.MAX_WAITING + 3) as pool:
        pending = [
            pool.submit(post, "search", {"text": "red"}) for _ in range(guard.MAX_WAITING + 3)
        ]
        for finished in as_completed(pending):
            statuses.append(finished.result().status_code)
            if len(statuses) == 3:
                release.set()
    assert statuses == [503] * 3 + [200] * guard.MAX_WAITING


def test_the_command_listens_on_loopback_and_stops_on_ctrl_c(witcap, tiny):
    options = [*map(str, tiny.caption_options), "--matcher", str(tiny.matcher)]
    command = [sys.executable, "-m", "witcap", "serve", "--port", "0", *options]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            assert httpx.post(f"{url}/api/caption", json=UPLOAD, timeout=60).status_code == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        witcap("serve", "--port", taken.getsockname()[1]).assert_error("--port")


def test_a_choice_that_is_saved_doesnt_undo_later_links(site, real_wiki):
    text = "[[File:Red.png|thumb|{}]][[File:Blue.png|thumb|{}]]"
    revision, saved = real_wiki.edit("Linked", text.format("Old", "Old")), "In [[Kalo]]"
    real_wiki.edit("Linked", text.format("In [[Kalo town|Kalo]]", "Old"))
    choices = [
        {"position": 1, "caption": saved, "wikitext": True, "earlier": [saved]},
        {"position": 2, "caption": "New"},
    ]
    asked = {"article": real_wiki.link("Linked"), "revision": str(revision), "choices": choices}
    reply = httpx.post(f"{site.url}/api/page/edit", json=asked, timeout=60).json()
    assert reply["fields"]["wpTextbox1"] == text.format("In [[Kalo town|Kalo]]", "New")
