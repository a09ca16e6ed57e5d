import json
from pathlib import Path

import pytest
import toy

from witcap import BadRow, Context, Describer
from witcap.caption.suggestions import Caption
from witcap.errors import UsageError


@pytest.fixture
def alt(witcap, tiny, small_model):
    Path("IMG_0001.png").write_bytes(toy.image_bytes("blue"))
    return lambda *arguments: witcap("alt", *arguments, "--embedder", tiny.embedder)


def texts(result):
    return [caption["text"] for caption in result.json["captions"]]


def test_the_picture_decides_between_answers(alt, small_model):
    small_model.says = [f"A {colour} tower." for colour in ("red", "blue", "green")]
    best, *others = alt("IMG_0001.png", "--json").json["captions"]
    assert (best["text"], best["generator"], len(others)) == ("Blue tower", "vlm", 2)
    assert best["score"] == pytest.approx(sum(best["signals"].values()), abs=1e-3)
    assert best["verdict"] == "unverified" and best["claims"]
    assert "  1. Blue tower\n" in alt("IMG_0001.png").out


def test_a_name_needs_the_files_record_and_the_title_isnt_enough(alt, small_model):
    small_model.says = ["A blue tower in Kalo.", "Ana Belu climbing a tower."]
    article = ["IMG_0001.png", "--json", "--title", "Kalo", "--context", "Ana Belu lives in Kalo."]
    assert texts(alt(*article)) == ["Blue tower"]
    described = [*article, "--description", "The tower in Kalo"]
    assert texts(alt(*described)) == ["Blue tower in Kalo", "Blue tower"]
    assert texts(alt(*described, "--without", "description")) == ["Blue tower"]


def test_what_the_record_contradicts_isnt_offered(alt, small_model, reader):
    reader.says["Red tower"] = (0, 0, 1)
    small_model.says = ["A red tower.", "A blue tower."]
    assert texts(alt("IMG_0001.png", "--json", "--description", "A blue tower")) == ["Blue tower"]


def test_the_records_subject_leads_and_only_agreed_words_follow(alt, small_model, reader):
    def subject(text, **more):
        return Caption(text, 0, "t5", [], {}, **{"verdict": "supported"} | more)

    small_model.subjects = [subject("Kalo in 1990", verdict="unverified"), subject("Of Kalo", weak=True), subject("The Kalo belfry")]  # fmt: skip
    small_model.says = ["A blue tower near a lake.", "A blue tower.", "A blue tower with a flag."]
    command = ["IMG_0001.png", "--json", "--description", "The Kalo belfry"]
    assert texts(alt(*command)) == ["Kalo belfry: blue tower", "Kalo belfry", "Blue tower"]
    assert "Kalo belfry" not in texts(alt(*command, "--caption", "The belfry of Kalo"))
    assert "This image shows: Kalo belfry." in small_model.asked[0].task
    reader.says["Kalo belfry: Blue tower"] = (0, 0.7, 0.3)
    assert texts(alt(*command)) == ["Kalo belfry"]
    assert texts(alt(*command, "--caption", "The belfry of Kalo"))


def test_the_caption_isnt_repeated_and_wikitext_carries_both(alt, small_model):
    small_model.says = ["A blue tower.", "A stone tower | spire."]
    lines = alt("IMG_0001.png", "--caption", "The blue tower of [[Kalo]]", "--wikitext").out
    assert lines.splitlines(True)[0] == (
        "[[File:IMG 0001.png|thumb|alt=Stone tower &#124; spire"
        "|The blue tower of &#91;&#91;Kalo&#93;&#93;]]\n"
    )
    assert "Kalo" not in repr(small_model.asked)


def test_captions_wikitext_carries_given_alt_text(witcap, tiny):
    command = ["caption", tiny.image, *tiny.caption_options, "--alt", "left"]
    assert all(
        "|thumb|alt=left|" in line for line in witcap(*command, "--wikitext").out.splitlines()
    )
    witcap(*command).assert_error("--alt", "--wikitext", status=2)


def test_the_small_model_says_that_it_writes_only_english(alt):
    result = alt("IMG_0001.png", "--json", "--context", "Le moulin est au bord de la rivière.")
    assert texts(result) == ["Red house"] and "(fr)" in result.json["notes"][0] in result.err


def test_nothing_usable_is_an_error(alt, small_model):
    small_model.says = ["Ana Belu.", "A thing.", "I cannot see the image."]
    for record in ([], ["--description", "Ana Belu"]):
        alt("IMG_0001.png", *record).assert_error("IMG_0001.png", "no usable alt text")


@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        ([], ["IMAGE"], 2),
        (["IMG_0001.png", "--json", "--wikitext"], ["choose one"], 2),
        (["IMG_0001.png", "--generator", "t5"], ["t5", "vlm:MODEL"], 2),
        (["IMG_0001.png", "--generator", "vlm:"], ["vlm:MODEL"], 2),
        (["IMG_0001.png", "--generator", "vlm:./gone"], ["./gone", "no such model"], 1),
        (["IMG_0001.png", "--generator", "api:big"], ["$WITCAP_API_URL"], 2),
        (["gone.png"], ["gone.png"], 1),
        (["--batch", "rows.tsv"], ["--output"], 2),
    ],
)
def test_a_wrong_call_asks_no_model(alt, small_model, arguments, words, status):
    alt(*arguments).assert_error(*words, status=status)
    assert not small_model.asked


def test_a_batch_keeps_its_rows_aligned_and_resumes(alt, small_model):
    Path("rows.csv").write_text("image,alt\nIMG_0001.png,A secret\nlater.png,\n")
    assert alt("--batch", "rows.csv", "--output", "out.jsonl").status == 1
    first, second = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert first["captions"][0]["text"] == "Red house" and "later.png" in second["error"]
    Path("later.png").write_bytes(toy.image_bytes())
    assert alt("--batch", "rows.csv", "--output", "out.jsonl").status == 0
    assert len(small_model.asked) == 2 and "secret" not in repr(small_model.asked)


def test_eval_scores_against_alt_text_beside_the_title(witcap, tiny, small_model):
    rows = [
        {"image_url": str(tiny.image), "page_title": title, "caption_alt_text_description": alt}
        for title, alt in [("Kalo", "Red house"), ("Old tower", "Old tower"), ("Vesu", "")]
    ]
    command = ["eval", "alt", toy.write_wit(Path("rows.tsv"), rows), "--embedder", tiny.embedder]
    report = witcap(*command, "--json", "--html", "a.html", "--output", "a.csv").json
    # One of two rows matches in both orders that two words have, of CIDEr's four.
    assert [report["systems"][name]["cider"]["value"] for name in ("witcap", "page title")] == [
        250,
        250,
    ]
    assert report["rows"] == 2 and "Old tower" in Path("a.html").read_text()
    assert Path("a.csv").read_text().count("Red house") == 3
    witcap("eval", "alt", tiny.val).assert_error("alt text")


def test_page_reports_missing_alt_text_and_suggests_it_on_request(witcap, tiny, wiki, small_model):
    html = toy.article(wiki).replace("<img ", '<img alt="A tall thing" ', 1)
    wiki.route("/w/rest.php/v1/page/Kalo/html", html.encode())
    command = ["page", f"{wiki.url}/wiki/Kalo", *tiny.caption_options, "--matcher", tiny.matcher]
    plain = json.loads(witcap(*command, "--json").out)
    assert [f["alt"] for f in plain["figures"] if not f["lacks_alt"]] == ["A tall thing"]
    assert any("4 of 5" in note for note in plain["notes"]) and not small_model.asked
    small_model.says = ["A plain square of colour."]
    figures = json.loads(witcap(*command, "--json", "--suggest-alt").out)["figures"]
    suggested = {f["file_name"]: [alt["text"] for alt in f["alts"]] for f in figures if f["alts"]}
    assert suggested == {
        f"Kalo_{thing}.png": ["Plain square of colour"] for thing in ("tower", "bridge", "church")
    }
    assert witcap(*command, "--suggest-alt").out.count("1. Plain square of colour") == 3
    witcap(*command, "--suggest-alt", "--html", "a.html")
    assert Path("a.html").read_text().count("no alt text of its own") == 4


def test_python_takes_one_image_or_many(tiny, small_model):
    describer = Describer(embedder=tiny.embedder)
    assert describer.alt(toy.image_bytes(), Context("Kalo")).captions[0].text == "Red house"
    good, bad = describer.alt_all([tiny.image, "gone.png"], progress=False)
    assert good.captions[0].text == "Red house" and isinstance(bad, BadRow)
    with pytest.raises(UsageError, match="image"):
        describer.alt(tiny.image, without="image")
