"""From a list of articles to a sheet, and from that sheet to new wikitext."""

import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pytest

from witcap.store.files import cache_folder

TOWN = """{{Infobox building
| image = Red.png
| alt = A red square
| caption = A red tower in Kalo
}}
Kalo is a town with a tower.
== Towers ==
[[File:Blue.png|thumb|left|The blue [[tower]] in 1982<ref>A book</ref>]]
<gallery>
Green.png
</gallery>
"""
SAVED = "Kalo is a town.\r\n[[Datei:Kalo 1914.png|mini|Der [[Turm]] 1982|links]]\r\n[[Bild:Dot.png|9px]]"


@pytest.fixture
def page(witcap, tiny):
    return lambda *more: witcap("page", *more, *tiny.caption_options, "--matcher", tiny.matcher)


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def choose(path, **by_file):
    rows = rows_of(path)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | by_file.get(row["file_name"][:-4], {}) for row in rows)


def test_a_category_becomes_one_sheet_worst_first_past_whatever_fails(page, real_wiki):
    real_wiki.edit("Sheet A", "[[File:Gone.png|thumb|A lost view]][[Category:Sheet]]")
    real_wiki.edit("Sheet B", f"{TOWN}[[Category:Sheet]]")
    real_wiki.edit("Sheet C", "#REDIRECT [[Sheet B]]")
    result = page(
        "Category:Sheet", "No such page", "Sheet C", "--wiki", real_wiki.url, "--output", "out.csv"
    )
    rows = rows_of("out.csv")
    assert [(row["verdict"], row["file_name"]) for row in rows] == [
        ("conflict", "Blue.png"), ("missing", "Green.png"), ("unchecked", "Gone.png"), ("fits", "Red.png"), ("", ""),
    ]  # fmt: skip
    assert (
        "1914" in rows[0]["evidence"]
        and rows[1]["suggestion_1"]
        and "machine-written" in rows[1]["notes"]
    )
    assert not any(row["chosen_caption"] or row["chosen_alt"] for row in rows)
    assert rows[2]["error"].startswith("Gone.png: ") and "no such file or page" in rows[4]["error"]
    assert result.status == 1 and "2 rows failed" in result.err and "listed already" in result.err

    page("Category:Sheet", "--wiki", real_wiki.url, "--output", "out.html", "--check-only")
    report = Path("out.html").read_text()
    assert (
        report.index("Blue.png") < report.index("Gone.png")
        and "<li dir" not in report.split("Red.png")[-1]
    )
    lines = page("Sheet A", "Sheet B", "--wiki", real_wiki.url, "--json", "--check-only").out
    reviews = [json.loads(line) for line in lines.splitlines()]
    assert [review["title"] for review in reviews] == ["Sheet A", "Sheet B"]
    assert not any(figure["captions"] for figure in reviews[1]["figures"])


def test_a_filled_sheet_becomes_new_wikitext_and_a_changed_figure_is_left(page, witcap, real_wiki):
    real_wiki.edit("Applied", TOWN)
    link = real_wiki.link("Applied")
    assert page(link, "--output", "out.csv", "--check-only").status == 0
    blue, green = (
        {"chosen_caption": "The blue tower in 1914"},
        {"chosen_caption": "=1|2", "chosen_alt": "Green"},
    )
    choose("out.csv", Blue=blue, Green=green)
    page(link, "--output", "out.csv").assert_error("captions that you chose")

    expected = TOWN.replace("1982", "1914").replace(
        "Green.png", "Green.png|alt=Green|&#61;1&#124;2"
    )
    result = witcap("apply", link, "out.csv")
    assert (result.status, result.out) == (0, expected.rstrip()) and "has changed" not in result.err
    changes = witcap("apply", "Applied", "out.csv", "--diff").out
    assert [line[0] for line in changes.splitlines()[3:]] == [*" -+ -+ "]

    real_wiki.edit("Applied", newer := "New lead.\n" + TOWN.replace("[[tower]]", "[[keep|tower]]"))
    result = witcap("apply", link, "out.csv")
    assert result.out == newer.replace("Green.png", "Green.png|alt=Green|&#61;1&#124;2").rstrip()
    assert "page has changed" in result.err and "Blue.png: someone has changed" in result.err
    assert result.status == 1 and real_wiki.text("Applied") == newer.rstrip()
    assert {request["method"] for request in real_wiki.requests()} == {"GET"}
    witcap("apply", real_wiki.link("Main Page"), "out.csv").assert_error("name one of Applied")


def test_a_whole_sheet_gives_each_articles_diff_past_one_that_fails(witcap, real_wiki):
    for title in ("Whole A", "Whole B"):
        real_wiki.edit(title, "[[File:Red.png|thumb|Old]]")
    links = map(real_wiki.link, ("Whole A", "Whole never", "Whole B"))
    rows = "".join(f"Red.png,In [[Oslo]],{link}\n" for link in links)
    Path("own.csv").write_text(f"file_name,chosen_caption,page_url\n{rows}")
    result = witcap("apply", "own.csv", "--wikitext")
    assert [line for line in result.out.splitlines() if line[0] == "+"] == [
        "+++ Whole A", "+[[File:Red.png|thumb|In [[Oslo]]]]", "+++ Whole B", "+[[File:Red.png|thumb|In [[Oslo]]]]",
    ]  # fmt: skip
    assert result.status == 1 and "Whole never" in result.err and "Changed 2" in result.err
    as_text = witcap("apply", "own.csv")
    assert "[[Oslo]]" not in as_text.out and "show as typed" in as_text.err
    Path("own.csv").write_text("file_name,chosen_caption\nRed.png,New\n")
    witcap("apply", "own.csv").assert_error("names no article", status=2)


def test_faults_planted_in_fifty_articles_head_the_sheet(page, real_wiki):
    """Ten of the sound ones have an unverified name, as many real captions do."""
    faults = [
        "A red tower in Kalo, 1982",
        "",
        "A green bridge in Vesu",
        "A red tower in Kalo, 40 m",
    ]
    planted = {f"Planted {5 * n + 4}": faults[n % 4] for n in range(10)}
    for number in range(50):
        sound = "A red tower in Kalo" + " by Belu" * (number % 4 == 0)
        caption = planted.get(title := f"Planted {number}", sound)
        real_wiki.edit(
            title, f"Kalo is a town.[[File:Red.png|thumb|{caption}]][[Category:Planted]]"
        )
    page(real_wiki.link("Category:Planted"), "--check-only", "--output", "out.csv")
    rows = rows_of("out.csv")
    assert len(rows) == 50 and {row["article"] for row in rows[:10]} == planted.keys()
    assert [row["verdict"] for row in rows[:6]] == ["conflict"] * 3 + ["missing"] * 3
    assert "1982" in rows[0]["to_check"] and "1914" in rows[0]["to_check"]
    assert rows[3]["description"].startswith("A tower in Kalo")
    assert rows[3]["file_url"] == real_wiki.link("File:Red.png")
    assert "“40”" in rows[9]["to_check"] and "“Belu”" in rows[10]["to_check"]


def test_a_resumed_review_reads_an_edited_article_again(page, real_wiki):
    titles = ["Resumed A", "Resumed B", "Resumed never"]  # the last keeps the run unfinished
    for caption in ("A red tower", "A red house"):
        real_wiki.edit("Resumed A", "[[File:Blue.png|thumb|A blue tower]]")
        real_wiki.edit("Resumed B", f"[[File:Red.png|thumb|{caption}]]")
        shutil.rmtree(cache_folder("articles"))
        earlier = len(real_wiki.requests())
        result = page(*titles, "--wiki", real_wiki.url, "--html", "out.html", "--check-only")
    assert "took 1 from an earlier run" in result.err and "house" in Path("out.html").read_text()
    asked = [r["address"] for r in real_wiki.requests()[earlier:] if "/api.php" in r["address"]]
    assert asked and all("maxlag=5" in address for address in asked)


def test_saved_wikitext_goes_through_a_workbook(page, witcap):
    Path("Kalo.wiki").write_bytes(SAVED.encode())
    result = page("Kalo.wiki", "--language", "de", "--offline", "--output", "out.xlsx")
    assert "aren't listed: 1" in result.err
    book = openpyxl.load_workbook("out.xlsx")
    header, row = book.active.iter_rows()
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    assert cells["caption"].value == "Der Turm 1982"
    cells["chosen_caption"].value = "Der Turm 1914"
    book.save("out.xlsx")
    apply = ["apply", "Kalo.wiki", "out.xlsx"]  # the sheet says that the wiki is German
    assert witcap(*apply).out == SAVED.replace("1982", "1914")

    Path("Kalo.wiki").write_bytes(SAVED.replace("1982", "1950").encode())
    result = witcap(*apply)
    assert (result.status, result.out) == (1, SAVED.replace("1982", "1950"))
    assert "page has changed" in result.err and "its caption has changed" in result.err


def test_choosing_a_suggestion_for_english_wikipedia_is_warned_of(witcap):
    Path("Kalo.wiki").write_text("[[File:A.jpg|thumb]]")
    Path("own.csv").write_text(
        "File name,Chosen caption,suggestion_1\nA.jpg,A red tower.,A red tower\n"
    )
    result = witcap("apply", "Kalo.wiki", "own.csv")
    assert result.out == "[[File:A.jpg|thumb|A red tower.]]"
    assert "English Wikipedia forbids" in result.err
    assert "forbids" not in witcap("apply", "Kalo.wiki", "own.csv", "--language", "fi").err


@pytest.mark.parametrize(
    "name",
    [
        "File:Old weir.jpg",
        "datei: Old_weir.jpg",
        "Image:Old weir.jpg",
        "[[:Bild:Old weir.jpg|mini]]",
        "https://commons.wikimedia.org/wiki/File:Old_weir.jpg",
    ],
)
def test_a_sheet_may_name_a_file_as_a_wiki_does(witcap, name):
    text = "[[Datei:Old weir.jpg|mini|{}]] [[Datei:Ulm: Old weir.jpg|mini|{}]]"
    Path("Ulm.wiki").write_text(text.format("Alt", "Alt"))
    link = "https://de.wikipedia.org/wiki/Ulm"
    rows = f"file_name,chosen_caption,page_url\n{name},Neu,{link}\nUlm: Old weir.jpg,Auch,{link}\n"
    Path("own.csv").write_text(rows)
    assert witcap("apply", "Ulm.wiki", "own.csv").out == text.format("Neu", "Auch")


def test_a_sheet_for_two_wikis_needs_to_be_told_which(witcap):
    Path("Ulm.wiki").write_text("[[Datei:A.jpg|mini]]")
    rows = "".join(f"A.jpg,Ulm,https://{code}.wikipedia.org/wiki/Ulm\n" for code in ("de", "fi"))
    Path("own.csv").write_text(f"file_name,chosen_caption,page_url\n{rows}")
    witcap("apply", "Ulm.wiki", "own.csv").assert_error("fi.wikipedia", "--language", status=2)


def test_a_sheet_with_decomposed_accents_finds_its_figure(witcap):
    Path("Kalo.wiki").write_text("[[File:Öl.jpg|thumb|Das [[Öl]]]]", "utf-8")
    sheet = "file_name,caption,chosen_caption\nO\u0308l.jpg,Das O\u0308l,Altes O\u0308l\n"
    Path("mac.csv").write_text(sheet, "utf-8")
    assert witcap("apply", "Kalo.wiki", "mac.csv").out == "[[File:Öl.jpg|thumb|Altes [[Öl]]]]"


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("image,caption\nA.jpg,Old\n", "chosen_caption"),
        ("file_name,chosen_caption\n,New\n", "line 2: file_name is empty"),
        ("file_name,chosen_caption,use\nA.jpg,New,first\n", "whole number"),
        ("file_name,chosen_caption\nA.jpg,New, with a comma\n", "3 columns"),
    ],
)
def test_a_bad_sheet_is_explained(witcap, sheet, cause):
    Path("Kalo.wiki").write_text("[[File:A.jpg|thumb]]")
    Path("bad.csv").write_text(sheet)
    witcap("apply", "Kalo.wiki", "bad.csv").assert_error("bad.csv", cause)


def test_wrong_calls_are_explained(witcap):
    witcap("page").assert_error("--list", status=2)
    witcap("page", "Kalo", "--output", "out.pdf").assert_error(".xlsx", status=2)
    witcap("page", "Kalo", "--language", "en/x").assert_error("--language", status=2)
    witcap("page", "missing.wiki").assert_error("missing.wiki", "No such file")


def test_fifty_articles_resume_after_a_kill_within_the_request_limits(tiny, real_wiki, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(cache_folder("no models")))
    titles = [f"Fifty {number}" for number in range(50)]
    for title in titles:
        real_wiki.edit(title, "[[File:White.png|thumb|A white tower in Kalo]][[Category:Fifty]]")
    command = [sys.executable, "-m", "witcap", "page", real_wiki.link("Category:Fifty"), "--check-only",
               "--matcher", tiny.matcher, "--output", "out.csv"]  # fmt: skip
    earlier = len(real_wiki.requests())

    def asked(part):
        return [r for r in real_wiki.requests()[earlier:] if part in r["address"]]

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(asked("/rest.php/")) < 20 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert process.returncode < 0 and not Path("out.csv").exists()
    shutil.rmtree(cache_folder("articles"))  # or it would hide a second reading
    finished = subprocess.run(command, capture_output=True, text=True)

    assert finished.returncode == 0 and "from an earlier run" in finished.stderr, finished.stderr
    assert sorted(row["article"] for row in rows_of("out.csv")) == sorted(titles)
    assert 50 <= len(asked("/rest.php/")) <= 51
    starts = [request["start"] for request in asked(".php")]
    assert all(later - first > 1 for first, later in zip(starts, starts[5:], strict=False))
    assert (starts[-1] - starts[0]) / (len(starts) - 1) >= 60 / 200
    assert all("maxlag=5" in request["address"] for request in asked("/api.php"))
    assert [path.name for path in Path().iterdir()] == ["out.csv"]
