import json
from dataclasses import replace

import pytest
import torch
import toy

from witcap.figure import Context
from witcap.frozen import catalogue
from witcap.frozen.load import find_t5
from witcap.generate.base import Example
from witcap.generate.decoder import search
from witcap.generate.decoding import Beam, Hypothesis
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.generate.t5.generator import T5Generator
from witcap.generate.t5.layers import position_buckets
from witcap.generate.t5.model import AdaptedT5, Memory
from witcap.generate.t5.pieces import T5_UNKNOWN, Pieces
from witcap.images.file import ImageFile
from witcap.text.names import Support
from witcap.train import presets

CPU = torch.device("cpu")
KALO = Context("Kalo", "Sights", section_text="Kalo is a town with a tower.")


@pytest.mark.parametrize("name", [None, pytest.param(catalogue.T5, marks=pytest.mark.shipped)])
@torch.no_grad()
def test_an_untrained_adapter_gives_what_transformers_gives(stand_ins, name):
    from transformers import T5ForConditionalGeneration

    name = name or str(stand_ins.t5)
    settings = replace(presets.GENERATORS["t5"][0], image_width=4)
    ours, theirs = (
        AdaptedT5(settings, find_t5(name, CPU)),
        T5ForConditionalGeneration.from_pretrained(name),
    )
    chance = torch.Generator().manual_seed(0)
    source, target = (torch.randint(3, 90, (2, n), generator=chance) for n in (150, 24))
    mask = torch.arange(150) < torch.tensor([[150], [40]])
    absent, places = ~mask[:, None, None] * -1e9, torch.arange(150)
    bias = ours.positions[0][position_buckets(places - places[:, None], ours.config, True)]
    memory = Memory(ours.run_encoder(ours.inputs[source], bias.permute(2, 0, 1) + absent), absent)
    logits = ours.decode(memory, target, torch.zeros_like(target)) @ ours.outputs.T
    torch.testing.assert_close(logits, theirs(source, mask, target).logits, atol=2e-3, rtol=1e-3)


@torch.no_grad()
def test_the_prefix_tree_agrees_with_the_training_loss(adapter):
    generator = load_generator(adapter, CPU)
    text = "The old tower of Kalo"
    example = Example(KALO, None, {"usual": tuple(text.split())}, ("A red house in Vesu",))
    (at_once,) = generator.read(example).judge([text])
    decoder = generator.read(example)
    search({decoder: [Beam("usual", 4, 11)]}, 10)
    *_, by_step = (decoder.judge([" ".join(text.split()[:n])])[0] for n in range(1, 6))
    generator.model.train().image.eval()  # the adapter is then added, not merged
    expected = -6 * generator.loss([example]).item()
    assert [by_step.total, at_once.total] == pytest.approx([expected] * 2, abs=1e-3)


@torch.no_grad()
def test_int8_scores_figures_of_different_lengths_together_nearly_as_float32(adapter, monkeypatch):
    def totals():
        briefs = [Brief(KALO, None), Brief(Context("Vesu"), None)]
        proposals = load_generator(adapter, CPU).propose(briefs, 5)
        texts = ["The old tower of Kalo", "A red house in Vesu"]
        return [one.total for proposal in proposals for one in proposal.judge(texts)]

    exact = totals()
    monkeypatch.setenv("WITCAP_PRECISION", "int8")
    assert exact != totals() == pytest.approx(exact, abs=0.5)


def test_it_learns_to_read_the_image(adapter):
    generator = load_generator(adapter, CPU)
    for shown, other in (("blue", "yellow"), ("yellow", "blue")):
        (proposal,) = generator.propose([Brief(KALO, ImageFile(shown, toy.image_bytes(shown)))], 5)
        right, wrong = proposal.judge([f"A {colour} tower in Kalo" for colour in (shown, other)])
        assert right.total > wrong.total + 1


def test_a_neighbours_name_is_hidden_unless_the_context_has_it(adapter):
    generator = load_generator(adapter, CPU)
    example = Example(KALO, None, neighbours=("A red house in Vesu", "The old bridge of Kalo"))
    source, _ = generator._source([example], [Support(KALO, generator.is_common)])
    prompt = " ".join(generator.pieces.words(source.ids[0].tolist()))
    assert "like : A red house in unk like : The old bridge of Kalo" in prompt


@pytest.mark.parametrize("name", ["Łukasiewicz", "Sōryū", "Dvořák"])
def test_letters_that_t5_lacks_come_back_from_the_context(adapter, tiny, name):
    assert T5_UNKNOWN not in Pieces(find_t5(str(tiny.t5), CPU).tokenizer()).of(name)
    with torch.no_grad():
        decoder = load_generator(adapter, CPU).read(Example(Context(name), None))
    written = [Hypothesis((0, *decoder.ids(["tower", "of", name])), 0.0, 0.0)]
    assert decoder.respell(written) == [["tower", "of", name]]


def test_training_never_retrieves_a_rows_own_article(witcap, tiny, t5_command, monkeypatch):
    seen, loss = [], T5Generator.loss
    monkeypatch.setattr(T5Generator, "loss", lambda g, batch: seen.extend(batch) or loss(g, batch))
    assert witcap(*t5_command, "--epochs", 1, "--output", "model").status == 0
    retrieved = [e for e in seen if e.neighbours and e.context.page_title]
    assert len(retrieved) > 50
    assert not any(e.context.page_title in text for e in retrieved for text in e.neighbours)


def test_the_checkpoint_holds_the_adapter_alone(adapter):
    from safetensors.torch import load_file

    names = [name for name in load_file(adapter / "model.safetensors") if name.startswith("blocks")]
    assert {name.rsplit(".", 1)[1] for name in names} == {"down", "up"}


def test_two_generators_are_pooled_and_judge_each_others_candidates(witcap, tiny, adapter):
    options = [*tiny.caption_options, "--generator", adapter, "-n", 50]
    few = tiny.val.with_name("few.tsv")
    few.write_text("".join(tiny.val.read_text().splitlines(keepends=True)[:5]))
    assert witcap("caption", "--batch", few, "--output", "out", *options).status == 0
    with open("out") as lines:  # noqa: PTH123
        rows = [json.loads(line)["captions"] for line in lines]
    assert {caption["generator"] for row in rows for caption in row} == {"generator", "adapter"}
    assert len(rows) == 4


def test_another_kind_of_model_is_refused(witcap, tiny, t5_command):
    witcap(*t5_command, "--text-encoder", tiny.bert, "--output", "x").assert_error("flan-t5")
