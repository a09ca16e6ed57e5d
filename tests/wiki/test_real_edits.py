"""Edits, as a real MediaWiki renders them with both of its parsers."""

import re
import unicodedata
from itertools import count

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from witcap.review.editing import Editable
from witcap.review.sheet import Chosen
from witcap.text.words import one_line
from witcap.wiki.client.cached import Client
from witcap.wiki.edit.targets import Change
from witcap.wiki.read.reading import read_article

# In each, the edit may change only what stands between « and ».
FIGURES = {
    "en": [
        "[[File:Red.png|thumb|left|«The [[tower]] of ''Kalo'' in 1982<ref>A|B</ref>»|upright=1.2]]",
        "[[Image:red.png|thumb«»]]",
        "<gallery>\nFile:Green.png|«A {{convert|4|m}} mast»|link=Kalo\n</gallery>",
        "<gallery>\nBlue.png«»\n</gallery>",
        "{{Infobox building\n| image = Yellow.png\n| «alt =\n| caption = »\n}}",
        "{{Infobox settlement|image_skyline=Black.png«|image_caption=Kalo»}}",
        "{{Taxobox|image=White.png«»}}",
        "{{multiple image|image1=Purple.png«|caption1=One»|image2=Orange.png|caption2=Two}}",
        "{{wide image|Orange.png«|600px|All of Kalo»|45%}}",
    ],
    "de": [
        "[[Datei:Red.png|mini|«alternativtext=Rot|Der [[Turm]] 1982»|hochkant=1.2|links]]",
        "[[Bild:Blue.png|miniatur|rechts«»]]",
        "<gallery>\nDatei:Green.png|«Mast»|verweis=Kalo\n</gallery>",
    ],
}
PARTS = [
    *"|[]{}<>&'\"~=!*#:;-_/\\ \n\ta1é東א", "[[", "]]", "{{", "}}", "''", "~~~~", "----", "&amp;", "&lt", "<!--",
    "-->", "<br>", "</nowiki>", "</gallery>", "<ref>", "http://x.y", "ISBN 0306406152", "__TOC__", "-{", "}-", "left",
    "thumb", "mini", "links", "200px", "px", "alt=", "link=", "upright ", "page ", "seite ", "The ", "tower", " of ",
    "Kalo", " in ", "Turm", "4 metres (13 ft)", " mast",
]  # fmt: skip
TEXT = st.one_of(
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=8).map("".join),
    st.text(st.characters(categories=["L", "M", "N", "P", "S", "Zs"]), min_size=1, max_size=12),
).filter(str.strip)
TITLES = (f"Edited {number}" for number in count())


def as_shown(text):
    return unicodedata.normalize("NFC", one_line(text))


def page_of(figures):
    return "Kalo is a town.\n" + "\n\nMore text.\n".join(figures).replace("«", "").replace("»", "")


def figures_of(wiki, text):
    """As Parsoid renders them, in the page's order."""
    wiki.edit(title := next(TITLES), text)
    article = read_article(wiki.link(title), Client())
    return article, {
        (f.context.file_name, f.use): f for f in article.figures + article.in_templates
    }


def classic_text(wiki, text):
    root = lxml.html.fromstring(wiki.rendered(text))
    for note in root.find_class("reference"):
        note.drop_tree()
    return one_line(root.text_content()), [one_line(alt) for alt in root.xpath("//img/@alt")]


@pytest.mark.parametrize("language", FIGURES)
def test_any_caption_on_any_figure_is_what_the_wiki_shows_and_nothing_else_changes(
    real_wikis, language
):
    wiki, client, figures = real_wikis(language), Client(), FIGURES[language]
    article, before = figures_of(wiki, page_of(figures))
    page = Editable.read(article.url, client)
    assert page.text == page_of(figures)
    names = [re.findall(r"\w+\.png", figure.replace("red.", "Red.")) for figure in figures]
    keys = [
        (own[0], 1 + sum(own[0] in earlier for earlier in names[:n])) for n, own in enumerate(names)
    ]

    @settings(max_examples=100 if language == "en" else 30)
    @given(st.integers(0, len(figures) - 1), TEXT, st.none() | TEXT)
    def holds(number, caption, alt):
        old = before[key := keys[number]]
        change = Change(key[0], caption, alt or "", old.use, old.caption, old.alt_text)
        result = page.edited([Chosen(change, revision=article.revision)], client)
        assert result.errors == []

        opening, closing = figures[number].split("«")[0], figures[number].split("»")[1]
        assert result.text.startswith(page_of([*figures[:number], opening]))
        assert result.text.endswith(page_of([closing, *figures[number + 1 :]]).partition("\n")[2])

        _, after = figures_of(wiki, result.text)
        expected = {k: figure.caption for k, figure in before.items()} | {key: as_shown(caption)}
        assert {k: as_shown(figure.caption) for k, figure in after.items()} == expected
        shown, alts = classic_text(wiki, result.text)
        assert as_shown(caption) in as_shown(shown)
        if alt:
            assert as_shown(after[key].alt_text) == as_shown(alt)
            assert as_shown(alt) in map(as_shown, alts)

    holds()
