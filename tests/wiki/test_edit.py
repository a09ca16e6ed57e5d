import bz2
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.index.starter import starter_dump
from witcap.wiki.dialect import Dialect
from witcap.wiki.edit.changes import diff, edited
from witcap.wiki.edit.rewording import reworded
from witcap.wiki.edit.targets import Change
from witcap.wiki.read import plain
from witcap.wiki.read.markup import Reader

ENGLISH = Dialect.of("en")


def edit(text, *changes, language="en"):
    result = edited(text, changes, Dialect.of(language))
    assert result.errors == []
    return result.text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[[File:A.jpg|thumb|Old|left|200px]]", "[[File:A.jpg|thumb|alt=Alt|New|left|200px]]"),
        ("[[image:a.jpg | thumb | alt=Was | Old ]]", "[[image:a.jpg | thumb | alt=Alt | New ]]"),
        ("[[File:A.jpg|thumb|upright=1.2]]", "[[File:A.jpg|thumb|upright=1.2|alt=Alt|New]]"),
        ("[[File:A.jpg|thumb|alt=|]]", "[[File:A.jpg|thumb|alt=Alt|New]]"),
        ("[[File:A.jpg|thumb|Left]]", "[[File:A.jpg|thumb|alt=Alt|New]]"),
        ("[[File:A.jpg|thumb|[http://a.b c]]] d]", "[[File:A.jpg|thumb|alt=Alt|New]] d]"),
        ("[[File:A.jpg|thumb|Old\n{|\n|a||b\n|}\n|left]]", "[[File:A.jpg|thumb|alt=Alt|New\n|left]]"),
        ("<!-- [[File:A.jpg|x]] -->[[File:A.jpg|20px]][[File:A.jpg|thumb|Old<!-- a|b -->]]",
         "<!-- [[File:A.jpg|x]] -->[[File:A.jpg|20px]][[File:A.jpg|thumb|alt=Alt|New<!-- a|b -->]]"),
        ("<gallery>\r\nA.jpg\r\nB.jpg|Other\r\n</gallery>", "<gallery>\r\nA.jpg|alt=Alt|New\r\nB.jpg|Other\r\n</gallery>"),
        ("<gallery mode=packed>File:A.jpg|Old [[a|b]]|link=C</gallery>", "<gallery mode=packed>File:A.jpg|alt=Alt|New|link=C</gallery>"),
        ("{{Infobox\n| image = A.jpg <!-- bare -->\n| alt =\n| caption = <!-- short -->\n}}",
         "{{Infobox\n| image = A.jpg <!-- bare -->\n| alt = Alt\n| caption = New<!-- short -->\n}}"),
        ("{{Infobox\n | image = File:A.jpg\n | name = X\n}}",
         "{{Infobox\n | image = File:A.jpg\n | alt = Alt\n | caption = New\n | name = X\n}}"),
        ("{{Infobox|image=[[File:A.jpg|200px]]|caption=Old}}", "{{Infobox|image=[[File:A.jpg|200px|alt=Alt]]|caption=New}}"),
        ("{{Speciesbox|image=B.jpg|image_caption=Other|image2=A.jpg}}",
         "{{Speciesbox|image=B.jpg|image_caption=Other|image2=A.jpg|image2_alt=Alt|image2_caption=New}}"),
        ("{{Infobox settlement|image_skyline=B.jpg|image_caption=|image_map=A.jpg|map_caption=Old}}",
         "{{Infobox settlement|image_skyline=B.jpg|image_caption=|image_map=A.jpg|map_alt=Alt|map_caption=New}}"),
        ("{{Infobox|image={{multiple image|image1=B.jpg|caption1=Other|image2=A.jpg|caption2=Old}}|caption=All}}",
         "{{Infobox|image={{multiple image|image1=B.jpg|caption1=Other|image2=A.jpg|alt2=Alt|caption2=New}}|caption=All}}"),
        ("{{wide image|A.jpg|900px|Old|45%}}", "{{wide image|A.jpg|alt=Alt|900px|New|45%}}"),
    ],
)  # fmt: skip
def test_only_the_caption_and_the_alt_text_change(old, new):
    assert edit(old, Change("A.jpg", "New", "Alt")) == new


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("de", "[[Datei:A.jpg|Alt|mini|alternativtext=War|hochkant]]", "[[Datei:A.jpg|<nowiki>links</nowiki>|mini|alternativtext=B|hochkant]]"),
        ("ru", "[[Файл:A.jpg|мини|200пкс|альт=Был]]", "[[Файл:A.jpg|мини|200пкс|альт=B|links]]"),
        ("fr", "{{Infobox|image=A.jpg|légende=|alternative=}}", "{{Infobox|image=A.jpg|légende=links|alternative=B}}"),
    ],
)  # fmt: skip
def test_keeps_another_languages_options(language, old, new):
    assert edit(old, Change("A.jpg", "links", "B"), language=language) == new


def test_a_parameter_with_an_unknown_name_is_found_by_its_words_and_never_guessed():
    text = "{{Tietolaatikko|kuva=x|image=A.jpg|kuvateksti=Vanha [[torni]]}}"
    change = Change("A.jpg", "Uusi torni", caption="Vanha torni")
    assert edit(text, change, language="fi") == text.replace("Vanha", "Uusi")
    result = edited(text, [Change("A.jpg", chosen_alt="Torni")], Dialect.of("fi"))
    assert result.text == text and "no parameter that witcap knows" in result.errors[0]


@pytest.mark.parametrize(
    ("written", "shown", "chosen", "new"),
    [
        ("[[Oslo|The city]] in 1982<ref name=a>B|c</ref>", "The city in 1982", "The city in 1914",
         "[[Oslo|The city]] in 1914<ref name=a>B|c</ref>"),
        ("''Fram'' at [[sea]]", "Fram at sea", "The Fram's crew at sea", "The ''Fram''&#39;s crew at [[sea]]"),
        ("<small>Oslo in 1982</small>", "Oslo in 1982", "Oslo in 1914", "<small>Oslo in 1914</small>"),
        ("A {{convert|4|m}} mast, 1982", "A 4 metres (13 ft) mast, 1982", "A 4 metres (13 ft) mast, 1914",
         "A {{convert|4|m}} mast, 1914"),
        ("A {{convert|4|m}} mast", "A 4 metres (13 ft) mast", "A 5 metres (16 ft) mast", "A 5 metres (16 ft) mast"),
        ("{{a}} {{b}} in 1982", "w x y in 1982", "w x z in 1982", "w x z in 1982"),
        ("5&nbsp;km [sic] of AT&T{{efn|x}} line", "5 km [sic] of AT&T line", "6 km [sic] of AT&T line",
         "6&nbsp;km [sic] of AT&T{{efn|x}} line"),
        ("[[東京]]の塔、1982年", "東京の塔、1982年", "東京の塔、1914年", "[[東京]]の塔、1914年"),
        ("Page of [[Edda]], 5{{nbsp}}BC", "Page of Edda, 5 BC", "Page of Edda, 5 BC or so", "Page of [[Edda]], 5{{nbsp}}BC or so"),
        ("-{zh-cn:发;zh-tw:發}-塔，1982年", "发塔，1982年", "发塔，1914年", "-{zh-cn:发;zh-tw:發}-塔，1914年"),
        ("left bank", "left bank", "left", "<nowiki>left</nowiki>"),
        ("Old<ref>A</ref> words", "Other words", "A [[new]] one", "A &#91;&#91;new&#93;&#93; one<ref>A</ref>"),
    ],
)  # fmt: skip
def test_markup_stays_with_its_words(written, shown, chosen, new):
    assert reworded(written, shown, chosen, ENGLISH).wikitext == new


def test_tells_of_lost_links_and_kept_footnotes():
    change = Change("A.jpg", "Bergen", caption="Oslo")
    result = edited("[[File:A.jpg|thumb|[[Oslo]]<ref>B</ref>]]", [change], ENGLISH)
    assert result.text == "[[File:A.jpg|thumb|Bergen<ref>B</ref>]]"
    assert "[[Oslo]]" in result.notes[0] and "footnotes stay" in result.notes[1]


@pytest.mark.parametrize(
    ("typed", "is_taken"),
    [
        ("''Fram'' at [[Oslo|the city]], {{circa|1914}}<ref name=a/>", True),
        ("1 < 2<br>[sic]", True),
        *(
            (typed, False)
            for typed in ("A|B", "A]] B", "[[A", "{{A", "A <!-- B", "A<ref>B", "left")
        ),
    ],
)
def test_wikitext_is_taken_only_if_it_stays_inside_its_caption(typed, is_taken):
    text = "[[File:A.jpg|thumb|{}]]"
    result = edited(text.format("Old"), [Change("A.jpg", typed, is_wikitext=True)], ENGLISH)
    assert result.text == text.format(typed if is_taken else "Old")
    assert len(result.errors) == (not is_taken)


def test_wikitext_with_its_own_footnote_replaces_the_old_one_and_says_so():
    text = "[[File:A.jpg|thumb|Old<ref name=a>{}</ref>]]"
    change = Change("A.jpg", "Old<ref name=a>y</ref>", is_wikitext=True)
    result = edited(text.format("x"), [change], ENGLISH)
    assert result.text == text.format("y") and ">x</ref>" in result.notes[0]


def test_only_a_bare_image_in_running_text_is_inline():
    text = "[[File:A.jpg|{{largethumb}}|X]]\n{|\n|\n[[File:B.jpg|90px]]\n|}\n[[File:C.jpg|90px]]"
    places = [place for _, place in Reader(ENGLISH).figures("T", text)]
    assert [(place.hides_caption, place.is_inline) for place in places] == [
        (False, False), (True, False), (True, True),
    ]  # fmt: skip


def test_a_file_that_is_used_twice_is_told_apart_or_refused():
    text = "[[File:A.jpg|thumb|One]] [[File:A.jpg|thumb]] [[File:A.jpg|thumb]]"
    assert edit(text, Change("A.jpg", "X", caption="One")) == text.replace("One", "X")
    assert edit(text, Change("A.jpg", "X", use=3, caption="")) == text[:-2] + "|X]]"
    assert "3 times" in edited(text, [Change("A.jpg", "X")], ENGLISH).errors[0]
    twice = [Change("A.jpg", words, caption="One") for words in "XY"]
    assert "another row" in edited(text, twice, ENGLISH).errors[0]


def test_a_figure_that_a_template_brings_in_isnt_taken_for_another_of_its_file():
    text = "{{Sidebar}} [[File:A.jpg|thumb|The old tower of Kalo]]"
    result = edited(
        text, [Change("A.jpg", "X", caption="Part of a series", reviewed=text)], ENGLISH
    )
    assert result.text == text and "a template brings it in" in result.errors[0]
    oddly_shown = Change("A.jpg", "X", caption="'The old tower of Kalo", reviewed=text)
    assert edit(text, oddly_shown) == "{{Sidebar}} [[File:A.jpg|thumb|X]]"


def test_a_caption_and_a_figure_inside_it_arent_both_changed():
    text = "[[File:A.jpg|thumb|Map [[File:B.jpg|90px|Key]]]]"
    result = edited(text, [Change("B.jpg", "Legend"), Change("A.jpg", "Plan")], ENGLISH)
    assert result.text == text.replace("Key", "Legend") and "same text" in result.errors[0]


def test_a_shared_footer_changes_only_for_all_its_images():
    text = "{{multiple image|image1=A.jpg|image2=B.jpg|footer=Both in 1982}}"
    both = [Change(name, "Both in 1914", caption="Both in 1982") for name in ("A.jpg", "B.jpg")]
    assert edit(text, *both) == text.replace("1982", "1914")
    assert edit(text, both[0]) == text.replace("A.jpg", "A.jpg|caption1=Both in 1914")


def test_a_figure_that_changed_since_the_review_is_left_alone():
    then = "[[File:A.jpg|thumb|{{convert|4|m}} high]] [[File:B.jpg|thumb|Old]] [[File:C.jpg|thumb|Old]]"
    now = "Lead. " + then.replace("|4|", "|5|").replace("[[File:C.jpg|thumb|Old]]", "")
    seen = {"A.jpg": "4 metres (13 ft) high", "B.jpg": "Old", "C.jpg": "Old"}
    changes = [Change(name, "New", caption=old, reviewed=then) for name, old in seen.items()]
    result = edited(now, changes, ENGLISH)
    assert result.text == now.replace("Old", "New")
    assert [error[:5] for error in result.errors] == ["A.jpg", "C.jpg"]
    again = edited(result.text, [replace(changes[1], reviewed=None)], ENGLISH)
    assert (again.errors, again.notes) == ([], ["B.jpg: The page has this text already."])


def test_a_diff_has_only_the_lines_around_the_change():
    assert diff("a\nb\nc\nd", "a\nb\nc\ne", "T") == "--- T\n+++ T\n@@ -3,2 +3,2 @@\n c\n-d\n+e\n"


JUNK = [
    *("[[", "]]", "[", "]", "{{", "}}", "{|", "|}", "|", "=", "\n", "''", "'", "a", " ", "<!--", "-->"),
    *("[[File:A.jpg", "<ref>", "</ref>", "<small>", "</small>", "<gallery>", "</gallery>", "A.jpg", "image="),
]  # fmt: skip


@given(st.lists(st.sampled_from(JUNK), max_size=25).map("".join))
def test_junk_around_a_figure_is_never_touched(junk):
    figure = "[[File:B.jpg|thumb|Old]]"
    result = edited(f"{figure}\n{junk}", [Change("B.jpg", "New"), Change("A.jpg", "New")], ENGLISH)
    assert result.text.startswith(figure.replace("Old", "New"))
    assert len(result.made) == 2 or result.text.endswith(junk)


def test_a_word_can_be_corrected_in_the_captions_of_real_articles():
    """The 40 first articles of gensim's sample of English Wikipedia."""
    root = ElementTree.fromstring(bz2.decompress(starter_dump().read_bytes()))
    texts = [text.text for text in root.iterfind(".//{*}text") if "File:" in text.text][:40]
    reader, count = Reader(ENGLISH), 0
    for text in texts:
        found = [(f, p) for f, p in reader.figures("T", text) if p.is_figure and f.caption]
        names = [figure.context.file_name for figure, _ in found]
        found = [pair for pair, name in zip(found, names, strict=True) if names.count(name) == 1]
        changes = [Change(p.file_name, f"{f.caption} Zq", caption=f.caption, reviewed=text) for f, p in found]  # fmt: skip
        result = edited(text, changes, ENGLISH)
        assert result.errors == []
        after = {p.file_name: f.caption for f, p in reader.figures("T", result.text) if "Zq" in f.caption}  # fmt: skip
        assert after == {change.file_name: change.chosen_caption for change in changes}
        assert plain.parse(result.text).count("[[") == plain.parse(text).count("[[")
        count += len(changes)
    assert count > 400
