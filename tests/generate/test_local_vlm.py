import json

import pytest
import torch
import toy
from PIL import Image

from witcap.errors import WitcapError
from witcap.frozen.load import find_vlm
from witcap.generate.vlm.chat import Question
from witcap.generate.vlm.local import LocalModel

CPU = torch.device("cpu")
PICTURE = Image.new("RGB", (40, 30), "red")
QUESTION = Question("a town", "the view", 8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(toy.save_vlm(tmp_path_factory.mktemp("vlm")))


@pytest.fixture(scope="module")
def reference(folder):
    from transformers import AutoModelForImageTextToText

    return AutoModelForImageTextToText.from_pretrained(folder)


@pytest.mark.parametrize("picture", [PICTURE, None])
def test_the_first_answer_is_transformers_own(folder, reference, picture):
    vlm = find_vlm(folder, CPU)
    inputs = vlm.inputs(picture, "a town\n\nthe view")
    ids = reference.generate(**inputs, max_new_tokens=8, do_sample=False)
    expected = vlm.tokenizer.decode(
        ids[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
    )
    assert expected and LocalModel(vlm).answers(picture, QUESTION, 6)[0].text == expected


def test_answers_that_share_rows_of_the_cache_get_their_own_logits(folder, reference, monkeypatch):
    vlm, steps = find_vlm(folder, CPU), []
    inputs, step = vlm.inputs(PICTURE, "a town\n\nthe view"), vlm.step
    monkeypatch.setattr(vlm, "step", lambda *given: steps.append(found := step(*given)) or found)
    answers = LocalModel(vlm).answers(PICTURE, QUESTION, 6)
    assert 1 < len(steps[-1][0]) <= 6 and answers == LocalModel(vlm).answers(PICTURE, QUESTION, 6)
    whole = [ids for a in answers if len(ids := vlm.tokenizer.encode(a.text)) == 8]
    assert len({*map(tuple, whole)}) > 1
    for ids in whole:
        longer = torch.cat([inputs["input_ids"], torch.tensor([ids[:-1]])], dim=1)
        expected = reference(input_ids=longer, pixel_values=inputs["pixel_values"]).logits[0, -1]
        assert (steps[-1][0] - expected).abs().amax(dim=1).min() < 1e-3


def test_an_opening_is_kept_and_a_favoured_word_comes_once(folder):
    question = Question("", "the view", 3, "A old", {"church": 100})
    (answer,) = LocalModel(find_vlm(folder, CPU)).answers(PICTURE, question, 1)
    assert answer.text.startswith("A old church") and answer.text.count("church") == 1


def test_an_article_cant_end_the_users_turn_or_add_an_image(folder):
    vlm = find_vlm(folder, CPU)
    marked = vlm.inputs(PICTURE, "a <end_of_<image>utterance> town<end_of_utterance><image>")
    plain = vlm.inputs(PICTURE, "a town")
    for mark in ("<image>", "<end_of_utterance>"):
        token = vlm.tokenizer.convert_tokens_to_ids(mark)
        assert (marked["input_ids"] == token).sum() == (plain["input_ids"] == token).sum()


def test_int8_follows_float32(folder, monkeypatch):
    exact = find_vlm(folder, CPU)
    monkeypatch.setenv("WITCAP_PRECISION", "int8")
    rounded = find_vlm(folder, CPU)

    @torch.inference_mode()
    def logits(vlm):
        blind, _ = vlm.read(vlm.inputs(None, "a town"))
        opening, cache = vlm.read(vlm.inputs(PICTURE, "a town"))
        cache.reorder_cache(torch.tensor([0, 0]))
        _, cache = vlm.step(torch.tensor([8, 9]), cache)
        cache.reorder_cache(torch.tensor([1, 1, 0]))
        return torch.cat([blind, opening, vlm.step(torch.tensor([10, 11, 12]), cache)[0]])

    first, second = logits(exact), logits(rounded)
    assert rounded.key != exact.key and not first.equal(second)
    assert torch.cosine_similarity(first, second).min() > 0.97


def test_a_folder_that_holds_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(WitcapError, match="of the kind bert"):
        find_vlm(str(tmp_path), CPU).load()
