"""What commit 38bdb6e stored still opens and answers, and what it offered is still there."""

import json
import shutil
from pathlib import Path

import pytest
import questions

from witcap import Sources
from witcap.figure import Context
from witcap.index.search import Index

RELEASED = Path(__file__).with_name("format-1")
ANSWERS = json.loads((RELEASED / "answers.json").read_text("utf-8"))
INTERFACE = json.loads((RELEASED / "interface.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def released(own_folders, hub, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def unvetted(monkeypatch):
    """The recorded captions name towns that their files' names contradict, and would be dropped."""
    monkeypatch.setattr("witcap.api.suggesting.Choice._allows", lambda *_: True)


def assert_holds(answer, recorded):
    """An answer may gain keys. Scores may differ by what another CPU's rounding does."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(answer[key], value)
    elif isinstance(recorded, list):
        for part, recorded_part in zip(answer, recorded, strict=True):
            is_tied = sum(are_tied(recorded_part, other) for other in recorded) > 1
            assert_holds(part, {"score": recorded_part["score"]} if is_tied else recorded_part)
    else:
        assert answer == (
            pytest.approx(recorded, abs=3e-3) if type(recorded) is float else recorded
        )


def are_tied(one, other):
    """Then either may come first."""
    return isinstance(one, dict) and "score" in one and abs(one["score"] - other["score"]) < 1e-3


def changed_files():
    stored = (path for path in RELEASED.rglob("*") if path.is_file())
    return [p for p in stored if p.read_bytes() != p.relative_to(RELEASED).read_bytes()]


@pytest.mark.parametrize("name", [name for name in ANSWERS if name != "reranker"])
def test_a_stored_file_gives_its_recorded_answer_and_stays_as_it_is(witcap, unvetted, name):
    assert_holds(questions.ask(witcap, questions.QUESTIONS[name]), ANSWERS[name])
    assert changed_files() == []


def test_the_reranker_gives_its_recorded_signals(witcap, unvetted):
    """Rounding can change a random draw, and so the consensus and the shortlist's mean score."""
    rows = questions.ask(witcap, questions.QUESTIONS["reranker"])
    for row, recorded in zip(rows, ANSWERS["reranker"], strict=True):
        best = recorded["captions"][0]
        (found,) = (caption for caption in row["captions"] if caption["text"] == best["text"])
        steady = {k: v for k, v in best["signals"].items() if k not in ("consensus", "image")}
        assert_holds(found["signals"], steady)
        assert found["score"] == pytest.approx(best["score"], rel=0.1, abs=0.5)


@pytest.mark.parametrize("name", ["generator t5", "reranker"])
def test_every_row_still_gets_captions_once_conflicts_are_dropped(witcap, name):
    rows = questions.ask(witcap, questions.QUESTIONS[name])
    assert len(rows) == len(ANSWERS[name]) and all(row["captions"] for row in rows)


@pytest.mark.parametrize("name", questions.INDEXES)
def test_an_index_takes_more_captions(witcap, name):
    index = ["--index", f"indexes/{name}"]
    Path("more.txt").write_text("A red red red house")
    assert witcap("index", "add", "more.txt", *index).status == 0
    count = witcap("index", "info", "--json", *index).json["captions"]
    assert count == ANSWERS[f"manifest {name}"]["captions"] + 1
    found = witcap("index", "query", "red.png", "--top", count, "--json", *index).json
    recorded = ANSWERS[f"index {name}"]["neighbours"]
    assert {"A red red red house", *(n["text"] for n in recorded)} <= {
        neighbour["text"] for neighbour in found["neighbours"]
    }


def test_an_index_is_searched_by_words_once_it_has_been_added_to(witcap):
    folder, towers = Path("indexes", next(iter(questions.INDEXES))), Context("Towers")
    assert Index(folder).precedents(towers, 1) == []
    Path("more.txt").write_text("A red red red house")
    assert witcap("index", "add", "more.txt", "--index", folder).status == 0
    assert "tower" in Index(folder).precedents(towers, 1)[0].text


def test_a_corpus_keeps_its_rows_and_pixels_and_knows_them_again(witcap):
    *_, last = Sources(["val.db"]).figures()
    assert (last.caption, last.context.section_title) == ("A tower in दिल्ली", "Sights")
    assert last.image.data.startswith(b"\x89PNG")
    shutil.copy("val.db", "copy.db")
    assert "Added 0 of 4" in witcap("data", "import", "copy.db", "--corpus", "val.db").err
    assert "Added 1 of 1" in witcap("data", "import", "downloads.db", "--corpus", "val.db").err


def test_a_corpus_gains_room_for_records_when_rows_are_added(witcap):
    before = list(Sources(["val.db"]).figures())
    Path("more.csv").write_text("image_url,caption_attribution_description\na.png,A red house\n")
    assert witcap("data", "import", "more.csv", "--corpus", "val.db").status == 0
    *old, new = Sources(["val.db"]).figures()
    assert old == before and new.context.file_description == "A red house"
    assert witcap("data", "info", "--corpus", "val.db", "--json").json["format_version"] == 2


@pytest.mark.parametrize("name", ["lstm", "t5"])
def test_a_generator_goes_on_training_from_its_weights(witcap, name):
    command = "train generator train.db --val val.db --image-encoder stand-in/siglip --epochs 1"
    more = ["--preset", name, "--start-from", f"models/{name}", "--output", "more"]
    assert witcap(*command.split(), *more).status == 0 and changed_files() == []


def test_a_paused_run_resumes_with_its_own_settings_alone(witcap):
    command = [*questions.PAUSED_RUN.split(), 21]
    witcap(*command, "--margin", 0.3).assert_error("other data or settings")
    witcap(*command, "--learning-rate", 0.5).assert_error("other data or settings")
    witcap(*command, "--limit", 50).assert_error("other data or settings")
    assert changed_files() == []
    result = witcap(*command)
    assert result.status == 0 and "Resuming after 20 epochs" in result.err


@pytest.mark.parametrize("name", questions.INTERFACES)
def test_the_released_interface_is_still_offered(name):
    assert set(INTERFACE[name]) - set(questions.INTERFACES[name]()) == set()


@pytest.mark.parametrize("name", questions.KEYS_ONLY)
def test_the_released_json_keys_are_still_given(witcap, name):
    answer = questions.ask(witcap, questions.KEYS_ONLY[name])
    assert set(INTERFACE["json"][name]) - questions.key_paths(answer) == set()
