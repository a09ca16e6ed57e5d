"""Choosing a collection's captions by keyboard."""

import base64
import csv
import io
import zipfile
from pathlib import Path

import httpx
import openpyxl
import quickstatements
import toy
from playwright.sync_api import expect

from witcap.web.choosing import Choosing


def tab_to(page, name):
    for _ in range(25):
        if page.evaluate("document.activeElement.id || document.activeElement.textContent") == name:
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab doesn't reach {name}")


def offered(page, place, number):
    expect(page.locator(".chooser .overview")).to_contain_text(place)
    return page.locator(".chooser .caption").nth(number - 1).text_content()


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label, exact=True).click()
    return io.BytesIO(Path(download.value.path()).read_bytes())


def test_from_a_category_to_a_batch_by_keyboard_alone(page, real_wiki, site):
    ids = [
        real_wiki.commons_file(f"Spire {n:02}.png", toy.image_bytes(size=(600, 400 + n)), f"{{{{en|1=A tower in Kalo, number {n}}}}}", "Category:Spires")
        for n in range(20)
    ]  # fmt: skip
    tab_to(page, "Collections")
    page.keyboard.press("Enter")
    expect(page.locator("#category")).to_be_visible()
    tab_to(page, "category")
    page.keyboard.type(real_wiki.link("Category:Spires") + "\n")
    expected = []
    for number, name in enumerate(ids):
        caption = offered(page, f"{number + 1} of 20", key := 1 + number % 2)
        page.keyboard.press(str(key))
        if number == 2:
            page.keyboard.press("e")
            page.keyboard.type(' at the "Rose" 2')
            caption += ' at the "Rose" 2'
        elif number == 3:
            page.keyboard.press("Delete")
        elif number == 10:  # a reload, and a server that has forgotten all but its disk
            expect(page.locator(".chooser[data-saved=true] img")).to_be_visible()
            site.service.choosing._opened.cache_clear()
            page.reload()
            expect(page.get_by_label("Chosen caption")).to_have_value(caption)
        expected += [(name, "en", caption)] * (number != 3)
        page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert quickstatements.commands(Path(download.value.path()).read_text("utf-8")) == expected
    (listed,) = Choosing(None, None, None).listed()
    assert (listed.name, listed.total) == ("Category:Spires", 20)


def test_a_folder_with_its_workbook_and_sidecars(page):
    (folder := Path("scans")).mkdir()
    for name in ("a.png", "b.png", "extra.png"):
        (folder / name).write_bytes(toy.image_bytes("blue"))
    (folder / "a.txt").write_text("An older one\n")
    book = openpyxl.Workbook()
    for row in (["File", "Title", "chosen_caption", "suggestion_1"], ["a.png", "Kalo tower", "", "<b>Its own"], ["b.png", "Kalo bridge", "Chosen before"]):  # fmt: skip
        book.active.append(row)
    book.save(folder / "list.xlsx")
    page.get_by_role("link", name="Collections").click()
    page.locator("#folder").set_input_files(folder)
    page.get_by_label("House style").fill("{caption} ({File})")
    page.get_by_role("button", name="Open").click()
    assert offered(page, "1 of 2 · 1 chosen", 1) == "<b>Its own"
    expect(page.locator(".chooser")).to_contain_text("pictures that the sheet doesn't name: 1")
    page.keyboard.type("1\n")
    assert offered(page, "2 of 2 · 2 chosen", 1).endswith(" (b.png)")

    page.get_by_role("button", name="Close").first.click()
    page.get_by_role("button", name="Go on: scans").click()
    header, *rows = openpyxl.load_workbook(downloaded(page, "Sheet")).active.values
    assert header[2:] == ("chosen_caption", "suggestion_1", "chosen_language")
    assert [row[2] for row in rows] == ["<b>Its own", "Chosen before"]
    archive = zipfile.ZipFile(downloaded(page, "Text sidecars"))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "a.txt": b"An older one\n<b>Its own\n",
        "b.txt": b"Chosen before\n",
    }


def test_only_uploaded_files_are_read_or_written(site):
    def post(route, **fields):
        return httpx.post(f"{site.url}/api/collection/{route}", json=own | fields, timeout=60)

    def upload(name, data):
        return post("upload", name=name, data_base64=base64.b64encode(data).decode())

    Path("private.png").write_bytes(toy.image_bytes())
    own = {}
    own = {"collection": post("new", name="s.csv", sheet="s.csv").json()["collection"]}
    for name in ("../a.png", "/a.png", "C:a.png", "..\\a.png"):
        assert upload(name, b"").status_code == 400
    upload("s.csv", f"Image,Title\n{Path('private.png').absolute()},A tower\nC:\\b.png,A mill\n".encode())  # fmt: skip
    upload("inner/b.png", toy.image_bytes())
    assert [bool(post("row", row=n).json()["preview"]) for n in (0, 1)] == [False, True]
    assert post("row", row=2).status_code == 400
    post("choose", row=0, caption="=A tower")
    assert "isn't at hand" in post("download", kind="xmp").json()["error"]
    sheet = base64.b64decode(post("download", kind="sheet").json()["data_base64"]).decode()
    assert [row[2] for row in csv.reader(sheet.splitlines())] == ["chosen_caption", "'=A tower", ""]
    post("remove")
    assert post("open").status_code == 400
