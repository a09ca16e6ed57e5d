"""Teaching a generator to write captions of each kind."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from witcap.figure import Context
from witcap.generate.base import Example
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.generate.t5.generator import T5Generator
from witcap.sources.read import Sources

CPU = torch.device("cpu")
KALO = Context("Kalo", "Sights", "", "Kalo is a town with a tower.", "Kalo_tower.png")


def write_labels(lines):
    Path("labels.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return ["--labels", "labels.jsonl"]


@pytest.mark.parametrize("preset", ["lstm", "t5"])
def test_it_learns_to_write_each_kind(witcap, tiny, adapter, preset):
    def line(figure):
        thing = figure.context.section_text.split()[-1].rstrip(".")
        kinds = {
            "short": f"The {thing}",
            "full": f"View of the {thing}",
            "tied": f"Town with a {thing}",
        }
        return {"image_url": figure.image_name, "title": figure.context.page_title} | kinds

    labels = write_labels(map(line, Sources([tiny.train]).figures()))
    start = {"lstm": tiny.generator, "t5": adapter}[preset]
    options = ["--preset", preset, "--start-from", start, "--image-encoder", tiny.siglip]
    options += ["--epochs", 6, "--batch-size", 8, "--learning-rate", 0.004, "--output", "model"]
    result = witcap("train", "generator", tiny.train, "--val", tiny.val, *labels, *options)
    assert result.status == 0, result.err
    generator = load_generator("./model", CPU)
    (proposal,) = generator.propose([Brief(KALO)], 5)
    best = {candidate.kind: candidate for candidate in reversed(proposal.candidates)}
    assert len(best["usual"].text.split()) > 4
    assert [best[kind].text for kind in ("short", "tied")] == ["The tower", "Town with a tower"]

    options = ["--preset", preset, "--start-from", "./model", "--image-encoder", tiny.siglip]
    options += ["--epochs", 0, "--output", "unlabelled"]
    assert witcap("train", "generator", tiny.train, "--val", tiny.val, *options).status == 0
    assert load_generator("./unlabelled", CPU).model.kinds.equal(generator.model.kinds)


@torch.no_grad()
def test_a_figures_kinds_share_its_encoding_and_dont_see_each_other(adapter):
    earlier = load_generator(adapter, CPU)
    generator = T5Generator("", replace(earlier.settings, writes_kinds=True), CPU)
    kinds = 10 * generator.model.kinds
    generator.model.load_state_dict(earlier.model.state_dict() | {"kinds": kinds})
    generator.model.eval()
    targets = {"usual": ("A", "red", "tower"), "short": ("Kalo",), "tied": ()}

    def total(targets):
        example = Example(KALO, None, targets)
        return generator.loss([example]).item() * example.target_length

    assert total(targets) == pytest.approx(sum(total(dict([one])) for one in targets.items()), 1e-4)
    assert total({"short": ("Kalo",)}) != pytest.approx(total({"full": ("Kalo",)}), 1e-2)


def test_a_caption_isnt_taught_while_its_evidence_is_hidden(witcap, t5_command, tiny, monkeypatch):
    figures = list(Sources([tiny.train]).figures())
    labels = write_labels(
        {"image_url": f.image_name, "short": f.context.page_title, "tied": ""} for f in figures
    )
    seen, loss = [], T5Generator.loss
    monkeypatch.setattr(T5Generator, "loss", lambda g, batch: seen.extend(batch) or loss(g, batch))
    assert witcap(*t5_command, *labels, "--limit", 5, "--epochs", 1, "--output", "x").status == 0
    labelled = [example for example in seen if "tied" in example.targets]
    assert len(labelled) > 150 and all(example.targets["tied"] == () for example in labelled)
    assert {("short" in e.targets, e.context != Context()) for e in labelled} == {
        (True, True),
        (False, False),
    }


def test_the_published_presets_refuse_labels(witcap, tiny):
    options = [*write_labels([]), "--preset", "paper", "--output", "x"]
    witcap("train", "generator", tiny.train, "--val", tiny.val, *options).assert_error(
        "only lstm and t5", status=2
    )
