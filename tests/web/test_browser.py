"""The web page, in a real browser."""

import base64

import toy
from playwright.sync_api import expect

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(2)>"
FILE = {"name": "Kalo_tower.png", "mimeType": "image/png", "buffer": toy.image_bytes("blue")}


def test_a_dropped_image_gets_five_suggestions_to_copy(page):
    page.evaluate(
        """(encoded) => {
            const dataTransfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0));
            dataTransfer.items.add(new File([bytes], "Kalo_tower.png", { type: "image/png" }));
            document.getElementById("drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        base64.b64encode(FILE["buffer"]).decode(),
    )
    page.get_by_label("Article title").fill("Kalo")
    page.get_by_role("button", name="Suggest captions").click()
    expect(page.locator(".suggestions > li")).to_have_count(5)
    best = page.locator(".caption").first.inner_text()
    assert "blue tower" in best
    for label, copied in (
        ("Copy: ", best),
        ("Copy wikitext: ", f"[[File:Kalo tower.png|thumb|{best}]]"),
    ):
        button = page.get_by_role("button", name=label).first
        button.click()
        expect(button).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == copied
    assert (
        page.locator(".neighbours a")
        .first.get_attribute("href")
        .startswith("https://en.wikipedia.org/wiki/")
    )


def test_works_by_keyboard_on_a_narrow_screen(page, article_url):
    page.set_viewport_size({"width": 340, "height": 640})
    for _ in range(10):  # seven tools, the API link and the file chooser come first
        page.keyboard.press("Tab")
    page.keyboard.type(f"{article_url}#/media/File:Kalo_tower.png")
    page.keyboard.press("Enter")
    expect(page.locator(".suggestions > li")).to_have_count(5)
    expect(page.get_by_label("Section")).to_have_value("Towers")
    for _ in range(9):  # six fields, the button and the first verdict
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("Copied")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_unsupported_names_are_highlighted_and_markup_stays_text(page, monkeypatch):
    text = f"A tower in Kalo near Vienna {SCRIPT}"
    proposal = toy.proposal(text)
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    page.locator("#file").set_input_files(FILE)
    page.get_by_role("button", name="Suggest captions").click()
    expect(page.locator(".caption")).to_have_text(text)
    expect(page.locator(".caption mark")).to_contain_text(["Vienna", "alert"])
    expect(page.locator("#results script, #results img")).to_have_count(0)


def test_checks_a_caption(page):
    page.get_by_role("link", name="Check", exact=True).click()
    page.locator("#file").set_input_files(FILE)
    page.get_by_label("Date").fill("1914")
    page.get_by_label("The caption to check").fill(f"The tower in 1982, {SCRIPT}")
    page.get_by_role("button", name="Check the caption").click()
    expect(page.locator("h2 .badge")).to_have_text("conflict")
    expect(page.locator(".present mark.conflict")).to_have_text("1982")
    expect(page.locator(".present")).to_contain_text(SCRIPT)
    expect(page.locator(".claims q").last).to_have_text("Date: 1914")


def test_ranks_and_searches(page):
    page.get_by_role("link", name="Rank").click()
    page.locator("#file").set_input_files(FILE)
    page.get_by_label("Captions, one on each line").fill(f"{SCRIPT}\nA blue tower in Kalo")
    page.get_by_role("button", name="Rank captions").click()
    expect(page.locator(".caption")).to_have_text(["A blue tower in Kalo", SCRIPT])
    page.get_by_role("link", name="Search").click()
    page.get_by_label("What should the image show?").fill("A green house")
    page.keyboard.press("Enter")
    expect(page.locator(".grid img")).to_have_count(12)


def test_checks_an_article(page, article_url):
    page.get_by_role("link", name="Article").click()
    page.get_by_label("Article link").fill(article_url)
    page.keyboard.press("Enter")
    expect(page.locator(".meta > .badge")).to_contain_text(
        ["missing", "doubtful", "unchecked", "fits", "fits"]
    )
    expect(page.locator(".present").nth(1)).to_contain_text("<script>alert(1)</script>")


def test_errors_are_shown(page):
    page.get_by_role("button", name="Suggest captions").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose an image")
    page.locator("#file").set_input_files(FILE | {"buffer": b"<html>"})
    expect(page.get_by_role("alert")).to_contain_text("an HTML page")


def test_the_openapi_page_needs_no_other_site(page, site):
    page.goto(f"{site.url}/docs")
    expect(page.locator(".opblock")).to_have_count(19)


def test_alt_text_for_an_image_and_for_an_article(page, small_model, article_url):
    small_model.says = ["A plain square."]
    page.get_by_role("link", name="Alt text").click()
    page.set_input_files("#file", FILE)
    page.get_by_label("Its caption, which").fill("Kalo")
    page.get_by_role("button", name="Suggest alt text").click()
    page.get_by_role("button", name="Copy wikitext: Plain square").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "[[File:Kalo tower.png|thumb|alt=Plain square|Kalo]]"

    page.get_by_role("link", name="Article").click()
    page.get_by_label("Article link").fill(article_url)
    page.get_by_label("Suggest alt text where").check()
    page.get_by_role("button", name="Check the article").click()
    expect(page.get_by_text("It has no alt text of its own.")).to_have_count(5)
    page.get_by_text("with nothing urgent").click()
    expect(page.get_by_role("button", name="Copy: Plain square")).to_have_count(4)
