"""Reviewing articles in the browser, and taking an edit to a real MediaWiki."""

import threading

import httpx
import pytest
import toy
from playwright.sync_api import expect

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


def show_changes(page, title):
    with page.context.expect_page() as opened:
        page.get_by_role("button", name=f"Show changes: {title}").click()
    expect(opened.value.locator("table.diff")).to_be_visible()
    return opened.value


def test_from_a_category_to_a_diff_of_one_caption(page, real_wiki):
    real_wiki.edit("Calm town", "[[File:Green.png|thumb|A green tower in Kalo]][[Category:Towns]]")
    real_wiki.edit("Kalo town", text := f"{TOWN}[[Category:Towns]]")
    check(page, real_wiki.link("Category:Towns"))
    finished(page, 3)

    worst = page.locator(".figure").first
    expect(worst.locator(".present mark.conflict")).to_have_text("1982")
    expect(page.get_by_role("button", name="Show changes: Kalo town")).to_be_disabled()
    typed, verdict = worst.get_by_label("Your caption"), worst.locator(".checked summary .badge")
    expect(typed).to_have_value("The blue tower of Kalo in 1982")
    typed.fill("The blue tower of Kalo in 1941")
    expect(verdict).to_have_text("conflict")
    typed.press("Backspace"), typed.press("Backspace"), typed.press_sequentially("14")
    expect(worst.locator(".checked summary")).to_contain_text("1914")
    expect(verdict).not_to_have_text("conflict")

    page.reload()
    real_wiki.edit("Kalo town", text := text.replace("It is old.", "It is very old."))
    diff = show_changes(page, "Kalo town")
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
    diff = show_changes(page, "Uncaptioned")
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
    page.get_by_role("button", name="Show changes: Contested").click()
    expect(page.get_by_role("alert")).to_contain_text("someone has changed this figure")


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
    second = page.locator(".figure").nth(1)
    second.get_by_text("Edit", exact=True).click()
    gate.release()
    expect(page.locator("#status")).to_contain_text("3 of 5")

    page.get_by_role("button", name="Cancel").click()
    gate.release(9)
    finished(page, 3)
    page.get_by_role("button", name="Go on").click()
    finished(page, 5)
    names = ["Kalo_house", "Kalo_tower", "Kalo_bridge", "Kalo_church", "Gone"]
    expect(page.locator(".figure > div > .meta")).to_contain_text(names)
    page.get_by_role("button", name="Worst first").click()
    expect(page.locator(".figure > div > .meta").first).to_contain_text("missing")


def test_figures_that_arrive_move_nothing(page, article_url, gate):
    check(page, article_url)
    gate.release(2)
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
