"""What the releases stored still opens and answers, and what the last one offered is still there."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import questions

from witcap import Sources
from witcap.figure import Context
from witcap.index.search import Index

HERE = Path(__file__).parent
INTERFACE = json.loads((HERE / "format-2/interface.json").read_text("utf-8"))
WRITTEN = [name for name in questions.QUESTIONS if name.startswith(("generator", "reranker"))]


def only(number):
    return pytest.mark.parametrize("release", [number], indirect=True)


@pytest.fixture(autouse=True, params=[1, 2], ids="format {}".format)
def release(request, own_folders, hub, tmp_path):
    """The working folder becomes a copy of a release's."""
    folder = HERE / f"format-{request.param}"
    shutil.copytree(HERE / "format-1/hub", tmp_path / "hub")
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)

    def changed_files():
        stored = (path for path in folder.rglob("*") if path.is_file())
        return [p for p in stored if p.read_bytes() != p.relative_to(folder).read_bytes()]

    answers = json.loads((folder / "answers.json").read_text("utf-8"))
    return SimpleNamespace(number=request.param, answers=answers, changed_files=changed_files)


def assert_holds(answer, recorded):
    """An answer may gain keys. Scores may differ by what another CPU's rounding does."""
    if isinstance(recorded, dict):
        if none := answer.get("none_of_these"):  # a release weighed each caption against that alone
            for line in answer["ranking"]:
                line["probability"] /= line["probability"] + none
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


@pytest.mark.parametrize("name", [name for name in questions.QUESTIONS if name not in WRITTEN])
def test_a_stored_file_gives_its_recorded_answer_and_stays_as_it_is(witcap, release, name):
    assert_holds(questions.ask(witcap, questions.QUESTIONS[name]), release.answers[name])
    assert release.changed_files() == []


@pytest.mark.parametrize("name", WRITTEN)
def test_a_model_scores_the_captions_that_it_wrote_as_it_did(witcap, release, name):
    """Which captions are offered may change with the checker, and with a draw's rounding."""
    rows, compared = questions.ask(witcap, questions.QUESTIONS[name]), 0
    for row, recorded in zip(rows, release.answers[name], strict=True):
        offered = {caption["text"]: caption["signals"] for caption in row["captions"]}
        for caption in (c for c in recorded["captions"] if c["text"] in offered):
            steady = caption["signals"].keys() - {"consensus", "image", "check"}
            assert_holds(offered[caption["text"]], {k: caption["signals"][k] for k in steady})
            compared += 1
    assert compared >= (len(rows) if release.number == 2 else 1)
    assert release.changed_files() == []


@pytest.mark.parametrize("name", questions.INDEXES)
def test_an_index_takes_more_captions(witcap, release, name):
    index = ["--index", f"indexes/{name}"]
    Path("more.txt").write_text("A red red red house")
    assert witcap("index", "add", "more.txt", *index).status == 0
    count = witcap("index", "info", "--json", *index).json["captions"]
    assert count == release.answers[f"manifest {name}"]["captions"] + 1
    found = witcap("index", "query", "red.png", "--top", count, "--json", *index).json
    recorded = release.answers[f"index {name}"]["neighbours"]
    assert {"A red red red house", *(n["text"] for n in recorded)} <= {
        neighbour["text"] for neighbour in found["neighbours"]
    }


@only(1)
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


@only(1)
def test_a_corpus_gains_room_for_records_when_rows_are_added(witcap):
    before = list(Sources(["val.db"]).figures())
    Path("more.csv").write_text("image_url,caption_attribution_description\na.png,A red house\n")
    assert witcap("data", "import", "more.csv", "--corpus", "val.db").status == 0
    *old, new = Sources(["val.db"]).figures()
    assert old == before and new.context.file_description == "A red house"
    assert witcap("data", "info", "--corpus", "val.db", "--json").json["format_version"] == 2


@pytest.mark.parametrize("name", ["lstm", "t5"])
def test_a_generator_goes_on_training_from_its_weights(witcap, release, name):
    command = "train generator train.db --val val.db --image-encoder stand-in/siglip --epochs 1"
    more = ["--preset", name, "--start-from", f"models/{name}", "--output", "more"]
    assert witcap(*command.split(), *more).status == 0 and release.changed_files() == []


def test_a_paused_run_resumes_with_its_own_settings_alone(witcap, release):
    command = [*questions.PAUSED_RUN.split(), 21]
    witcap(*command, "--margin", 0.3).assert_error("other data or settings")
    witcap(*command, "--learning-rate", 0.5).assert_error("other data or settings")
    witcap(*command, "--limit", 50).assert_error("other data or settings")
    assert release.changed_files() == []
    result = witcap(*command)
    assert result.status == 0 and "Resuming after 20 epochs" in result.err


@only(2)
def test_a_paused_matcher_resumes(witcap):
    result = witcap(*questions.PAUSED_RERANKER.split(), 41)
    assert result.status == 0 and "Resuming after 40 epochs" in result.err


@only(2)
def test_a_corpus_keeps_its_records_and_an_index_its_keywords():
    first, *_, last = Sources(["val.db"]).figures()
    assert first.context.file_description == f"{first.caption}. A view."
    assert (first.context.file_date, last.context.file_creator) == ("1914", "Åse Berg")
    assert "tower" in Index(Path("indexes/flat")).precedents(Context("Towers"), 1)[0].text


@only(2)
@pytest.mark.parametrize("name", questions.INTERFACES)
def test_the_released_interface_is_still_offered(name):
    assert set(INTERFACE[name]) - set(questions.INTERFACES[name]()) == set()


@only(2)
@pytest.mark.parametrize("name", questions.KEYS_ONLY)
def test_the_released_json_keys_are_still_given(witcap, name):
    answer = questions.ask(witcap, questions.KEYS_ONLY[name])
    assert set(INTERFACE["json"][name]) - questions.key_paths(answer) == set()
