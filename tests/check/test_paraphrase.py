"""What the entailment model is trusted with."""

import pytest
import torch
import toy

from witcap import Checker, Context
from witcap.check.claims import verdict_of
from witcap.check.evidence import Evidence
from witcap.check.judge import claims_of
from witcap.check.paraphrase import Paraphrase
from witcap.frozen.load import find_entailment

CONTEXT = Context(
    "Kalo",
    page_description="Kalo has a harbour, where Ana Belu sailed in 1982.",
    file_description="Two boats moored in the harbour of Kalo",
)
REWORDED = "Two vessels in the harbour of Kalo"


def verdict(caption, chance):
    evidence = Evidence(CONTEXT)
    return verdict_of(claims_of(caption, evidence, [Paraphrase(lambda *_: chance, evidence)]))


def test_it_settles_ordinary_words_when_it_is_sure():
    assert (verdict(REWORDED, 0.9), verdict(REWORDED, 0.7)) == ("supported", "unverified")


@pytest.mark.parametrize(
    "caption",
    [
        "Two boats in the harbour of Kalo, 1982",
        "Ana Belu with two boats in the harbour of Kalo",
        "Five boats in the harbour of Kalo",
        "Red boats in the harbour of Kalo",
    ],
)
def test_it_cant_vouch_for_a_date_name_number_or_colour_that_the_record_lacks(caption):
    assert verdict(caption, 1.0) != "supported"


@torch.no_grad()
def test_any_classifier_with_an_entailment_label_serves(tmp_path):
    from tokenizers import Tokenizer
    from transformers import AutoModelForSequenceClassification

    folder = toy.save_classifier(tmp_path / "nli", ["neutral", "ENTAILMENT"])
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode("a red house", "a house").ids
    logits = AutoModelForSequenceClassification.from_pretrained(folder)(torch.tensor([ids])).logits
    model = find_entailment(str(folder), torch.device("cpu"))
    assert model.chance("a red house", "a house") == pytest.approx(logits.softmax(1)[0, 1].item())


def test_a_model_that_the_user_names_must_be_one(witcap, tiny, tmp_path):
    folder = toy.save_classifier(tmp_path / "moods", ["happy", "sad"])
    options = ["--description", CONTEXT.file_description, "--without", "image"]
    witcap("check", tiny.image, REWORDED, *options, "--entailment", folder).assert_error(
        "isn't an entailment model"
    )


@pytest.mark.shipped
def test_without_the_default_model_the_rules_still_work(hub):
    result = Checker().check(None, REWORDED, CONTEXT)
    assert result.verdict == "unverified" and "without recognising paraphrases" in result.notes[0]
