import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import toy

import witcap as library
from witcap import WitcapError

REAL = [f"The {colour} {thing} of Kalo" for colour in toy.COLOURS for thing in toy.THINGS]
NAMES = [f"images/{number:04}.png" for number in range(len(REAL))]
GUESSES = [caption if number % 2 else "A view" for number, caption in enumerate(REAL)]
PAIRS = list(zip(NAMES, GUESSES, strict=True))
CIDER = library.score_captions(GUESSES, REAL).metrics["cider"].value


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


FILES = {
    "witcap.jsonl": lines({"image": n, "captions": [{"text": g}]} for n, g in PAIRS),
    "in-order.json": lines({"captions": [{"text": guess}]} for guess in GUESSES),
    "coco.json": json.dumps([{"image_id": n, "caption": g} for n, g in enumerate(GUESSES)][::-1]),
    "by-name.json": json.dumps({Path(name).name: [guess] for name, guess in PAIRS[::-1]}),
    "table.csv": "File;caption;prediction\n" + "".join(f"{n};x;{g}\n" for n, g in PAIRS[::-1]),
    "sheet.tsv": "image\tCaption\tsuggestion_1\n" + "".join(f"{n}\tx\t{g}\n" for n, g in PAIRS),
    "list.txt": "\n".join(GUESSES),
}


@pytest.fixture
def score(witcap):
    rows = zip(NAMES, REAL, strict=True)
    Path("rows.csv").write_text("image,caption\n" + "".join(f"{n},{real}\n" for n, real in rows))
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda *more, rows="rows.csv": witcap("eval", "captions", rows, "--predictions", *more)


def test_every_format_gets_the_same_score(score):
    systems = score(*FILES, "--json").json["systems"]
    assert {name: systems[name]["cider"]["value"] for name in FILES} == dict.fromkeys(FILES, CIDER)
    assert abs(CIDER - 500) < 1  # half are exact, which is worth 1,000


def test_coco_results_go_by_the_annotations_ids(score):
    images = [{"id": 90 - n, "file_name": name} for n, name in enumerate(NAMES)]
    notes = [{"image_id": 90 - n, "caption": real} for n, real in enumerate(REAL)]
    Path("set.json").write_text(json.dumps({"images": images, "annotations": notes}))
    results = [{"image_id": 90 - n, "caption": guess} for n, guess in enumerate(GUESSES)]
    Path("r.json").write_text(json.dumps(results[::-1]))
    assert (
        score("r.json", "--json", rows="set.json").json["systems"]["r.json"]["cider"]["value"]
        == CIDER
    )


def test_a_sample_of_the_rows_keeps_each_ones_own_prediction(score):
    Path("real.txt").write_text("\n".join(REAL))
    assert (
        score("real.txt", "--limit", 9, "--json").json["systems"]["real.txt"]["rouge_l"]["value"]
        == 100
    )


def test_compares_systems_on_the_same_rows_and_writes_each_rows_scores(score):
    Path("real.txt").write_text("\n".join(REAL))
    result = score(
        "real.txt", "list.txt", "coco.json", "--json", "--output", "rows-scored.csv"
    ).json
    leads = {(c["first"], c["second"]): c["metrics"]["cider"] for c in result["comparisons"]}
    better = leads["real.txt", "list.txt"]
    assert 0 < better["low"] < better["difference"] == pytest.approx(1000 - CIDER, abs=0.1)
    assert better["p"] < 0.01
    assert leads["list.txt", "coco.json"] == {"difference": 0, "low": 0, "high": 0, "p": 1}
    assert library.compare_captions(REAL, GUESSES, REAL)["cider"].low == better["low"]
    with Path("rows-scored.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["system"] == "list.txt"]
    assert [(row["prediction"], float(row["rouge_l"])) for row in rows[:2]] == [
        ("A view", 0),
        (REAL[1], 100),
    ]


def test_accents_match_however_they_are_written(score):
    Path("é.csv").write_text("image,caption\ncaf\xe9.png,A caf\xe9\nb.png,A bar\n", "utf-8")
    Path("p.csv").write_text("image,caption\nb.png,A bar\ncafe\u0301.png,A cafe\u0301\n", "utf-8")
    assert (
        score("p.csv", "--json", rows="é.csv").json["systems"]["p.csv"]["rouge_l"]["value"] == 100
    )


def test_missing_and_stray_entries_are_counted(score):
    Path("few.jsonl").write_text(lines({"image": n, "caption": "x"} for n in (NAMES[0], "no.png")))
    said = score("few.jsonl").err
    assert "isn't in the rows (1)" in said and "31 of 32 rows have no caption" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("One\nTwo\n", "2 captions for 32 rows"),
        ('{"image": "other.png", "caption": "x"}\n', "none of its images"),
        ('{"image": "a", "caption": "x"}\n{"image": "b"}\n', "line 2"),
    ],
)
def test_a_file_that_doesnt_answer_the_rows_is_refused(score, text, cause):
    Path("bad").write_text(text)
    score("bad").assert_error("bad", cause)


def test_loads_no_model(score):
    script = """import sys
from witcap.commands.main import main
try:
    main(["eval", "captions", "rows.csv", "--predictions", "list.txt"])
finally:
    print("torch" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "paired bootstrap" in printed and printed.endswith("False\n")
    score("list.txt", "--generator", "t5").assert_error("runs no model", status=2)


def test_the_public_metrics_take_strings_lists_and_gaps():
    scores = library.score_captions([["x", REAL[0]], None, REAL[2]], [REAL[0], REAL[1], REAL[2:4]])
    assert scores.rows["rouge_l"] == [0, 0, pytest.approx(100)]
    assert scores.rows["cider_best_of_5"][0] > 0 == scores.rows["cider"][0]
    with pytest.raises(WitcapError, match="1 predictions for 32 rows"):
        library.score_captions("A view", REAL)
