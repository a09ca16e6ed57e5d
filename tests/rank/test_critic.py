"""The critic's model and its training, on a tiny DeBERTa."""

import json
from pathlib import Path

import pytest
import torch
import toy

from witcap import Context, Sources
from witcap.check.evidence import Evidence
from witcap.check.reader import Reader
from witcap.check.readings import CheckerSettings
from witcap.evaluate.labels import read_cases
from witcap.frozen.entailment import Entailment
from witcap.frozen.load import find_entailment
from witcap.rank.critic import Critic
from witcap.store.checkpoint import Checkpoint

CPU = torch.device("cpu")
GRADED = {
    "good": ["the old house"],
    "bare": ["a house"],
    "false": ["a bridge"],
    "broken": ["the house of of"],
}


@pytest.fixture
def checker(tmp_path):
    frozen = find_entailment(str(toy.save_deberta(tmp_path / "deberta")), CPU)
    settings = CheckerSettings(entailment=frozen.description, adapter_rank=4, adapted_layers=2)
    reader = Reader(settings, frozen)
    for adapter in reader.adapters:
        adapter.up.data.normal_(std=0.01)
    Path("start").mkdir()
    Checkpoint(Path("start"), "checker", settings.stored(), {}).write(reader.state_dict(), False)
    return reader


@pytest.fixture
def train(witcap, checker):
    rows = [
        {"image_url": f"{n}.png", "page_title": f"{n}", "caption_attribution_description": text}
        for n, text in enumerate(f"a {colour} house" for colour in toy.COLOURS)
    ]
    toy.write_wit(Path("train.tsv"), rows[1:])
    toy.write_wit(Path("val.tsv"), rows[:1])

    def run(*options, graded=GRADED, labelled=rows):
        lines = (json.dumps({"image_url": row["image_url"], "graded": graded}) for row in labelled)
        Path("graded.jsonl").write_text("\n".join(lines))
        command = "train critic train.tsv --val val.tsv --labels graded.jsonl --checker start"
        return witcap(*command.split(), "--output", "run", *options)

    return run


def test_training_teaches_the_grades_and_leaves_the_checker_as_it_was(train, checker):
    evidence = Evidence(Context("Kalo", file_description="a red house"))
    before = checker.read([(evidence.premise(), ["a bridge"])])
    assert (result := train("--epochs", 30, "--learning-rate", 0.01)).status == 0, result.err
    trained = Checkpoint.find("run", "critic")
    assert trained.training["data"]["captions"] == 4 * (len(toy.COLOURS) - 1)
    texts = [text for (text,) in GRADED.values()]
    opinions = Critic.load(trained, CPU).read(texts, evidence)
    assert [opinion.publishable > 0 for opinion in opinions] == [True, True, False, False]
    assert opinions[0].useful > 0.5 > opinions[1].useful
    assert checker.read([(evidence.premise(), ["a bridge"])]) == before


def test_it_starts_from_the_checkers_adapters_and_shares_its_frozen_weights(train, checker):
    assert train("--epochs", 0).status == 0
    critic = Critic.load(Checkpoint.find("run", "critic"), CPU)
    for own, theirs in zip(critic.adapters, checker.adapters, strict=True):
        torch.testing.assert_close(own.up, theirs.up, atol=1e-4, rtol=0)
    own, theirs = (
        m.deberta._model.deberta.encoder.layer[-1].output.dense for m in (critic, checker)
    )
    assert own.up is not theirs.up and own.frozen[0].data_ptr() == theirs.frozen[0].data_ptr()


def test_training_refuses_labels_that_it_cant_use(train):
    train(graded={"fine": ["a house"]}).assert_error("line 1", "good, bare, false, broken")
    train(graded={"good": "a house"}).assert_error("line 1", "lists")
    train(labelled=[{"image_url": "1.png"}]).assert_error("--val")


def test_a_graded_caption_may_quote_the_description_by_place(train):
    train("--epochs", 0, graded={"bare": [[2, 99]]})
    (case,) = read_cases(Sources(["val.tsv"]), [Path("graded.jsonl")])
    assert case.grades == {f"{toy.COLOURS[0].title()} house": "bare"}


def test_int8_reads_nearly_as_float32_does_adapters_included(checker):
    def read():
        return torch.tensor(checker.eval().read([(premise, ["a bridge", "a mill"])])[1].tokens)

    premise = Evidence(Context("Kalo", file_description="a red house")).premise()
    untuned = read()
    for adapter in checker.adapters:
        adapter.up.data.normal_(std=0.3)
    exact = read()
    checker.deberta.frozen = Entailment(checker.deberta.frozen.description, CPU, "int8")
    checker.deberta.freeze("checker", "tuned")
    assert 0 < (read() - exact).abs().max() < (untuned - exact).abs().max() / 5
