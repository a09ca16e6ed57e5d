import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap import WitcapError
from witcap.wiki.read.parsoid import parse_article


def image(name):
    tag = f'<img resource="./File:{name}" src="//example.org/{name}" width="200" height="150">'
    return f'<span typeof="mw:File"><a>{tag}</a></span>'


def figure(name, caption):
    tag = f'<img resource="./File:{name}" src="//example.org/{name}">'
    return f'<figure typeof="mw:File/Thumb">{tag}<figcaption>{caption}</figcaption></figure>'


def parse(body):
    return parse_article(f'<html><body><section data-mw-section-id="0">{body}</section>', "a.html")


def named(body):
    article = parse(body)
    return [(f.context.file_name, f.caption) for f in (*article.figures, *article.in_templates)]


LAYOUTS = {
    "in the next row": (
        f'<table class="infobox biota"><tr><td colspan="2">{image("A.jpg")}</td></tr>'
        '<tr><td colspan="2">A hen in winter</td></tr><tr><td>Order:</td><td>Owls</td></tr></table>',
        [("A.jpg", "A hen in winter")],
    ),
    "in a settlement's own class": (
        f'<table class="infobox"><tr><td class="infobox-full-data">{image("A.jpg")}'
        '<div class="ib-settlement-caption">Kalo at dusk</div></td></tr></table>',
        [("A.jpg", "Kalo at dusk")],
    ),
    "twice in a cell": (
        f'<table class="infobox"><tr><td class="infobox-image">{image("A.jpg")}'
        f'<div class="infobox-caption">Heads</div>{image("B.jpg")}'
        '<div class="infobox-caption">Tails</div></td></tr></table>',
        [("A.jpg", "Heads"), ("B.jpg", "Tails")],
    ),
    "with a formula": (
        figure(
            "A.jpg",
            """Where <span class="mwe-math-element" data-mw='{"body":{"extsrc":"e^x=2"}}'>"""
            "<math><mi>e</mi></math></span> in m<sup>2</sup>",
        ),
        [("A.jpg", "Where e^x=2 in m²")],
    ),
    "with words in two scripts, and hidden ones": (
        figure(
            "A.jpg",
            """<span data-mw-variant='{"disabled":{"t":"&lt;i>Kalo&lt;/i>"}}'></span>"""
            """<span data-mw-variant='{"twoway":[{"l":"zh-cn","t":"发"},{"l":"zh-tw","t":"發"}]}'></span>"""
            """<meta data-mw-variant='{"add":true,"twoway":[{"l":"zh-cn","t":"后"}]}'>"""
            ' 1914<span style="display: none">(1914-06-01)</span>',
        ),
        [("A.jpg", "Kalo发 1914")],
    ),
    "under hundreds of tags": (
        "<div>" * 700 + figure("A.jpg", "Deep") + "</div>" * 700 + figure("B.jpg", "After"),
        [("A.jpg", "Deep"), ("B.jpg", "After")],
    ),
}


@pytest.mark.parametrize(("body", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_finds_a_caption(body, expected):
    assert named(body) == expected


def test_a_tables_images_are_listed_and_those_in_running_text_counted():
    article = parse(
        f'<table class="wikitable"><tr><td>{image("A.jpg")}</td></tr></table><p>{image("B.jpg")}</p>'
    )
    assert [f.context.file_name for f in article.in_templates] == ["A.jpg"]
    assert article.passed_over == 1


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(WitcapError, match=r"a\.html: its tags nest"):
        parse("<div>" * 5000 + figure("A.jpg", "Lost"))


TAGS = ["div", "p", "table", "tr", "td", "ul", "li", "sup", "figure", "figcaption", "section", "h2"]
PIECES = [
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *(
        '<table class="infobox">',
        '<li class="gallerybox">',
        '<td class="infobox-image" colspan="x">',
    ),
    *("word", "\x01", "&#xd800;", "<!-- -->", '<span typeof="mw:File"></span>'),
]


@given(
    st.lists(st.sampled_from([*PIECES, *[image("A.jpg"), figure("A.jpg", "A")] * 4]), max_size=40)
)
def test_every_image_of_any_page_is_listed_or_counted(pieces):
    article = parse(body := "".join(pieces))
    assert len(article.figures) + len(article.in_templates) + article.passed_over >= body.count(
        "<img"
    )
