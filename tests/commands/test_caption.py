import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import toy

from witcap import Captioner, Context
from witcap.batch import jobs, journal, runner
from witcap.embed.embedder import Embedder
from witcap.images.file import ImageFile
from witcap.rank import signals
from witcap.rank.reranker import Offer, Reranker
from witcap.sources.read import Sources
from witcap.store.checkpoint import Checkpoint
from witcap.text.words import gist


def texts(result):
    return [suggestion["text"] for suggestion in result["captions"]]


def test_a_word_of_thousands_of_letters_is_passed_over(caption):
    plain = caption("--context", "The tower's digest is and no more.", "--json").json
    long = caption("--context", f"The tower's digest is {'f0' * 9000} and no more.", "--json").json
    assert texts(long)[0] == texts(plain)[0] and max(map(len, texts(long))) < 100


def test_gives_five_distinct_captions_whose_signals_add_up(caption):
    result = caption("--title", "Kalo", "--json").json
    assert texts(result)[0] in ("A blue tower in Kalo", "The old blue tower of Kalo")
    assert len(set(map(gist, texts(result)))) == 5
    scores = [suggestion["score"] for suggestion in result["captions"]]
    assert scores[0] == max(scores)
    for suggestion in result["captions"]:
        assert {"likelihood", "image", "neighbours"} <= suggestion["signals"].keys()
        assert sum(suggestion["signals"].values()) == pytest.approx(suggestion["score"], abs=1e-3)
    assert all(
        " blue " in n["text"] and n["page_url"].endswith(n["page_title"])
        for n in result["neighbours"]
    )
    assert result == caption("--title", "Kalo", "--json").json


def test_prints_suggestions_with_the_neighbours_below(caption):
    result = caption("-n", 2, "--json").json
    lines = caption("-n", 2).out.splitlines()
    for number, suggestion in enumerate(result["captions"], 1):
        assert lines[2 * number - 1].replace(" [?]", "") == f"  {number}. {suggestion['text']}"
        assert lines[2 * number].strip().startswith(f"usual; {suggestion['verdict']}")
    nearest = lines[lines.index("Nearest Wikipedia captions:") + 1]
    assert nearest.endswith(result["neighbours"][0]["text"])
    assert caption("-n", 2, "--wikitext").out.splitlines() == [
        f"[[File:Kalo tower.png|thumb|{t}]]" for t in texts(result)
    ]


def test_another_index_changes_the_order(witcap, tiny, caption, monkeypatch):
    monkeypatch.setattr("witcap.rank.reranker._IMAGE_SCALE", 0)  # a toy image shows only a colour
    orders = {}
    for thing in toy.THINGS:
        Path("list.txt").write_text("\n".join(f"The old blue {thing} {n}" for n in range(5)))
        witcap("index", "build", "list.txt", "--embedder", tiny.embedder, "--index", thing)
        options = ("--without", "context", "-n", 20, "--json")  # enough to name every thing
        orders[thing] = texts(caption("--index", thing, *options).json)
    assert len(set(map(tuple, orders.values()))) > 1

    def place(thing, order):
        return next((n for n, text in enumerate(order) if thing in text), len(order))

    with_its_own = sum(place(thing, order) for thing, order in orders.items())
    with_any = sum(place(thing, order) for thing in orders for order in orders.values())
    assert with_its_own < with_any / len(orders)


def test_withheld_inputs_have_no_effect(caption):
    given = [
        "--title",
        "Rome",
        "--section",
        "Oslo",
        "--context",
        "Bern is a town with a bridge.",
        "--json",
    ]
    for withheld, gone in {
        "title": ["Rome", "Oslo"],
        "text": ["Bern"],
        "file-name": ["Kalo"],
    }.items():
        suggested = " ".join(texts(caption(*given, "-n", 20, "--without", withheld).json))
        assert not any(name in suggested for name in gone)
    assert (
        caption(*given, "--without", "context").json
        == caption("--without", "file-name", "--json").json
    )
    blind = caption(*given, "--without", "image").json
    Path("Kalo_tower.png").write_bytes(toy.image_bytes("red"))
    assert blind == caption(*given, "--without", "image").json and blind["neighbours"] == []


def test_retrieval_and_reranking_can_be_left_out(caption):
    alone = caption("--without", "retrieval", "--json").json
    assert alone["neighbours"] == [] and all(
        c["signals"]["neighbours"] == 0 for c in alone["captions"]
    )
    own_order = caption("--without", "rerank", "--json").json["captions"]
    assert all(c["signals"] == {"likelihood": c["score"]} for c in own_order)
    assert [c["score"] for c in own_order] == sorted((c["score"] for c in own_order), reverse=True)


def test_unsupported_names_are_marked_and_count_against_a_caption(caption, monkeypatch):
    written = ["A tower in Vienna, 1912", "A tower in Kalo"]
    proposal = toy.proposal(*written)
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    good, bad = caption("--json").json["captions"]
    assert (good["unsupported"], bad["unsupported"]) == ([], ["Vienna", "1912"])
    assert bad["signals"]["unsupported"] < 0 == good["signals"]["unsupported"]
    assert "2. A tower in Vienna, 1912 [?]" in caption().out


def test_a_conflict_is_never_suggested_and_what_is_supported_comes_first(
    caption, monkeypatch, reader
):
    reader.says["A tower near Kalo"] = (0, 1, 0)
    proposal = toy.proposal("A tower in Kalo in 1982", "A tower near Kalo", "A tower in Kalo")
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    given = ["--context", "A tower near Kalo was sold in May 1982.", "--date", "1914", "--json"]
    given += ["--description", "A tower in Kalo"]
    for more in ([], ["--without", "rerank"]):
        assert "A tower in Kalo in 1982" not in texts(caption(*given, *more).json)
    first, *others = caption(*given).json["captions"]
    assert (first["verdict"], first["signals"]["check"]) == ("supported", 0)
    (near,) = (other for other in others if other["text"] == "A tower near Kalo")
    assert near["verdict"] == "unverified" and near["signals"]["check"] < 0


def test_what_the_model_contradicts_leaves_its_place_to_another(caption, monkeypatch, reader):
    proposal = toy.proposal("A tower in Kalo", "A mast by the sea", "An old tall chimney")
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    (first,) = texts(caption("-n", 1, "--json").json)
    reader.says[first] = (0, 0, 1)
    (second,) = texts(caption("-n", 1, "--json").json)
    assert second != first
    assert texts(caption("-n", 1, "--without", "entailment", "--json").json) == [first]


def test_the_files_name_is_suggested_when_all_else_conflicts(caption, monkeypatch):
    proposal = toy.proposal("A tower in Kalo in 1982")
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", lambda *_: [proposal])
    monkeypatch.setattr("witcap.caption.candidates.description_cuts", lambda _: [])
    found = caption("--date", "1914", "--json").json["captions"]
    assert "file-name" in [suggestion["generator"] for suggestion in found]
    assert not any("1982" in suggestion["text"] for suggestion in found)


def test_it_says_when_nothing_but_the_name_is_supported(caption):
    (note,) = caption("--title", "Kalo", "--json").json["notes"]
    assert "Nothing more than the file's name and the title" in note and "description" in note
    assert caption("--description", "The blue tower at dusk", "--json").json["notes"] == []


def test_generators_candidates_are_pooled(tiny, caption, monkeypatch):
    def propose(generator, *_):
        return [toy.proposal(f"A tower from {generator.name}", generator=generator.name)]

    shutil.copytree(tiny.generator, "second")
    monkeypatch.setattr("witcap.generate.base.BaseGenerator.propose", propose)
    assert {
        c["generator"] for c in caption("--generator", "second", "--json").json["captions"]
    } == {"generator", "second"}


def test_only_near_neighbours_are_printed(caption, monkeypatch):
    found = caption("--json").json["neighbours"]
    monkeypatch.setattr(Embedder, "is_near", lambda _, score: score >= found[0]["score"])
    near = [n["text"] for n in caption("--json").json["neighbours"] if n["near"]]
    printed = caption().out.partition("Nearest Wikipedia captions:\n")[2].partition("\n\n")[0]
    assert 0 < len(near) == len(printed.splitlines()[::2]) < len(found)


def test_the_image_sees_more_candidates_when_there_is_no_record(tiny):
    reranker = Reranker.load(Checkpoint.read(tiny.reranker), torch.device("cpu"))
    written, image = [f"Tower {n}" for n in range(30)], ImageFile("a", tiny.image.read_bytes())

    def seen(situation, image):
        offer = Offer(
            written, np.zeros((30, len(signals.NAMES))), signals.SITUATIONS.index(situation)
        )
        return len(reranker.compared(offer, image)[0])

    assert (seen("file name", image), seen("article only", image)) == (4, 16)


def test_a_url_is_fetched_and_its_file_name_used(caption, wiki):
    url = wiki.upload("Sōryū_bridge.png", toy.image_bytes("red"))
    wiki.route("/wiki/Special:Redirect/file/Sōryū_bridge.png?width=500", toy.image_bytes("red"))
    for address in (url, f"{wiki.url}/wiki/File:S%C5%8Dry%C5%AB_bridge.png"):
        assert "Sōryū" in texts(caption("--json", image=address).json)[0]


def test_the_python_api_gives_what_the_command_gives(tiny, caption):
    captioner = Captioner(tiny.index, [tiny.generator], tiny.reranker)
    result = captioner.caption(Path("Kalo_tower.png"), Context(page_title="Kalo"))
    assert [c.text for c in result.captions] == texts(caption("--title", "Kalo", "--json").json)


def test_a_batch_keeps_rows_aligned_and_retries_only_failures(witcap, tiny, tmp_path, monkeypatch):
    rows = toy.write_figures(tmp_path / "rows.tsv", 4, seed=5)
    figures = list(Sources([rows]).figures())
    rows.write_text(rows.read_text() + "en\ttoo short\n")
    second = Path(figures[1].image.location)
    second.rename("away.png")
    command = ["caption", "--batch", rows, "--output", "out.jsonl", *tiny.caption_options]
    result = witcap(*command)
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert result.status == 1 and "2 rows failed" in result.err
    assert [line["image"] for line in lines] == [*(figure.image.name for figure in figures), ""]
    assert [set(line) == {"image", "error"} for line in lines] == [False, True, False, False, True]
    assert figures[2].context.page_title in texts(lines[2])[0]

    Path("away.png").rename(second)
    captioned, real = [], Captioner.caption_figures
    monkeypatch.setattr(
        Captioner, "caption_figures", lambda s, f, *k: captioned.extend(f) or real(s, f, *k)
    )
    witcap(*command)
    again = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert captioned == [figures[1]] and again[0] == lines[0] and "captions" in again[1]


def test_an_interrupted_batch_keeps_the_old_output_and_resumes(witcap, tiny, monkeypatch):
    Path("out.jsonl").write_text("old")
    command = ["caption", "--batch", tiny.val, "--output", "out.jsonl", *tiny.caption_options]
    captioned, real = [], Captioner.caption_figures

    def interrupt_once(captioner, figures, *options):
        captioned.extend(figures)
        if len(captioned) == 12:
            raise KeyboardInterrupt
        return real(captioner, figures, *options)

    monkeypatch.setattr(Captioner, "caption_figures", interrupt_once)
    assert witcap(*command).status == 130 and Path("out.jsonl").read_text() == "old"
    assert witcap(*command).status == 0
    assert len(Path("out.jsonl").read_text().splitlines()) == len(set(captioned)) == 16
    assert [captioned.count(figure) for figure in captioned[:5]] == [1] * 5  # the first batch
    assert [path.name for path in Path().iterdir()] == ["out.jsonl"]


def test_a_rows_own_caption_is_never_an_input(witcap, tiny, tmp_path):
    targets = ["caption_reference_description", "caption_alt_text_description"]
    row = {"image_url": str(tiny.image), "page_title": "Kalo"}
    rows = toy.write_wit(
        tmp_path / "rows.tsv", [row, row | dict.fromkeys(targets, "A bridge in Vienna")]
    )
    witcap("caption", "--batch", rows, "--output", "out.jsonl", *tiny.caption_options)
    without, with_targets = Path("out.jsonl").read_text().splitlines()
    assert without == with_targets and "captions" in without


def test_an_indexed_articles_own_captions_are_never_its_neighbours(witcap, tiny, caption):
    def rows(title, *captions):
        return [{"page_title": title, "caption_reference_description": c} for c in captions]

    own = rows("Old Kalo", *(f"The old blue tower {n}" for n in range(60)))
    others = rows("Vesu", "A blue tower", "A red house")
    indexed = toy.write_wit(Path("indexed.tsv"), own + others)
    assert witcap("index", "build", indexed, "--embedder", tiny.embedder).status == 0
    for withheld in ([], ["--without", "title"]):
        result = caption("--title", "old_Kalo", "--index", "index", "--json", *withheld).json
        assert [n["text"] for n in result["neighbours"]] == ["A blue tower", "A red house"]

    # The index has this row's caption under another article.
    (row,) = rows("Old Kalo", "The blue tower.")
    toy.write_wit(Path("row.tsv"), [row | {"image_url": "Kalo_tower.png"}])
    witcap("caption", "--batch", "row.tsv", "--output", "out", *tiny.caption_options[:4])
    assert [n["text"] for n in json.loads(Path("out").read_text())["neighbours"]] == ["A red house"]


@pytest.mark.parametrize("change", ["nothing", "precision", "code", "name"])
def test_a_batchs_journal_is_reused_only_for_the_same_computation(tiny, monkeypatch, change):
    figures = list(Sources([tiny.val]).figures())[:1]

    def run(generator):
        captioner = Captioner(tiny.index, [generator], tiny.reranker)
        list(runner.run(jobs.captioning(captioner), figures, Path("journal")))

    run(tiny.generator)
    again, real = [], Captioner.caption_figures
    monkeypatch.setattr(
        Captioner, "caption_figures", lambda s, f, *k: again.extend(f) or real(s, f, *k)
    )
    if change == "precision":
        monkeypatch.setenv("WITCAP_PRECISION", "bfloat16")
    if change == "code":
        monkeypatch.setattr(journal, "code_digest", lambda: "another checkout")
    run(shutil.copytree(tiny.generator, "renamed") if change == "name" else tiny.generator)
    assert again == ([] if change == "nothing" else figures)
