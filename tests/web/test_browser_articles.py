"""Reviewing articles in the browser, and taking an edit to a real MediaWiki."""

import threading

import httpx
import mediawiki
import pytest
import toy
from playwright.sync_api import expect
from wiki_server import API, Reply

from witcap.review.reviewer import Reviewer

TOWN = """Kalo is a town with a [[tower]].

[[File:Red.png|thumb|A red tower in Kalo]]

== Towers ==
[[File:Blue.png|thumb|upright|The blue [[tower]] of ''Kalo'' in 1982<ref>Æ book</ref>]]

It is old.
"""


def check(page, articles):
    page.get_by_role("link", name="Articles").click()
    page.get_by_label("Article links").fill(articles)
    page.get_by_role("button", name="Check the articles").click()


def finished(page, figures):
    expect(page.locator(".figure")).to_have_count(figures)
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()


def show_changes(page, file_name):
    with page.context.expect_page() as opened:
        page.get_by_role("button", name=f"Show changes: {file_name}").click()
    expect(opened.value.locator("table.diff")).to_be_visible()
    return opened.value


def test_from_a_category_to_a_diff_of_one_caption(page, real_wiki):
    real_wiki.edit("Calm town", "[[File:Green.png|thumb|A green tower in Kalo]][[Category:Towns]]")
    real_wiki.edit("Kalo town", text := f"{TOWN}[[Category:Towns]]")
    real_wiki.edit("Calo town", "#REDIRECT [[Kalo town]]\n[[Category:Towns]]")
    check(page, real_wiki.link("Category:Towns"))
    finished(page, 3)

    expect(page.locator(".rest .figure")).to_have_count(2)
    worst = page.locator(".figure:visible")
    expect(worst).to_contain_text("The file's description: A tower in Kalo")
    expect(worst.locator(".present mark.conflict")).to_have_text("1982")
    expect(page.get_by_role("button", name="Show changes: Blue.png")).to_be_disabled()
    typed, verdict = worst.get_by_label("Your caption"), worst.locator(".checked summary .badge")
    expect(typed).to_have_value("The blue tower of Kalo in 1982")
    typed.fill("The blue tower of Kalo in 1941")
    expect(verdict).to_have_text("conflict")
    typed.press("Backspace"), typed.press("Backspace"), typed.press_sequentially("14")
    expect(worst.locator(".checked summary")).to_contain_text("1914")
    expect(verdict).not_to_have_text("conflict")

    page.reload()
    real_wiki.edit("Kalo town", text := text.replace("It is old.", "It is very old."))
    diff = show_changes(page, "Blue.png")
    expect(diff.locator("td.diff-deletedline")).to_have_count(1)
    expect(diff.locator("td.diff-addedline")).to_have_text(
        TOWN.splitlines()[5].replace("1982", "1914")
    )
    assert diff.locator("#wpTextbox1").input_value().rstrip() == text.replace("1982", "1914")
    expect(diff.locator("#wpSummary")).to_have_value("Caption of Blue.png")
    expect(page.get_by_text("The page has changed since")).to_be_visible()
    assert real_wiki.text("Kalo town") == text

    # The form names its revision, so the editor's own save keeps an edit made meanwhile.
    real_wiki.edit("Kalo town", text := text.replace("is a town", "is a small town"))
    diff.locator("#wpSave").click()
    diff.wait_for_url("**/wiki/Kalo_town")
    assert real_wiki.text("Kalo town") == text.replace("1982", "1914")


@pytest.mark.parametrize("is_forbidden", [False, True])
def test_generated_text_reaches_an_edit_only_where_it_is_allowed(
    page, real_wiki, monkeypatch, is_forbidden
):
    monkeypatch.setenv("WITCAP_NO_GENERATED", real_wiki.host * is_forbidden)
    real_wiki.upload("Keep.png", toy.image_bytes("black", size=(600, 400 + is_forbidden)))
    real_wiki.edit("Keeps", "[[File:Keep.png|thumb|The keep at dusk]]")
    real_wiki.edit("Uncaptioned", "Kalo is a town.\n[[File:Keep.png|thumb]]")
    check(page, real_wiki.link("Uncaptioned"))
    finished(page, 1)
    expect(page.get_by_label("Your caption")).to_have_value("")
    uses = page.locator(".suggestions button", has_text="Use")
    expect(uses).to_have_count(0 if is_forbidden else 5)
    expect(page.locator(".figure .note", has_text="forbids machine-written")).to_have_count(
        int(is_forbidden)
    )
    if not is_forbidden:
        uses.first.click()
        expect(page.get_by_label("Your caption")).to_have_value(
            page.locator(".caption").first.inner_text()
        )

    page.get_by_role("button", name="Use: The keep at dusk").first.click()
    page.get_by_label("Your alt text").fill("A black square")
    diff = show_changes(page, "Keep.png")
    expect(diff.locator("td.diff-addedline")).to_have_text(
        "[[File:Keep.png|thumb|alt=A black square|The keep at dusk]]"
    )
    summary = f"Caption and alt text of Keep.png; wording from {real_wiki.link('Keeps')}"
    expect(diff.locator("#wpSummary")).to_have_value(summary)


def test_a_figure_that_someone_changed_isnt_overwritten(page, real_wiki):
    real_wiki.edit("Contested", TOWN)
    check(page, f"{real_wiki.link('Contested')}\n{real_wiki.link('Never written')}")
    finished(page, 2)
    expect(page.locator(".article .error")).to_contain_text("no such file or page")
    page.get_by_label("Your caption").first.fill("The blue tower")
    real_wiki.edit("Contested", TOWN.replace("1982", "1914"))
    page.get_by_role("button", name="Show changes: Blue.png").click()
    expect(page.get_by_text("someone has changed this figure")).to_be_in_viewport()

    expect(page.locator(".overview")).to_contain_text("Partial: 1 article with a fault")
    real_wiki.edit("Never written", "[[File:Green.png|thumb]]")
    page.get_by_role("button", name="Try again").click()
    finished(page, 3)
    expect(page.locator(".overview")).not_to_contain_text("Partial")
    check(page, real_wiki.link("Contested"))
    finished(page, 2)
    offered = page.locator(".figure", has_text="has changed since you typed")
    expect(offered.get_by_label("Your caption")).to_have_value("The blue tower of Kalo in 1914")
    offered.get_by_role("button", name="Use: The blue tower", exact=True).click()
    expect(offered.get_by_label("Your caption")).to_have_value("The blue tower")


def reviewed(page, wiki, title, text, figures=1):
    wiki.edit(title, text)
    check(page, wiki.link(title))
    finished(page, figures)
    page.evaluate(
        "document.querySelectorAll('.rest, .editor').forEach((part) => (part.open = true))"
    )
    return page.get_by_label("Your caption").first


def test_only_what_was_typed_changes_when_someone_improves_the_alt_text(page, real_wiki):
    text = "[[File:Red.png|thumb|alt={}|{}]]"
    reviewed(page, real_wiki, "Alt", text.format("Red", "A tower")).fill("A red tower")
    typed = reviewed(page, real_wiki, "Alt", text.format("A red square", "A tower"))
    expect(page.get_by_label("Your alt text")).to_have_value("A red square")
    expect(typed).to_have_value("A red tower")
    added = show_changes(page, "Red.png").locator("td.diff-addedline")
    expect(added).to_have_text(text.format("A red square", "A red tower"))


def test_a_saved_caption_can_be_amended_or_checked_again_and_stays_watched(page, real_wiki):
    login = page.context.new_page()
    login.goto(real_wiki.link("Special:UserLogin"))
    login.fill("#wpName1", "Admin"), login.fill("#wpPassword1", mediawiki.PASSWORD)
    login.click("#wpLoginAttempt")
    typed = reviewed(page, real_wiki, "Amended", "[[File:Red.png|thumb|A [[tower]]]]")
    login.goto(f"{real_wiki.link('Amended')}?action=watch")
    login.click("form button[type=submit]")
    for caption in ("A red tower", "A red tower in Kalo"):
        typed.fill(caption)
        diff = show_changes(page, "Red.png")
        diff.locator("#wpSave").click()
        diff.wait_for_url("**/wiki/Amended")
    assert real_wiki.text("Amended") == "[[File:Red.png|thumb|A red [[tower]] in Kalo]]"
    expect(diff.locator("#ca-unwatch")).to_have_count(1)

    typed.fill("A red tower in old Kalo")
    check(page, real_wiki.link("Amended"))
    expect(page.locator(".present")).to_have_text("A red tower in Kalo")
    expect(typed).to_have_value("A red tower in old Kalo")


def test_a_thumbnail_gets_its_caption_and_not_an_icon_of_its_file(page, real_wiki):
    text = "A [[File:Red.png|60px]] flag.\n[[File:Red.png|thumb{}]]"
    reviewed(page, real_wiki, "Icon", text.format("")).fill("A red tower")
    edit = show_changes(page, "Red.png").locator("#wpTextbox1").input_value()
    assert edit.rstrip() == text.format("|A red tower")


def test_what_an_edit_would_lose_or_hide_is_in_view_while_typing(page, real_wiki):
    typed = reviewed(page, real_wiki, "Unframed", "[[File:Red.png|250px|right|A [[tower]]]]")
    typed.fill("A red house")
    for warning in ("until you add |thumb", "goes with the old words: [[tower]]"):
        expect(page.get_by_text(warning)).to_be_in_viewport()


def test_markup_is_text_until_the_editor_says_that_it_is_wikitext(page, real_wiki):
    typed = reviewed(page, real_wiki, "Markup", "[[File:Red.png|thumb|A tower<ref>B</ref>]]")
    expect(choice := page.get_by_label("Read it as wikitext")).to_be_hidden()
    typed.fill("A tower in [[Oslo]]")
    expect(page.get_by_text("will show as typed")).to_be_visible()
    assert "[[Oslo" not in show_changes(page, "Red.png").locator("#wpTextbox1").input_value()
    choice.check()
    expect(page.locator(".checked summary bdi")).to_have_text("A tower in Oslo")
    added = show_changes(page, "Red.png").locator("td.diff-addedline")
    expect(added).to_have_text("[[File:Red.png|thumb|A tower in [[Oslo]]<ref>B</ref>]]")


def test_a_page_isnt_credited_once_its_words_have_gone(page, real_wiki):
    real_wiki.upload("Mill.png", toy.image_bytes("black", size=(500, 400)))
    real_wiki.edit("Mills", "[[File:Mill.png|thumb|The mill at dusk]]")
    typed = reviewed(page, real_wiki, "Reworded", "[[File:Mill.png|thumb]]")
    page.get_by_role("button", name="Use: The mill at dusk").first.click()
    typed.fill("The tower of Kalo")
    summary = show_changes(page, "Mill.png").locator("#wpSummary")
    expect(summary).to_have_value("Caption of Mill.png")


def test_another_languages_article_gets_no_english(page, site, real_wikis):
    site.service._access._hosts.add((wiki := real_wikis("de")).host)
    typed = reviewed(page, wiki, "Turmstadt", "Die Stadt hat einen Turm.\n[[Datei:Red.png|mini]]")
    expect(page.locator(".suggestions > li").first).to_be_visible()
    expect(page.locator(".suggestions button", has_text="Use")).to_have_count(0)
    typed.fill("Der rote Turm")
    expect(show_changes(page, "Red.png").locator("#wpSummary")).to_have_value("[[:File:Red.png]]")


def test_a_review_without_descriptions_is_partial_and_not_green(page, wiki, article_url):
    wiki.route(API, Reply(status=502))
    check(page, article_url)
    finished(page, 5)
    expect(page.locator(".overview")).to_contain_text("Partial")
    expect(fitting := page.locator(".figure > div > .meta", has_text="fits")).to_have_count(0)
    del wiki.replies[API]
    page.get_by_role("button", name="Try again").click()
    expect(fitting).to_have_count(2)


def test_the_page_says_why_it_waits_for_a_wiki(page, wiki, article_url, monkeypatch):
    monkeypatch.delenv("WITCAP_CONTACT", raising=False)
    wiki.route(API, Reply(status=429, headers={"Retry-After": 3}))
    check(page, article_url)
    expect(page.locator("#notice")).to_contain_text("WITCAP_CONTACT")
    del wiki.replies[API]
    finished(page, 5)


@pytest.fixture
def gate(monkeypatch):
    """The server reviews one figure for each `release`."""
    allowed, review = threading.Semaphore(0), Reviewer.review
    monkeypatch.setattr(
        Reviewer, "review", lambda *given: allowed.acquire(timeout=60) and review(*given)
    )
    yield allowed
    allowed.release(9)


def test_a_check_counts_ignores_the_address_and_can_be_cancelled(page, article_url, gate):
    check(page, article_url)
    gate.release(2)
    expect(page.locator("#status")).to_contain_text("2 of 5")
    page.get_by_label("Article links").fill("Something else")
    page.get_by_text("with nothing urgent").click()
    gate.release()
    expect(page.locator("#status")).to_contain_text("3 of 5")

    page.get_by_role("button", name="Cancel").click()
    gate.release(9)
    finished(page, 3)
    expect(page.locator(".overview")).to_contain_text("Partial: 1 article unfinished")
    page.get_by_role("button", name="Go on").click()
    finished(page, 5)
    expect(page.locator(".figure > div > .meta").last).to_contain_text("Gone")
    page.get_by_role("button", name="Worst first").click()
    expect(page.locator(".figure > div > .meta").first).to_contain_text("missing")


def test_figures_that_arrive_move_nothing(page, article_url, gate):
    check(page, article_url)
    gate.release(2)
    expect(page.locator(".figure")).to_have_count(2)
    page.get_by_text("with nothing urgent").click()
    second = page.locator(".figure").nth(1)
    second.get_by_text("Edit", exact=True).click()
    before = second.bounding_box(), second.inner_text()
    gate.release(3)
    finished(page, 5)
    assert (second.bounding_box(), second.inner_text()) == before


def test_a_stalled_image_doesnt_hold_the_models(page, site, wiki, article_url, monkeypatch):
    stalling, release, reply_to = threading.Event(), threading.Event(), wiki.reply_to

    def slowly(address, headers):
        if "Kalo_tower" in address and "/thumb/" in address:
            stalling.set()
            release.wait(60)
        return reply_to(address, headers)

    monkeypatch.setattr(wiki, "reply_to", slowly)
    check(page, article_url)
    while not stalling.is_set():
        page.wait_for_timeout(50)
    reply = httpx.post(f"{site.url}/api/search", json={"text": "A red house"}, timeout=15)
    release.set()
    assert reply.status_code == 200
    finished(page, 5)
