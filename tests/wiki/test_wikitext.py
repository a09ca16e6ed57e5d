import mwparserfromhell
from hypothesis import given
from hypothesis import strategies as st

from witcap.wiki.edit.wikitext import escape, image_link


def test_wikitext_hides_captions_that_look_like_options():
    assert image_link("A_b.jpg", "An owl") == "[[File:A b.jpg|thumb|An owl]]"
    for option in ("left", "200px", "alt=x", "upright 2", "page 3"):
        assert escape(option) == f"<nowiki>{option}</nowiki>"


@given(
    st.lists(
        st.sampled_from([*"|[]{}<>&'~=a ", "&amp;", "<!--", "http://x.y", "__TOC__"]), min_size=1
    )
)
def test_any_caption_stays_text_in_wikitext(parts):
    caption = " ".join(f"A{''.join(parts)}z".split())
    (link,) = mwparserfromhell.parse(image_link("X.jpg", caption)).nodes
    assert link.text.strip_code() == f"thumb|{caption}"
    assert link.text.count("|") == 1 and "~~~" not in link
