import random
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from witcap.figure import Context, Figure
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.sources.read import Sources
from witcap.train import stand_ins
from witcap.train.data import Row, TrainingData
from witcap.train.warm_start import _copy_traits


def use(article, caption, file="Mill.jpg", **record):
    return Figure(caption=caption, context=Context(article, file_name=file, **record))


def descriptions(figures):
    return [f.context.file_description for f in stand_ins.with_borrowed(figures)]


def test_a_description_is_borrowed_from_another_article_and_is_never_the_rows_own_caption():
    assert descriptions([use("A", "The mill"), use("B", "Kalo mill")]) == ["Kalo mill", "The mill"]
    assert descriptions([use("A", "The mill"), use("B", "A mill.")]) == ["", ""]
    assert descriptions([use("A", "The mill"), use("A", "Kalo mill")]) == ["", ""]
    assert descriptions([use("A", "Mill", file_description="Real"), use("B", "Kalo")])[0] == "Real"
    assert not any(descriptions([use(title, f"Map of {title}") for title in "BCDEF"]))


def test_only_a_long_file_name_stands_in():
    chance = random.Random(0)
    long, short = Context(file_name="Kalo_mill_from_the_west.jpg"), Context(file_name="Mill.jpg")
    assert stand_ins.from_file_name(long, chance).file_description == "Kalo mill from the west"
    assert stand_ins.from_file_name(short, chance) == short


def test_a_limit_for_each_article_keeps_the_best_informed_rows():
    rows = [Row(use("A", str(n))) for n in range(9)]
    rows += [Row(use("A", "pictured"), "digest"), Row(use("A", "described", file_date="1914"))]
    rows += [Row(use("B", "other"))]
    kept = TrainingData(Sources([]), Sources([]), per_article=2).spread(rows)
    assert [row.figure.caption for row in kept] == ["pictured", "described", "other"]


def test_a_run_starts_from_another_generators_weights(witcap, tiny, t5_command, adapter):
    t5_command = [part for part in t5_command if part not in ("--text-encoder", tiny.t5)]
    assert witcap(*t5_command, "--start-from", adapter, "--epochs", 0, "--output", "on").status == 0
    ours, theirs = (load_file(Path(folder) / "model.safetensors") for folder in ("on", adapter))
    trained = [name for name in ours if not name.startswith("tag_")]
    torch.testing.assert_close([ours[n] for n in trained], [theirs[n] for n in trained])
    refused = witcap(*t5_command, "--start-from", tiny.generator, "--output", "other")
    refused.assert_error("architecture", status=2)


@pytest.mark.parametrize("trait", [0, 1])
def test_traits_keep_their_vectors_in_a_model_that_also_reads_the_record(trait):
    from witcap.generate.spans import trait_sizes

    old = torch.arange(sum(trait_sizes(False)))[:, None] + 1.0
    new = torch.zeros(sum(trait_sizes(True)), 1)
    _copy_traits(old, new, False)
    before, after = old.split(trait_sizes(False))[trait], new.split(trait_sizes(True))[trait]
    assert after[: len(before)].equal(before) and not after[len(before) :].any()


def test_t5_trained_without_an_index_reads_no_neighbours(witcap, tiny, t5_command):
    command = [part for part in t5_command if part not in ("--index", tiny.index)]
    assert witcap(*command, "--epochs", 0, "--output", "alone").status == 0
    generator, context = load_generator("alone", torch.device("cpu")), Context("Kalo")
    with_one, without = generator.propose(
        [Brief(context, None, ["A red house"]), Brief(context)], 5
    )
    assert with_one.samples == without.samples
