import json
import subprocess
import sys
from pathlib import Path

import pytest
import toy

from witcap import Checker, Context
from witcap.evaluate.labels import read_cases
from witcap.sources.read import Sources

RECORD = ["--description", "The blue tower of Kalo", "--date", "1914"]


@pytest.fixture
def check(witcap, tiny):
    Path("tower.png").write_bytes(toy.image_bytes("blue"))
    return lambda *more: witcap("check", *more, "--embedder", tiny.embedder)


def test_json_has_each_claim_with_its_place_and_evidence(check):
    result = check("tower.png", "The tower in 1982.", *RECORD, "--json").json
    assert (result["text"], result["verdict"]) == ("The tower in 1982.", "conflict")
    assert result["claims"][1] == {
        "text": "1982",
        "status": "conflict",
        "source": "description",
        "quote": "Date: 1914",
        "start": 13,
        "end": 17,
    }
    assert [finding["rule"] for finding in result["style"]] == ["full-stop"]


def test_the_terminal_marks_claims_and_a_conflict_is_no_error(check):
    result = check("tower.png", "The tower with Ana Belu in 1982", *RECORD)
    assert result.status == 0
    assert result.out.startswith("conflict: The tower with Ana Belu [?] in 1982 [!]\n")
    assert "the description says “Date: 1914”" in result.out


def test_with_no_record_it_says_what_would_help(check):
    result = check("tower.png", "The tower in 1982", *RECORD, "--without", "description")
    assert result.out.startswith("unverified") and "no description or date" in result.err


def test_python_gives_what_the_command_does(check, tiny):
    context = Context(file_description=RECORD[1], file_date=RECORD[3])
    result = Checker(tiny.embedder).check("tower.png", "The tower", context, alt_text="the tower")
    printed = check("tower.png", "The tower", *RECORD, "--alt", "the tower", "--json").json
    assert [vars(claim) for claim in result.claims] == printed["claims"]
    assert result.style[0].rule == printed["style"][0]["rule"] == "alt-text"


def test_no_model_is_loaded_for_the_descriptions_own_words(check):
    script = """import sys, witcap
context = witcap.Context(file_description="The blue tower of Kalo")
checked = witcap.Checker().check("tower.png", "The blue tower of Kalo", context)
print(checked.verdict, "torch" in sys.modules)"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.stdout.split() == ["supported", "False"], process.stderr


@pytest.mark.parametrize(
    ("arguments", "cause", "status"),
    [
        (["tower.png"], "CAPTION", 2),
        (["tower.png", " "], "CAPTION", 2),
        (["tower.png", "A tower", "--batch", "rows.tsv"], "leave out IMAGE", 2),
        (["--batch", "rows.tsv"], "--output", 2),
        (["tower.png", "tower " * 400], "2,000 characters", 1),
        (["gone.png", "A tower"], "gone.png", 1),
    ],
)
def test_bad_input(check, arguments, cause, status):
    check(*arguments).assert_error(cause, status=status)


def write_rows(*captions, **more):
    rows = [
        {
            "language": "en",
            "image_url": "tower.png",
            "page_title": "Ana Belu",
            "caption_reference_description": caption,
            "caption_attribution_description": "English: Ana Belu in a red hat in 1914",
            "context_page_description": "Ana Belu met the painter Ivo Tarn in 1982.",
        }
        | {column: values[number] for column, values in more.items()}
        for number, caption in enumerate(captions)
    ]
    return toy.write_wit(Path("rows.tsv"), rows, [*toy.WIT_COLUMNS, *more])


def test_a_batch_keeps_a_line_for_every_row(check):
    rows = write_rows("Belu in 1914", "", "Belu in 1982")
    result = check("--batch", rows, "--output", "out.jsonl")
    lines = [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]
    assert [line.get("verdict") for line in lines] == ["supported", None, "conflict"]
    assert result.status == 1 and "no caption" in lines[1]["error"]


def test_eval_plants_faults_and_sets_the_word_rule_beside_them(witcap):
    rows = write_rows("Ana Belu in a red hat in 1914")
    report = witcap("eval", "checks", rows, "--without", "image", "--json").json
    assert report["rows"] == {"none": 1, "year": 1, "name": 1, "colour": 1, "any fault": 3}
    ours, rule = report["systems"]["witcap"], report["systems"]["word rule"]
    assert ours["none"]["supported"] == ours["year"]["conflict"] == 100
    assert [rule[kind]["conflict"] for kind in ("year", "name", "colour")] == [100, 100, 0]


def test_eval_takes_labelled_rows_as_they_are_and_lists_real_conflicts(witcap):
    rows = write_rows("Belu in 1950", "Belu in 1914", "Belu", fault=["none", "none", "other"])
    command = ["eval", "checks", rows, "--without", "image"]
    report = witcap(*command, "--json").json
    assert report["rows"] == {"none": 2, "other": 1, "any fault": 1}
    assert report["systems"]["witcap"]["none"]["conflict"] == 50
    assert [dispute["text"] for dispute in report["real_conflicts"]] == ["Belu in 1950"]
    assert "A real caption called a conflict: Belu in 1950" in witcap(*command).out


def write_labels(*lines):
    Path("labels.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return ["--labels", "labels.jsonl", "--without", "image"]


def test_eval_reports_each_kind_of_labelled_fault(witcap):
    wrong = {"text": "Belu in 1982", "kind": "date", "claims": [[8, 12, "conflict"]]}
    labels = write_labels(
        {
            "image_url": "tower.png",
            "true": "Belu in a hat",
            "false": "Belu at sea",
            "false_is": "unverified",
        },
        {"image_url": "tower.png", "captions": [wrong]},
        {"image_url": "other.png", "true": "A tower"},
        {"description": "A mill in 1914", "false": "A mill in 1950"},
    )
    result = witcap("eval", "checks", write_rows("Belu"), *labels, "--json")
    rows, ours = result.json["rows"], result.json["systems"]["witcap"]
    assert rows == {"none": 1, "conflict": 2, "conflict: date": 1, "unverified": 1, "any fault": 3}
    assert ours["none"]["supported"] == ours["conflict"]["conflict"] == 100
    assert ours["unverified"]["unverified"] == 100 and "1 lines are for other rows" in result.err


def test_a_label_can_change_the_rows_own_caption():
    changed = {"change": [8, 12, "May 1950"], "claims": [[8, 16, "conflict"]]}
    write_labels({"image_url": "tower.png", "captions": [{"claims": []}, changed]})
    (case,) = read_cases(Sources([write_rows("Belu in 1982, at sea")]), [Path("labels.jsonl")])
    assert [(caption.text, caption.verdict) for caption in case.captions] == [
        ("Belu in 1982, at sea", "supported"),
        ("Belu in May 1950, at sea", "conflict"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (["A tower"], "line 1 can't be used: it isn't an object"),
        ({"image_url": "tower.png", "caption": "A tower"}, "no labelled caption"),
        ({"file": "a.png", "false": "A tower", "false_is": "supported"}, "'supported' must be"),
        ({"file": "a.png", "captions": [{"text": "A", "claims": [[0, 1, "wrong"]]}]}, "'wrong'"),
        ({"file": "a.png", "captions": [{"text": "A tower"}]}, "a caption has no 'claims'"),
        ({"true": "A tower"}, "no image_url, and no evidence"),
        ({"image_url": "x.png", "true": "A tower"}, "no caption for these rows"),
    ],
)
def test_eval_refuses_labels_that_it_cant_read(witcap, line, cause):
    witcap("eval", "checks", write_rows("Belu"), *write_labels(line)).assert_error(cause)


def test_eval_names_a_line_of_labels_that_isnt_json(witcap):
    options = write_labels()
    Path("labels.jsonl").write_text("\n# mills\n")
    witcap("eval", "checks", write_rows("Belu"), *options).assert_error("line 2 isn't JSON")
