import base64
import csv
import io
import json
import shutil
import sys
from pathlib import Path

import pytest
import torch
import toy

from witcap.embed.embedder import Embedder
from witcap.figure import BadRow
from witcap.images.file import ImageFile
from witcap.rank.pool import one_to_one
from witcap.rank.ranking import Ranked, Ranking
from witcap.sources.read import Sources

LINES = [
    "A red house in Kalo",
    "A blue house in Vesu",
    "",
    "A blue house in Kalo",
    "A red house in Kalo",
]


@pytest.fixture
def rank(witcap, tiny):
    Path("IMG_1234.png").write_bytes(toy.image_bytes("blue"))

    def run(*more, lines=LINES, image="IMG_1234.png"):
        Path("list.txt").write_text("\n".join(lines), encoding="utf-8")
        return witcap("rank", image, "list.txt", *tiny.rank_options, *more)

    return run


def test_with_no_context_every_line_comes_in_the_embedders_order(rank, tiny):
    ranking = rank("--json").json["ranking"]
    assert [line["line"] for line in ranking] == [2, 4, 1, 5]
    embedder = Embedder.find(tiny.embedder, torch.device("cpu"))
    (image,) = embedder.images([ImageFile("blue", toy.image_bytes("blue"))])
    expected = embedder.captions([line["text"] for line in ranking]) @ image
    assert [line["score"] for line in ranking] == pytest.approx(expected, abs=1e-4)
    assert [line.split("  ")[-1] for line in rank("--top", 2).out.splitlines()] == [
        LINES[1],
        LINES[3],
    ]


@pytest.mark.parametrize("given", [("--title", "Kalo"), ("--context", "Kalo is a town."), ()])
def test_the_context_tells_look_alikes_apart(rank, given):
    image = "IMG_1234.png" if given else shutil.copy("IMG_1234.png", "Kalo.png")
    assert rank("--json", *given, image=image).json["ranking"][0]["line"] == 4
    assert (
        rank("--json", *given, "--without", "context", image=image).json["ranking"][0]["line"] == 2
    )


def test_says_when_no_candidate_fits(rank):
    good, bad = (
        rank("--json"),
        rank("--json", lines=["A red house in Kalo", "A yellow tower in Vesu"]),
    )
    assert (good.json["fits"], bad.json["fits"]) == (True, False), bad.out
    assert "No candidate fits" in bad.err and not good.err
    chances = [line["probability"] for line in good.json["ranking"]]
    assert 1 > chances[0] > chances[-1] >= 0
    assert sum(chances) + good.json["none_of_these"] == pytest.approx(1, abs=1e-3)


def test_an_english_backbone_gives_no_verdict_on_other_languages(rank):
    result = rank("--json", lines=["Синий дом", "Красная башня"])
    assert result.json["fits"] is None and result.json["ranking"][0]["probability"] is None
    assert "isn't English" in result.err


def test_reads_standard_input(witcap, tiny, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfOne\r\nTwo")))
    ranking = witcap("rank", tiny.image, "-", "--json", *tiny.rank_options).json["ranking"]
    assert {(line["text"], line["line"]) for line in ranking} == {("One", 1), ("Two", 2)}


@pytest.fixture
def match(witcap, tiny):
    """The validation rows against a pool larger than any shortlist, their own captions first."""
    figures = list(Sources([tiny.val, tiny.train]).figures())
    Path("pool.txt").write_text("\n".join(figure.caption for figure in figures * 2))

    def run(*more):
        result = witcap(
            "match", tiny.val, "pool.txt", "--output", "out.jsonl", *tiny.rank_options, *more
        )
        assert result.status == 0, result.err
        return [json.loads(line)["ranking"] for line in Path("out.jsonl").read_text().splitlines()]

    return run


def test_match_finds_each_images_caption_in_a_pool(match):
    rankings = match("--top", 3)
    assert [ranking[0]["line"] for ranking in rankings] == list(range(1, 17))
    assert all(len({line["text"] for line in ranking}) == 3 for ranking in rankings)


def test_match_scores_as_rank_does(match, witcap, tiny):
    figure = next(Sources([tiny.val]).figures())
    context = [
        "--title",
        figure.context.page_title,
        "--section",
        "Sights",
        "--context",
        figure.context.section_text,
    ]
    ranked = witcap(
        "rank", figure.image.location, "pool.txt", *context, "--json", *tiny.rank_options
    ).json
    best = ranked["ranking"][0]
    shares = [line["probability"] for line in ranked["ranking"] if line["text"] == best["text"]]
    assert match()[0][0] == pytest.approx(best | {"probability": sum(shares)}, abs=3e-4)


def test_one_to_one_gives_no_caption_twice(match):
    free, assigned = (match("--without", "context", *more) for more in ([], ["--one-to-one"]))
    assert len({ranking[0]["line"] for ranking in free}) < 16
    assert (
        len({line["line"] for ranking in assigned for line in ranking})
        == sum(map(len, assigned))
        == 16
    )


def test_one_to_one_maximises_the_total_and_may_leave_an_image_out():
    def ranking(*scores):
        return Ranking(
            "", [Ranked("", score, line, None) for line, score in enumerate(scores, 1)], None
        )

    first, bad, second, third = one_to_one(
        [ranking(0.9, 0.8), BadRow("", ""), ranking(0.85, 0.1), ranking(0.2)]
    )
    assert ([c.line for c in first.ranking], [c.line for c in second.ranking], third.ranking) == (
        [2],
        [1],
        [],
    )
    assert bad == BadRow("", "")


def test_match_reads_kaggles_files_and_writes_its_submission(witcap, tiny):
    urls = {
        colour: f"https://upload.wikimedia.org/wikipedia/commons/a/ab/{n}.png"
        for n, colour in enumerate(["red", "blue", "green"])
    }
    Path("test.tsv").write_text(
        "id\timage_url\n" + "".join(f"{10 + n}\t{url}\n" for n, url in enumerate(urls.values()))
    )
    Path("elsewhere").mkdir()
    Path("elsewhere/test_image_pixels_part-00000.csv").write_text(
        "".join(
            f"{urls[c]}\t{base64.b64encode(toy.image_bytes(c)).decode()}\tx\n"
            for c in ("blue", "red")
        )
    )
    pool = ["Kalo [SEP] A blue house", "A red house, Vesu [SEP] ", "=1+1 [SEP] A green house"]
    with Path("test_caption_list.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["caption_title_and_reference_description"], *zip(pool)])
    result = witcap("match", "test.tsv", "test_caption_list.csv", "--pixels", "elsewhere", "--offline",
                    "--output", "submission.csv", "--top", 2, *tiny.rank_options)  # fmt: skip
    assert result.status == 1 and "1 row failed" in result.err
    header, *guesses = csv.reader(Path("submission.csv").read_text().splitlines())
    assert header == ["id", "caption_title_and_reference_description"]
    assert [guess[0] for guess in guesses] == ["10", "10", "11", "11"]
    assert (guesses[0][1], guesses[2][1]) == (pool[1], pool[0])
    witcap("match", "test.tsv", "test_caption_list.csv", "--pixels", "elsewhere", "--offline",
           "--output", "submission.csv", *tiny.rank_options)  # fmt: skip
    assert f"10,{pool[2]}" in Path("submission.csv").read_text().splitlines()


def test_search_ranks_files_and_embeds_only_changed_ones(witcap, tiny, monkeypatch):
    Path("photos/more").mkdir(parents=True)
    for name, colour in {
        "photos/1.png": "red",
        "photos/more/2.jpg": "blue",
        "3.png": "green",
    }.items():
        Path(name).write_bytes(toy.image_bytes(colour))
    command = [
        "search",
        "A blue house",
        "photos",
        "3.png",
        "photos/1.png",
        "--embedder",
        tiny.embedder,
        "--json",
    ]
    ranking = witcap(*command).json["ranking"]
    assert (ranking[0]["image"], len(ranking)) == ("photos/more/2.jpg", 3)

    decoded = []
    from witcap.images import file

    monkeypatch.setattr(
        file,
        "decode",
        lambda data, name, real=file.decode: decoded.append(name) or real(data, name),
    )
    Path("3.png").write_bytes(toy.image_bytes("blue", speck=9))
    assert {hit["image"] for hit in witcap(*command, "--top", 2).json["ranking"]} == {
        "photos/more/2.jpg",
        "3.png",
    }
    assert decoded == ["3.png"]


def test_search_finds_an_indexs_images(witcap, tiny):
    hits = witcap("search", "A yellow tower", "--index", tiny.index, "--top", 3, "--json").json[
        "ranking"
    ]
    assert [" yellow " in hit["caption"] and Path(hit["image"]).is_file() for hit in hits] == [
        True
    ] * 3
    witcap("search", "A yellow tower").assert_error("--images")
