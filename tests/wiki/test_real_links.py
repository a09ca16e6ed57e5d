"""Links, lists and files' records, against a real MediaWiki."""

import json
import time
from pathlib import Path

import pytest
import toy

from witcap import WitcapError
from witcap.figure import Context
from witcap.wiki.client import api, fetch
from witcap.wiki.client.cached import Client
from witcap.wiki.client.pages import Home
from witcap.wiki.client.site import Site
from witcap.wiki.client.work_list import WorkList
from witcap.wiki.read.links import figure_for
from witcap.wiki.read.reading import read_article


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_revisions_link_gives_that_revision(real_wikis, language):
    wiki, client = real_wikis(language), Client()
    old = wiki.edit("AC/DC & co", "[[File:Red.png|thumb|Old]]")
    new = wiki.edit("AC/DC & co", "[[File:Red.png|thumb|New]]")
    wiki.edit("ACDC", "#REDIRECT [[AC/DC & co]]")
    (page,) = api.query(wiki.url, client, titles="AC/DC & co")["pages"]
    own = {"en": "Special:PermaLink", "de": "Spezial:Permanenter_Link"}[language]
    captions = {
        f"/w/index.php?title=AC/DC_%26_co&oldid={old}": "Old",
        f"/wiki/AC/DC_%26_co?oldid={old}": "Old",
        f"/w/index.php?oldid={old}": "Old",
        f"/wiki/Special:PermanentLink/{old}": "Old",
        f"/wiki/{own}/{old}": "Old",
        f"/w/index.php?diff={new}&oldid={old}": "New",
        f"/w/index.php?curid={page['pageid']}": "New",
        "/wiki/ACDC#History": "New",
    }
    for path, caption in captions.items():
        article = read_article(wiki.url + path, client)
        assert (article.figures[0].caption, article.url) == (caption, wiki.link("AC/DC & co"))
        assert article.revision == str(old if caption == "Old" else new)
        assert caption == "New" or "may be old" in article.notes[0]


def test_a_media_link_gives_its_use_its_record_and_its_other_captions(real_wiki):
    page = "{{Information|Description={{en|A weir}}{{de|Ein Wehr}}|Date={{circa|1900}}|Author=Ada}}"
    real_wiki.upload("Weir.png", toy.image_bytes(size=(300, 200)), page)
    real_wiki.edit(
        "Weirs", "[[File:Weir.png|thumb|One]]\n== Later ==\nText.[[File:weir.png|thumb]]"
    )
    real_wiki.edit("Rivers", "[[File:Weir.png|thumb|The weir in flood]]")
    client = Client()
    figure = figure_for(
        f"{real_wiki.link('Weirs')}#/media/File:Weir.png/2", Context(), client, (), True
    )
    context = figure.context
    assert (context.section_title, context.file_date, context.file_creator) == (
        "Later",
        "c. 1900",
        "Ada",
    )
    assert "A weir" in context.file_description and figure.notes == ()
    assert [(e.text, e.page_title) for e in figure.existing] == [("The weir in flood", "Rivers")]
    for image in (figure.image, read_article(real_wiki.link("Rivers"), client).figures[0].image):
        assert client.images.load(image).picture().width <= 300
    by_path = figure_for(real_wiki.link("Special:FilePath/Red.png"), Context(), client)
    assert by_path.context.file_date == "1914-06-01" and client.images.load(by_path.image).picture()


def test_a_category_is_walked_to_a_depth_in_any_language(real_wikis):
    wiki = real_wikis("de")
    pages = {"Turm": "Bauten", "Diskussion:Wehr": "Bauten", "Benutzer:A": "Bauten", "Kategorie:Mühlen": "Bauten",
             "Mühle": "Mühlen", "Kategorie:Bauten": "Mühlen"}  # fmt: skip
    for title, category in pages.items():
        wiki.edit(title, f"[[Kategorie:{category}]]")
    shallow = WorkList(Client(), Home(address=wiki.url))
    assert shallow.articles(["Kategorie:Bauten", "Turm"]) == [wiki.link("Turm"), wiki.link("Wehr")]
    assert len(shallow.notes) == 2 and "subcategories" in "".join(shallow.notes)
    deep = WorkList(Client(), Home(), depth=5)
    assert deep.articles([wiki.link("Category:Bauten")])[2:] == [wiki.link("Mühle")]
    assert len(list(api.replies(wiki.url, Client(), list="categorymembers", cmtitle="Category:Bauten", cmlimit="1"))) == 4  # fmt: skip


def test_reads_german_wikipedias_saved_facts(shared):
    facts = json.loads((shared / "formats/siteinfo-dewiki.json").read_text())["query"]
    site = Site.read(facts, "de")
    assert site.in_english("Spezial:Permanenter Link/7") == "Special:PermanentLink/7"
    assert site.dialect.is_option("hochkant_1.5") and not site.dialect.is_option("Links")
    assert site.dialect.files == {"file", "image", "datei", "bild"}


PETSCAN = [{"title": 'Kalo,_"old"', "namespace": 0}, {"title": "Map.png", "namespace": 6}, {"title": "Vesu", "namespace": 1}]  # fmt: skip
LISTS = {
    "plain.txt": 'Kalo, "old"\r\n\r\nVesu\r\n',
    "bullets.txt": '* [[Kalo, "old"]]\n# [[Vesu|the town]]\n',
    "column.csv": '"Kalo, ""old"""\nVesu\n',
    "petscan.csv": '"number","title","pageid","namespace"\n"1","Kalo,_\\"old\\"","7",""\n"2","Map.png","8","File"\n"3","Vesu","9",""',
    "petscan.tsv": 'number\ttitle\tpageid\tnamespace\n1\tKalo,_"old"\t7\t\n2\tVesu\t9\tTalk\n',
    "petscan.json": json.dumps({"*": [{"a": {"*": PETSCAN}}]}),
    "intersection.json": json.dumps(
        {"pages": [{f"page_{key}": value for key, value in page.items()} for page in PETSCAN]}
    ),
    "pagepile.json": json.dumps({"wiki": "enwiki", "pages": ['Kalo,_"old"', "Vesu"]}),
}
LISTED = ["https://en.wikipedia.org/wiki/Kalo,_%22old%22", "https://en.wikipedia.org/wiki/Vesu"]


@pytest.mark.parametrize("name", LISTS)
def test_reads_a_list_as_each_tool_writes_it(name):
    Path(name).write_text(LISTS[name], "utf-8-sig", newline="")
    work = WorkList(Client(offline=True), Home())
    assert work.articles(work.listed(name)) == LISTED


def test_a_petscan_link_is_asked_for_its_list(wiki):
    wiki.route(
        "/?psid=7&format=json&doit=1", LISTS["pagepile.json"].replace("enwiki", "dewiki").encode()
    )
    work = WorkList(Client(), Home())
    assert work.listed(f"{wiki.url}/?psid=7") == [url.replace("//en", "//de") for url in LISTED]
    for text, cause in (
        ("<html>", "web page"),
        ('{"wiki": "enwikivoyage", "pages": []}', "--wiki"),
        ('{"rows": 1}', "isn't PetScan's"),
    ):
        with pytest.raises(WitcapError, match=cause):
            work.listed(wiki.route(f"/{len(text)}", text.encode()))


@pytest.mark.parametrize(
    ("asked", "language"),
    [
        ("categories=A&manual_list_wiki=fiwiki", "de"),
        ("categories=A&common_wiki=other&common_wiki_other=svwiki", "sv"),
        ("categories=&manual_list=A&manual_list_wiki=fiwiki&common_wiki=auto", "fi"),
    ],
)
def test_petscans_list_is_of_the_wiki_that_its_query_chose(asked, language):
    query = {"query": f"/?language=de&project=wikipedia&{asked}"}
    Path("list.json").write_text(json.dumps({"a": query, "*": [{"a": {"*": ["Vesu"]}}]}))
    listed = WorkList(Client(offline=True), Home()).listed("list.json")
    assert listed == [f"https://{language}.wikipedia.org/wiki/Vesu"]


def test_whole_titles_are_read_by_their_wikis_namespaces(real_wikis):
    titles = ["Turm", "Diskussion:Wehr", "Datei:A.png", "Ulm:Ost"]
    Path("list.json").write_text(json.dumps({"*": [{"a": {"*": titles}}]}))
    work = WorkList(Client(), Home(address=real_wikis("de").url))
    assert work.listed("list.json") == ["Turm", "Wehr", "Ulm:Ost"] and len(work.notes) == 1


def test_petscan_may_be_slow_and_its_maintenance_is_no_list(wiki, monkeypatch):
    wiki.route("/?psid=7&format=json&doit=1", b"Temporary maintenance", b'{"pages": ["Vesu"]}')
    reply_to, work = wiki.reply_to, WorkList(Client(), Home())
    monkeypatch.setattr(fetch, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(wiki, "reply_to", lambda *given: time.sleep(0.2) or reply_to(*given))
    with pytest.raises(WitcapError, match=r"Temporary maintenance.*later"):
        work.listed(f"{wiki.url}/?psid=7")
    assert work.listed(f"{wiki.url}/?psid=7") == ["Vesu"]
