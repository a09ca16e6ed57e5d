import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.figure import Context, Figure
from witcap.text.description import description_sentences
from witcap.text.language import figure_language, language_of
from witcap.text.language_labels import by_language, labelled
from witcap.text.record import record_sentences

MIXED = "Deutsch: Der Hafen am Abend. English: The harbour at dusk.Français&#160;: Le port, le soir.日本語: 夕方の港。灯台も見える。"


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["The harbour at dusk."]),
        ("de", ["Der Hafen am Abend."]),
        ("fr", ["Le port, le soir."]),
        ("ja", ["夕方の港。", "灯台も見える。"]),
        ("pl", []),
    ],
)
def test_each_language_gets_its_own_sentences(language, expected):
    assert list(description_sentences(MIXED, language)) == expected


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Vue du port depuis la tour", []),
        ("Kalo Tower", ["Kalo Tower"]),
        ("The mill &amp;amp; its pond&#91;1&#93; in &lt;i&gt;Kalo&lt;/i&gt;", ["The mill & its pond in Kalo"]),
        ("English: Description: The w:Kalo Bridge in 1914", ["The Kalo Bridge in 1914"]),
        ("A mill at dusk. Photo by Ann Example.", ["A mill at dusk."]),
        ("A mill at dusk, photo by Ann Example", ["A mill at dusk"]),
        ("A mill at dusk (U.S. Navy photo by Ann Example)", ["A mill at dusk"]),
        ("A mill at dusk. U.S. Navy photo by Ann Example", ["A mill at dusk."]),
        ("A mill at dusk © 2009 Ann Example", ["A mill at dusk"]),
        ("A mill at dusk, taken by me", ["A mill at dusk"]),
        ("A mill at dusk. Courtesy of the town archive.", ["A mill at dusk."]),
        ("A mill. Source: Town archive Author: Ann Example License: CC-BY-SA 2.0", ["A mill."]),
        ("Kalo Mill in 2013This is a photo of listed building number 1163528.", ["Kalo Mill in 2013"]),
        ("This file was uploaded with Commonist. A mill at dusk", ["A mill at dusk"]),
        ("I, the copyright holder of this work, release it. This applies worldwide.", []),
        ("120517-N-CD297-372 KALO, Ill. (May 17, 2012) A sailor salutes.", ["A sailor salutes."]),
        ("THE OLD MILL AT KALO", ["The Old Mill at Kalo"]),
        ("The Mill, an oil painting by Rembrandt", ["The Mill, an oil painting by Rembrandt"]),
        ("The fort was taken by French troops in 1809.", ["The fort was taken by French troops in 1809."]),
    ],
)  # fmt: skip
def test_only_what_is_about_the_picture_is_kept(description, expected):
    assert list(description_sentences(description)) == expected


@given(
    st.lists(
        st.sampled_from(
            ["English:", "Deutsch:", "&#", "<a", "(", ")", "©", " ", ". ", "mill", "\n", "Photo by"]
        )
        | st.text(max_size=8)
    )
)
def test_any_description_gives_single_lines(parts):
    assert all(s == " ".join(s.split()) != "" for s in description_sentences("".join(parts)))


def test_labels_are_read_back():
    texts = {"xx": "Kalo", "de": "Die Mühle", "zh": "磨坊"}
    assert by_language(labelled(texts)) == [("", "Kalo"), ("de", "Die Mühle"), ("zh", "磨坊")]


@pytest.mark.parametrize(
    ("date", "year"),
    [
        ("2015-02-04 15:19", "2015"),
        ("2015-02-04T15:19:00", "2015"),
        ("4 August 1914", "1914"),
        ("4.8.1914", "1914"),
        ("circa 1900", "c. 1900"),
        ("1890s", "1890s"),
        ("between 1914 and 1918", ""),
        ("before 1900", ""),
        ("2005-07-04 (original upload date)", ""),
        ("unknown", ""),
    ],
)
def test_a_date_gives_a_year_only_if_one_is_right(date, year):
    context = Context(file_description="The mill", file_date=date)
    assert record_sentences(context) == (", ".join(filter(None, ("The mill", year))),)


@pytest.mark.parametrize(
    ("description", "date", "creator", "first"),
    [
        ("The mill.", "1914-08", "Ann Example", "The mill, 1914"),
        ("The mill in 1902.", "2011", "", "The mill in 1902."),
        ("", "1914", "", "Kalo mill, 1914"),
        ("The mill, an etching", "1641", "Rembrandt van Rijn (1606–1669)", "The mill, an etching by Rembrandt van Rijn, 1641"),
        ("A painting of the mill", "2011-05-01", "Ann Example", "A painting of the mill"),
        ("An etching of the mill", "", "Unknown artist", "An etching of the mill"),
    ],
)  # fmt: skip
def test_the_record_adds_the_year_and_the_artist_but_no_photographer(
    description, date, creator, first
):
    context = Context(
        file_name="Kalo_mill.jpg",
        file_description=description,
        file_date=date,
        file_creator=creator,
    )
    assert record_sentences(context) == (first,)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Vue du port", "fr"),
        ("Ein Hund im Garten", "de"),
        ("مخطوطة مصرية قديمة", "ar"),
        ("Black jaguar", "en"),
        ("Red fox cubs playing near snowy woodland den, " * 5, "en"),
        ("Jan Łukasiewicz in 1935", "en"),
        ("Jürgen Müller, 1935", ""),
    ],
)
def test_short_texts_get_their_language_and_names_get_none(text, language):
    assert language_of(text) == language


def test_a_figure_takes_its_language_from_its_source_then_its_text():
    french = Context("Kalo", section_text="Le port est au sud de la ville.")
    assert figure_language(Figure(context=french)) == "fr"
    assert figure_language(Figure(context=french, language="pt-BR")) == "pt"
    assert figure_language(Figure(context=Context("Rio de Janeiro"))) == "en"
    assert figure_language(Figure(context=Context("東京タワーの歴史"))) == "ja"
