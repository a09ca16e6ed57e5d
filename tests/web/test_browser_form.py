"""The tools for one image, as a new user tries them."""

import base64
import random
import re
import socket
import tarfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import toy
from playwright.sync_api import expect

from witcap import Sources, build_index
from witcap.index.search import Index
from witcap.web import guard

BLUE = {"name": "Kalo_tower.png", "mimeType": "image/png", "buffer": toy.image_bytes("blue")}
RED = {"name": "Vesu_house.png", "mimeType": "image/png", "buffer": toy.image_bytes("red")}
PDF = {"name": "Book.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7"}


def suggest(page):
    with page.expect_response("**/api/caption") as answered:
        page.get_by_role("button", name="Suggest captions").click()
    expect(page.locator(".suggestions > li")).to_have_count(5)
    return answered.value.json()


def test_one_images_context_doesnt_pass_to_the_next(page, article_url):
    title, text = page.get_by_label("Article title"), page.get_by_label("Text around")
    title.fill("Kalo")
    text.fill("Kalo has a tower.")
    page.set_input_files("#file", BLUE)
    assert suggest(page)["context"]["page_title"] == "Kalo"
    page.get_by_label("The file's description").fill("Typed after the result")
    page.set_input_files("#file", RED)
    assert set(suggest(page)["context"].values()) == {"", RED["name"]}

    page.reload()
    page.get_by_text("What you typed for earlier images").click()
    page.get_by_role("button", name="Bring it back").click()
    expect(text).to_have_value("Kalo has a tower.")
    page.get_by_label("Section").fill("Mine")
    page.get_by_label("Or a Wikimedia link").fill(f"{article_url}#/media/File:Kalo_tower.png")
    context = suggest(page)["context"]
    assert (context["section_title"], context["section_text"]) == (
        "Towers",
        "Kalo is a town with a tower.",
    )


def test_an_image_that_is_chosen_meanwhile_gets_none_of_the_last_ones_results(page):
    held = []
    page.route("**/api/caption", lambda route: held.append(route), times=1)
    page.set_input_files("#file", BLUE)
    page.get_by_label("The file's description").fill("A blue tower")
    with page.expect_request("**/api/caption"):
        page.get_by_role("button", name="Suggest captions").click()
    with page.expect_event("requestfailed"):
        page.set_input_files("#file", RED)
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()
    expect(page.locator("#fault")).to_be_hidden()
    assert suggest(page)["context"]["file_description"] == ""


PASTE_FROM_WORD = """async (field) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", "Words");
  const picture = new OffscreenCanvas(9, 9);
  picture.getContext("2d");
  clipboardData.items.add(new File([await picture.convertToBlob()], "image.png"));
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_the_photo_and_its_text_outlive_whatever_is_no_new_image(page, wiki):
    page.set_input_files("#file", BLUE)
    page.get_by_label("Article title").fill("Kalo")
    first, link = suggest(page), page.get_by_label("Or a Wikimedia link")
    page.set_input_files("#file", PDF)
    expect(page.get_by_role("alert")).to_contain_text("Book.pdf")
    link.fill(f"{wiki.url}/wiki/File:Lost.png"), link.blur()
    expect(page.get_by_role("alert")).to_contain_text("no such file")
    link.fill(" "), link.blur()
    page.get_by_label("Text around").evaluate(PASTE_FROM_WORD)
    assert suggest(page) == first

    with page.context.expect_page() as opened:
        page.evaluate("void open(location.href)")  # it copies sessionStorage, as duplicating does
    twin = opened.value
    assert suggest(twin) == first
    twin.set_input_files("#file", RED)
    assert suggest(twin)["image"] == RED["name"]
    page.reload()
    assert suggest(page) == first


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_steps_mixes_up_or_loses_typed_text(page, wiki, seed):
    chance, owners, asked, images = random.Random(seed), {}, [], []
    page.on("request", lambda r: r.url.endswith("/caption") and asked.append(r.post_data_json))
    link = page.get_by_label("Or a Wikimedia link")
    fields = [page.locator(f"#{name}") for name in ("title", "context", "description", "date")]

    def choose():
        images.append(name := f"Image{len(images)}.png")
        if chance.random() < 0.5:
            page.set_input_files("#file", BLUE | {"name": name})
        else:
            link.fill(wiki.route(f"/{name}", BLUE["buffer"])), link.blur()

    def settle():
        expect(page.locator("#drop[aria-busy=true]")).to_have_count(0)

    def write():
        settle()
        owners[word := f"word{len(owners)}x"] = images[-1]
        (field := chance.choice(fields)).fill(f"{field.input_value()} {word}")

    def fail():
        settle()
        if chance.random() < 0.5:
            page.set_input_files("#file", PDF)
        else:
            link.fill(f"{wiki.url}/lost.png"), link.blur(), settle(), link.fill("")
        settle()

    def submit():
        page.get_by_role("button", name="Suggest captions").click()

    def reload():
        settle()
        page.reload()

    for step in (choose, *chance.choices([choose, write, write, fail, submit, reload], k=40)):
        step()
    with page.expect_request("**/api/caption"):  # a response might be one from before a reload
        submit()
    expect(page.locator(".suggestions > li")).to_have_count(5)
    assert len(asked) > 1 and len(set(owners.values())) > 1
    for request in asked:
        sent = re.findall(r"word\d+x", " ".join(request.values()))
        assert all(request["image"].endswith(owners[word]) for word in sent)
    kept = [page.locator("#aside").text_content(), *(field.input_value() for field in fields)]
    assert sorted(re.findall(r"word\d+x", " ".join(kept))) == sorted(owners)


def test_alt_texts_wikitext_keeps_the_figures_caption(page, real_wiki, small_model):
    link = "[[File:Red.png|thumb|left|{}The [[tower]]<ref>A book</ref>]]"
    real_wiki.edit("Described", link.format(""))
    page.get_by_role("link", name="Alt text").click()
    page.get_by_label("Or a Wikimedia link").fill(
        f"{real_wiki.link('Described')}#/media/File:Red.png"
    )
    page.get_by_role("button", name="Suggest alt text").click()
    (copy := page.get_by_role("button", name="Copy wikitext").first).click()
    expect(copy).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == link.format(
        "alt=Red tower: red house|"
    )


def test_a_media_link_gives_the_same_each_time(page, article_url):
    page.get_by_label("Or a Wikimedia link").fill(f"{article_url}#/media/File:Kalo_tower.png")
    first = suggest(page)
    assert first["context"]["page_description"] == "Kalo is a town." and suggest(page) == first
    page.reload()
    assert suggest(page) == first


def test_a_link_whose_article_is_lost_gets_a_note(page, wiki):
    wiki.upload("Kalo.png", toy.image_bytes())
    page.get_by_label("Or a Wikimedia link").fill(f"{wiki.url}/wiki/Lost#/media/File:Kalo.png")
    suggest(page)
    note = page.locator("#results .note").first
    expect(note).to_contain_text("Going on without the article's text")
    expect(note).not_to_contain_text("rest.php")
    page.get_by_role("link", name="Rank").click()
    page.get_by_label("Captions, one on each line").fill("A red house")
    page.get_by_role("button", name="Rank captions").click()
    expect(note).to_contain_text("Going on without the article's text")


def test_five_wrong_captions_are_said_not_to_fit(page):
    page.get_by_role("link", name="Rank").click()
    page.set_input_files("#file", BLUE)
    page.get_by_label("Text around").fill("Kalo tower, built 1914.")
    wrong = [
        "Yellow house, Vesu",
        "Yellow church",
        "Green bridge, Rio de Janeiro",
        "White house",
        "Orange bridge",
    ]
    page.get_by_label("Captions, one on each line").fill("\n".join(wrong))
    page.get_by_role("button", name="Rank captions").click()
    expect(page.get_by_text("None fits")).to_be_visible()


def test_wikitext_has_the_files_real_name_or_asks_for_it(page):
    copy = page.get_by_role("button", name="Copy wikitext").first

    def copied():
        copy.click()
        expect(copy).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    page.set_input_files("#file", BLUE | {"name": "500px-Kalo_tower.svg.png"})
    expect(page.get_by_label("Its name on the wiki")).to_have_value("Kalo_tower.svg")
    suggest(page)
    assert copied().startswith("[[File:Kalo tower.svg|thumb|")

    page.set_input_files("#file", BLUE | {"name": "image.png"})
    suggest(page)
    copy.click()
    expect(page.get_by_role("alert")).to_contain_text("What is this file called")
    page.keyboard.type("File:Kalo_keep.jpg")
    assert copied().startswith("[[File:Kalo keep.jpg|thumb|")


def test_text_and_results_outlive_a_tab_back_and_a_reload(page):
    page.set_input_files("#file", BLUE)
    page.get_by_label("Article title").fill("Kalo")
    first = suggest(page)
    texts = [caption["text"] for caption in first["captions"]]
    page.get_by_role("link", name="Check", exact=True).click()
    page.get_by_label("The caption to check").fill("A blue tower")
    page.get_by_role("button", name="Check the caption").click()
    expect(page.locator(".present")).to_have_text("A blue tower")

    page.reload()
    assert page.url.endswith("#check")
    expect(page.get_by_label("The caption to check")).to_have_value("A blue tower")
    expect(page.locator(".present")).to_have_text("A blue tower")
    page.go_back()
    expect(page.locator(".caption")).to_have_text(texts)
    page.get_by_role("link", name="API").click()
    page.go_back()
    expect(page.locator(".caption")).to_have_text(texts)
    expect(page.locator("#preview")).to_be_visible()
    assert suggest(page) == first


def test_errors_are_in_view_and_in_plain_words(page, wiki):
    page.set_viewport_size({"width": 360, "height": 500})
    alert = page.get_by_role("alert")
    page.get_by_label("Or a Wikimedia link").fill(link := f"{wiki.url}/wiki/File:Lost.png")
    page.keyboard.press("Enter")
    expect(alert).to_have_text(re.compile(f"^{link}: .*no such file"))
    expect(alert).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Check", exact=True).click()
    page.set_input_files("#file", BLUE)
    page.get_by_label("The caption to check").fill("a" * 2001)
    page.get_by_role("button", name="Check the caption").click()
    expect(alert).to_have_text("“caption” is over 2,000 characters long; shorten it.")
    expect(alert).to_be_in_viewport(ratio=1)


def test_a_tiff_has_a_preview(page):
    tiff = {"name": "scan.tif", "mimeType": "image/tiff", "buffer": toy.image_bytes("red", "TIFF")}
    page.set_input_files("#file", tiff)
    expect(page.locator("#preview")).to_have_js_property("naturalWidth", 40)


def search(page, site, index):
    site.service._captioner.index = Index(Path(index))
    page.get_by_role("link", name="Search").click()
    page.get_by_label("What should the image show?").fill("A red house")
    page.keyboard.press("Enter")


def test_images_from_inside_a_source_have_previews(page, site, tiny):
    with tarfile.open("shard.tar", "w") as archive:
        archive.add(tiny.image, "0.png")
        Path("0.txt").write_text("A house")
        archive.add("0.txt")
    build_index(Sources(["shard.tar"]), Path("own"), tiny.embedder, images=True)
    Path("shard.tar").unlink()
    search(page, site, "own")
    expect(page.locator(".grid img")).to_have_js_property("naturalWidth", 40)


def test_the_advice_for_a_search_with_no_images_is_a_command_that_works(page, site, tiny, witcap):
    build_index(Sources([tiny.val]), Path("words"), tiny.embedder)
    search(page, site, "words")
    expect(page.get_by_role("alert")).to_contain_text("witcap serve --index pictures-index")
    build = re.search("`witcap (index build .*?)`", page.get_by_role("alert").inner_text())[1]
    Path("PICTURES").mkdir()
    Path("PICTURES/red.png").write_bytes(toy.image_bytes())
    assert witcap(*build.split(), "--embedder", tiny.embedder).status == 0
    search(page, site, "pictures-index")
    expect(page.locator(".grid img")).to_have_count(1)


def test_the_badges_have_a_legend(page):
    badges = page.locator(".legend .badge:visible")
    expect(badges).to_have_text(["supported", "unverified", "conflict"])
    page.get_by_role("link", name="Articles").click()
    expect(badges).to_contain_text(["conflict", "missing", "doubtful", "fits", "unchecked"])


def test_the_api_pages_examples_work(page, site, real_wiki, small_model):
    """Those that name an article are sent for one on the test's wiki."""
    real_wiki.edit("Barn owl", "[[File:White.png|thumb|An owl]]")
    page.goto(f"{site.url}/docs")
    blocks = page.locator(".opblock").filter(has_not_text="/collection/")
    expect(blocks).to_have_count(10)
    for block in blocks.all():
        block.locator(".opblock-summary-control").click()
        block.get_by_role("button", name="Try it out").click()
        body = block.locator("textarea")
        expect(body).to_have_value(re.compile("."))
        body.fill(body.input_value().replace("https://en.wikipedia.org", real_wiki.url))
        with page.expect_response("**/api/**") as answered:
            block.get_by_role("button", name="Execute").click()
        assert answered.value.status == 200, answered.value.text()
        block.locator(".opblock-summary-control").click()


@pytest.mark.parametrize("are_over", [False, True])
def test_stalled_uploads_hold_no_place_and_time_out(page, site, monkeypatch, are_over):
    monkeypatch.setattr(guard, "STALL_SECONDS", 0.2 if are_over else 600)
    url = httpx.URL(site.url)
    head = (
        f"POST /api/caption HTTP/1.1\r\nHost: {url.netloc.decode()}\r\nContent-Length: 9999\r\n\r\n"
    )
    with ExitStack() as stack:
        address = (url.host, url.port)
        uploads = [
            stack.enter_context(socket.create_connection(address, 30))
            for _ in range(guard.MAX_WAITING)
        ]
        for upload in uploads:
            upload.sendall(head.encode() + base64.b64encode(BLUE["buffer"]))
        page.set_input_files("#file", BLUE)
        suggest(page)
        if are_over:
            assert {upload.recv(12) for upload in uploads} == {b"HTTP/1.1 408"}
