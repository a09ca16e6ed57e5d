import json
from pathlib import Path

import pytest
import toy

from witcap import Checker, Ranker
from witcap.figure import Context, Figure, ImageRef
from witcap.review.reviewer import Reviewer
from witcap.review.swaps import Swaps
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import figure_for
from witcap.wiki.read.reading import read_article


def find(article, name):
    return next(figure for figure in article.figures if figure.context.file_name == name)


def test_finds_figures_gallery_items_and_infobox_images(article_url):
    article = read_article(article_url, Client())
    assert [(f.context.file_name, f.context.section_title, f.caption) for f in article.figures] == [
        ("Kalo_house.png", "", "A red house in Kalo"),
        ("Kalo_tower.png", "Towers", "The old blue tower of Kalo"),
        ("Kalo_bridge.png", "Sights", "A black house in Vesu <script>alert(1)</script>"),
        ("Kalo_church.png", "Sights", ""),
        ("Gone.png", "Sights", "A lost view"),
    ]
    assert [figure.caption for figure in article.in_templates] == ["Two views"]


def test_a_figures_own_caption_never_gets_into_its_context(article_url):
    article = read_article(article_url, Client())
    context = find(article, "Kalo_tower.png").context
    assert context == Context(
        "Kalo", "Towers", "Kalo is a town.", "Kalo is a town with a tower.", "Kalo_tower.png"
    )
    assert find(article, "Kalo_bridge.png").context.section_text == "There is much to see."


def test_a_media_link_supplies_the_context_that_isnt_given(article_url):
    link = f"{article_url}#/media/File:Kalo_tower.png"
    own = find(read_article(article_url, Client()), "Kalo_tower.png").context
    assert figure_for(link, Context(), Client()).context == own
    given = figure_for(link, Context(section_text="Mine"), Client()).context
    assert given == Context("Kalo", section_text="Mine", file_name="Kalo_tower.png")


@pytest.fixture
def page(witcap, tiny):
    return lambda source, *more: witcap(
        "page", source, *tiny.caption_options, "--matcher", tiny.matcher, *more
    )


def test_missing_and_doubtful_captions_come_first(page, article_url):
    result = page(article_url, "--json")
    figures = json.loads(result.out)["figures"]
    assert [figure["verdict"] for figure in figures] == [
        "missing",
        "doubtful",
        "unchecked",
        "fits",
        "fits",
    ]
    missing, doubtful, lost, *good = figures
    assert missing["fit"] is None and "yellow church" in missing["captions"][0]["text"]
    assert doubtful["fit"] < 0.5 < min(figure["fit"] for figure in good)
    assert "404" in lost["error"] and lost["caption"] == "A lost view" and result.status == 1
    offline = json.loads(page(article_url, "--json", "--offline").out)["figures"]
    assert "isn't cached" in offline[2]["error"] and offline[:2] == figures[:2]


def test_conflicts_come_before_all_else(page, wiki):
    html = toy.article(wiki).replace("File:Kalo_house", "File:Kalo_1914_house")
    Path("saved.html").write_text(html.replace("A red house in Kalo", "A red house in 1982"))
    first = json.loads(page("saved.html", "--json").out)["figures"][0]
    assert (first["verdict"], first["claims_verdict"]) == ("conflict", "conflict")
    assert "house in 1982 [!]" in page("saved.html").out.replace(" [?]", "")


def test_swapped_captions_are_found(tiny):
    def figure(colour, caption):
        image = ImageRef(f"{colour}.png", "", toy.image_bytes(colour))
        return Figure(image, caption, Context("Kalo", file_name=f"{colour}.png"))

    reviewer = Reviewer(ranker := Ranker(reranker=tiny.matcher), Checker(tiny.embedder))

    def partners(*captions):
        figures = list(map(figure, ("red", "blue", "green"), captions))
        swaps = Swaps(figures, ranker)
        return [reviewer.judged(f, n, swaps).swapped_with for n, f in enumerate(figures)]

    red, blue, green = (f"A {colour} house in Kalo" for colour in ("red", "blue", "green"))
    assert partners(red, blue, green) == [None] * 3
    assert partners(green, blue, red) == ["green.png", None, "red.png"]


def test_the_report_holds_its_pictures_and_keeps_text_as_text(page, article_url):
    page(article_url, "--html", "report.html", "--templates")
    report = Path("report.html").read_text()
    assert report.count('src="data:image/jpeg') == 5
    assert "<script" not in report and "script&gt;alert" in report
    assert "[doubtful " in page(article_url).out


def test_an_english_backbone_gives_other_languages_no_verdict(page, wiki):
    Path("saved.html").write_text(toy.article(wiki).replace('lang="en"', 'lang="de"'))
    result = page("saved.html", "--json")
    assert "isn't English (de)" in result.err
    assert [figure["fit"] for figure in json.loads(result.out)["figures"]] == [None] * 5


def test_other_html_is_refused(page):
    Path("saved.html").write_text("<html><body><img src='a.png'>")
    page("saved.html").assert_error("saved.html", "Parsoid")


def test_the_real_united_states_page(page, shared):
    path = shared / "formats/parsoid-United_States.html"
    figures = json.loads(page(path, "--json", "--offline").out)["figures"]
    assert (len(figures), sum(bool(figure["caption"]) for figure in figures)) == (45, 44)
    assert (figures[0]["file_name"], figures[0]["section"]) == (
        "Government_Revenue_and_spending_GDP.png",
        "Government finance",
    )

    import lxml.html

    heading, expected = "", []
    for element in lxml.html.parse(path).iter("h2", "h3", "h4", "figure"):
        if element.tag == "figure":
            expected.append(heading)
        else:
            heading = " ".join(element.text_content().split())
    article = read_article(path, Client())
    assert [figure.context.section_title for figure in article.figures] == expected
    assert all(
        f.context.section_text and (not f.caption or f.caption not in f.context.text)
        for f in article.figures
    )


def test_the_real_arabic_page(page, shared):
    result = page(shared / "formats/parsoid-ar-Mathematics.html", "--json", "--offline")
    assert [figure["fit"] for figure in json.loads(result.out)["figures"]] == [None] * 8
    assert "isn't English (ar)" in result.err
