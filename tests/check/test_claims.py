"""The checker's rules, which need no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.check.claims import pieces, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.judge import claims_of
from witcap.check.names import absent
from witcap.figure import Context

COLLINS = Context(
    "Eileen Collins",
    page_description="Eileen Collins is an American astronaut, born in Elmira. She trained with "
    "Michael Foale and Sally Ride. Collins retired in 2006. Collins was the first woman to "
    "command a Space Shuttle.",
    file_name="Eileen_Collins_1.jpg",
    file_description="Astronaut Eileen Collins in her orange launch suit. Photo by NASA",
    file_date="1999-07-04",
)
GONG = Context(
    "Gong Li", page_description="Gong Li won the prize in 2008.", file_name="Gong_Li_2011.jpg"
)
MARKET = Context(
    "Kano",
    page_description="Kano is a city in Nigeria.",
    file_description="Three traders at a market in Nigeria",
)
STATUE = Context(
    "Ana Belu",
    page_description="Ana Belu was a poet. In 1982 she moved to Vesu.",
    file_description="Statue of Ana Belu in Kalo",
)
STAR = Context(
    "Ana Belu",
    page_description="Vesu is an album by Ana Belu, released in 1962.",
    file_name="Ana_Belu_star_in_2023.jpg",
)
RIOT = Context("Kalo", file_description="Lithograph depicting the 1773 riot")
LOGO = Context("Kalo Press", file_name="Kalo_Press_logo.png")
NO_RECORD = Context("Ana Belu", page_description=STATUE.page_description, file_name="DSC_01.jpg")


def judged(caption, context, status):
    claims = claims_of(caption, Evidence(context))
    return [claim for claim in claims if claim.status == status]


@pytest.mark.parametrize(
    ("context", "caption"),
    [
        (COLLINS, "Collins in her orange launch suit"),
        (COLLINS, "Collins in 1999"),
        (COLLINS, "Collins on July 4th, 1999"),
        (COLLINS, "Collins in the 1990s"),
        (COLLINS, "Collins in the twentieth century"),
        (COLLINS, "Collins, 1995–2000"),
        (COLLINS, "Collins retired in 2006."),
        (COLLINS, "Collins, the first woman to command a Space Shuttle"),
        (GONG, "Gong Li won the prize in 2008."),
        (MARKET, "3 traders at a market"),
        (STATUE, "Statue of Belu in Kalo"),
        (STAR, "Ana Belu's star in 2023"),
        (LOGO, "Logo of Kalo Press"),
        (LOGO, "The logo for Kalo Press"),
    ],
)
def test_supported(context, caption):
    claims = claims_of(caption, Evidence(context))
    assert verdict_of(claims) == "supported"
    assert all(claim.source and claim.quote for claim in claims)


@pytest.mark.parametrize(
    ("context", "caption", "doubted"),
    [
        (COLLINS, "Eileen Collins with Sally Ride", "Sally Ride"),
        (COLLINS, "Collins in Elmira", "Elmira"),
        (COLLINS, "General Collins in her orange launch suit", "General"),
        (COLLINS, "Statue of Eileen Collins", "Statue"),
        (COLLINS, "Collins, the first woman in space", "space"),
        (COLLINS, "Collins, the first woman", "first woman"),
        (COLLINS, "Collins without her launch suit", "without her launch suit"),
        (COLLINS, "Collins, c. 2000", "c. 2000"),
        (COLLINS, "Caption", "Caption"),
        (GONG, "Gong won in 2008", "won"),
        (GONG, "Gong at the 1912 church", "1912"),
        (GONG, "Gong (pictured in 2011), winner in 2008", "2008"),
        (RIOT, "An 1846 lithograph of the riot", "1846"),
        (MARKET, "Market in Niger", "Niger"),
        (STATUE, "Ana Belu", "Ana Belu"),
        (STATUE, "Ana Belu in Kalo", "Ana Belu"),
        (STAR, "Ana Belu in 2023", "Ana Belu"),
        (STAR, "Star of Ana Belu, released in 1962", "released"),
        (NO_RECORD, "Ana Belu in 1982", "1982"),
        (NO_RECORD, "Ana Belu was a poet.", "Ana Belu"),
    ],
)
def test_unverified(context, caption, doubted):
    assert doubted in [claim.text for claim in judged(caption, context, "unverified")]
    assert not judged(caption, context, "conflict")


@pytest.mark.parametrize(
    ("context", "caption", "wrong", "right"),
    [
        (COLLINS, "Collins in 2006", "2006", "Date: 1999"),
        (COLLINS, "Collins in the 1980s", "1980s", "1999"),
        (COLLINS, "Collins in March 1999", "March 1999", "1999"),
        (COLLINS, "Collins retired in 2003.", "2003", "retired in 2006"),
        (COLLINS, "Sally Ride in her orange launch suit", "Sally Ride", "Eileen Collins"),
        (COLLINS, "Michael Collins", "Michael Collins", "Eileen Collins"),
        (COLLINS, "Mark Collins", "Mark Collins", "Eileen Collins"),
        (COLLINS, "Collins in her blue launch suit", "blue launch suit", "orange"),
        (GONG, "Gong in 2008", "2008", "Gong_Li_2011.jpg"),
        (GONG, "Gong at the 2008 Olympics", "2008", "Gong_Li_2011.jpg"),
        (GONG, "A 2008 colour postcard of Gong", "2008", "Gong_Li_2011.jpg"),
        (GONG, "Effigy of Zhang Yimou", "Zhang Yimou", "Gong_Li_2011.jpg"),
        (GONG, "A wax figure of young Zhang Yimou", "Zhang Yimou", "Gong_Li_2011.jpg"),
        (MARKET, "Five traders at a market in Nigeria", "Five traders", "Three traders"),
        (STATUE, "Painting of Ana Belu", "Painting", "Statue"),
    ],
)
def test_a_conflict_quotes_what_contradicts_it(context, caption, wrong, right):
    (claim,) = judged(caption, context, "conflict")
    assert claim.text == wrong and right in claim.quote


@pytest.mark.parametrize(
    ("title", "file_name", "caption"),
    [
        ("Markov decision process", "Markov_decision_process.svg", "Example of an MDP"),
        ("Divergence theorem", "Divergence_theorem.svg", "A region V with its surface"),
        ("Soul Brothers", "Soul_Brothers.jpg", "CD reissue"),
        ("Newark", "NewarkCathedral.jpg", "Cathedral Basilica of the Sacred Heart"),
        ("Bein' Green", "KermitBeinGreen.jpg", 'Kermit the Frog singing "Bein\' Green"'),
        ("Frontier", "04_frontier.png", "Figure 3 frontier"),
        ("Eastern Front", "Eastern_Front_1942-05_to_1942-11.png", "The front on 7 July 1942"),
    ],
)
def test_a_short_file_name_does_not_contradict_a_fuller_caption(title, file_name, caption):
    assert not judged(caption, Context(title, file_name=file_name), "conflict")


def test_the_article_dates_only_the_event_of_the_same_subject():
    context = Context(
        "Browser", section_text="Mosaic, the first web browser, was released in 1993."
    )
    caption = "{}, the first web browser, was released in 1991."
    assert judged(caption.format("Mosaic"), context, "conflict")
    assert not judged(caption.format("Lynx"), context, "conflict")


@pytest.mark.parametrize(
    ("context", "caption", "names"),
    [
        (MARKET, "Market in Niger", ["Niger"]),
        (COLLINS, "Michael Collins", ["Michael Collins"]),
        (COLLINS, "General Collins with Sally Ride in 1999", []),
        (COLLINS, "Collins in Houston, 1912", ["Houston", "1912"]),
    ],
)
def test_absent_names_are_looked_up_whole(context, caption, names):
    assert absent(caption, Evidence(context)) == names


def test_other_languages_have_their_dates_checked_and_no_noun_taken_for_a_name():
    context = Context("Kalo", file_description="Deutsch: Die Kirche in Kalo", file_date="1914")
    verdicts = [
        verdict_of(claims_of(caption, Evidence(context, "de")))
        for caption in ("Die Kirche in Kalo", "Das Rathaus in Kalo", "Die Kirche in Kalo, 1982")
    ]
    assert verdicts == ["supported", "unverified", "conflict"]


PARTS = """Collins Eileen Ride the of in with without a first was won 1999 1990s 1999–02 c. July 4th
    twenty- one blue statue ( ) , . : 's - & <b> 東京 é́ ² ½ İ ﬁ _ No. 00 0th"""
TEXTS = st.lists(st.sampled_from([*PARTS.split(), " ", " ", "\n"]), max_size=14).flatmap(
    lambda parts: st.sampled_from([" ".join(parts), "".join(parts)])
) | st.text(max_size=40)


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_splits_into_claims_that_are_its_own_words_in_order(caption, described, text):
    context = Context(text[:20], "", text, "", f"{text[:12]}.jpg", described, described[:10])
    for evidence in map(Evidence, (context, COLLINS)):
        claims = claims_of(caption, evidence)
        edges = [edge for claim in claims for edge in (claim.start, claim.end)]
        assert edges == sorted(edges)
        assert all(claim.text == caption[claim.start : claim.end] for claim in claims)
        assert "".join(piece for piece, _ in pieces(caption, claims)) == caption
        assert all(name in caption for name in absent(caption, evidence))
