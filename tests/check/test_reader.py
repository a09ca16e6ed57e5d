"""The checker's model, on a tiny DeBERTa."""

import json
from pathlib import Path

import pytest
import torch
import toy

from witcap import Checker, Context
from witcap.check.evidence import Passage
from witcap.check.reader import Reader
from witcap.check.readings import CheckerSettings
from witcap.frozen.load import find_entailment

RED, BLUE = ((Passage.of("description", f"a {colour} house"),) for colour in ("red", "blue"))


@pytest.fixture(scope="module")
def deberta(tmp_path_factory):
    return toy.save_deberta(tmp_path_factory.mktemp("deberta"))


@pytest.fixture
def model(deberta):
    frozen = find_entailment(str(deberta), torch.device("cpu"))
    settings = CheckerSettings(entailment=frozen.description, adapter_rank=4, adapted_layers=1)
    return Reader(settings, frozen)


def test_a_reading_depends_on_its_premise_and_on_no_other_caption(model):
    (red,), (blue,) = (model.read([(premise, ["a red tower"])]) for premise in (RED, BLUE))
    together = model.read([(BLUE, ["the old town", "a red tower"]), (RED, ["a red tower"])])
    assert red.chances != pytest.approx(blue.chances, abs=1e-4)
    for alone, among in ((blue, together[1]), (red, together[2])):
        assert among.chances == pytest.approx(alone.chances, abs=1e-5)
        assert among.offsets == [(0, 1), (2, 5), (6, 11)]
        assert among.tokens[1] == pytest.approx(alone.tokens[1], abs=1e-5)


@pytest.mark.parametrize("words", [1, 4, 40])
def test_leaving_out_the_distances_that_dont_occur_changes_nothing(model, words):
    deberta, question = model.deberta, [(["a"], ["red " * words])]
    (narrow,), run = deberta(question, 8), deberta._run
    deberta._run = lambda *given: run(*given[:-1], torch.arange(32))
    torch.testing.assert_close(narrow.tokens, deberta(question, 8)[0].tokens)


def test_training_takes_no_gradient_through_the_layers_below_the_adapters(model):
    found = []
    for layer in model.deberta._model.deberta.encoder.layer:
        layer.output.register_forward_hook(lambda *given: found.append(given[2].requires_grad))
    model([(RED, ["a red tower"])])
    assert found == [False, True]


def test_a_text_cant_forge_the_mark_that_ends_the_record(model):
    assert model.deberta.frozen.marks[1] not in model.deberta.frozen.tokens("a [SEP] house").ids


@torch.no_grad()
def test_any_classifier_with_an_entailment_label_serves_untuned(tmp_path):
    from tokenizers import Tokenizer
    from transformers import AutoModelForSequenceClassification

    folder = toy.save_classifier(tmp_path / "nli", ["neutral", "ENTAILMENT"])
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode("a red house", "a house").ids
    logits = AutoModelForSequenceClassification.from_pretrained(folder)(torch.tensor([ids])).logits
    follows = logits.softmax(1)[0, 1].item()
    chances = find_entailment(str(folder), torch.device("cpu")).chances("a red house", "a house")
    assert chances == pytest.approx([follows, 1 - follows, 0])
    checked = Checker(entailment=folder).check(None, "A house", Context(file_name="Red_house.jpg"))
    assert checked.verdict == "unverified"


def write_labels(count):
    """`old` is never stated, and `bridge` is always wrong."""
    captions = [
        {"text": "the house", "claims": []},
        {"text": "the old house", "claims": [[4, 7, "unverified"]]},
        {"text": "the bridge", "claims": [[4, 10, "conflict"]]},
    ]
    lines = (
        {"title": f"{n}", "description": f"a {toy.COLOURS[n % 8]} house", "captions": captions}
        for n in range(count)
    )
    Path("labels.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return "labels.jsonl"


def test_training_teaches_the_verdicts_and_the_wrong_words(witcap, stand_ins, deberta):
    command = ["train", "checker", stand_ins.train, "--labels", write_labels(40)]
    result = witcap(*command, "--entailment", deberta, "--output", "run", "--epochs", 20, "--learning-rate", 0.005)  # fmt: skip
    assert result.status == 0, result.err
    assert witcap(*command, "--start-from", "run", "--output", "more", "--epochs", 0).status == 0
    checker, context = Checker(entailment="more"), Context(file_description="a red house")
    found = [checker.check(None, text, context).claims[-1] for text in ("the house", "the bridge")]
    assert [(claim.text, claim.status) for claim in found] == [
        ("the house", "supported"),
        ("bridge", "conflict"),
    ]


def test_training_refuses_what_it_cant_use(witcap, stand_ins, deberta, tmp_path):
    def train(count, model):
        options = ["--labels", write_labels(count), "--entailment", model, "--output", "run"]
        return witcap("train", "checker", stand_ins.train, *options)

    train(1, deberta).assert_error("too few")
    bert = toy.save_classifier(tmp_path / "bert", ["entailment", "neutral", "contradiction"])
    train(40, bert).assert_error("only a DeBERTa-v3")


def test_it_learns_in_mixed_precision_as_on_a_gpu(model):
    question = [(RED, ["a red tower"])]
    (exact,) = model(question)
    with torch.autocast("cpu", torch.bfloat16):
        (mixed,) = model(question)
    torch.testing.assert_close(mixed.logits.float(), exact.logits, atol=0.05, rtol=0.05)
    mixed.logits[0].backward()
    assert model.adapters[-1].up.grad.any()
