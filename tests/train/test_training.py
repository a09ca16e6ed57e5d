import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import toy
from safetensors.torch import load_file

from witcap.corpus.set_aside import is_set_aside
from witcap.embed.embedder import Embedder
from witcap.sources.read import Sources
from witcap.train import loop, presets, public
from witcap.train.data import Row, TrainingData, cache_images
from witcap.train.embedder import EmbedderTask


def config(folder):
    return json.loads(Path(folder, "config.json").read_text())


@pytest.fixture
def train_heads(witcap, stand_ins):
    rows = [stand_ins.train, "--val", stand_ins.val, "--backbone", stand_ins.siglip]
    return lambda output, *more: witcap(
        "train", "embedder", *rows, "--output", output, "--epochs", 2, *more
    )


def test_the_hinge_loss_teaches_the_heads_what_the_backbone_lacks(witcap, tiny):
    report = witcap(
        "eval", "ranking", tiny.val, "--json", "--without", "context", *tiny.rank_options
    ).json
    plain, trained = (
        report["systems"][name]["image_to_caption"] for name in ("plain backbone", "embedder")
    )
    assert trained["r5"] >= 90 > 60 >= plain["r5"]


def test_embedders_and_generators_never_see_the_rankers_articles(tiny):
    figures = list(Sources([tiny.train]).figures())
    aside = sum(map(is_set_aside, figures))
    rows = {
        name: config(tiny.folder / name)["training"]["data"]["rows"]
        for name in ("embedder", "generator", "reranker", "matcher")
    }
    assert aside > 10
    assert rows == {
        "embedder": 240 - aside,
        "generator": 240 - aside,
        "reranker": aside,
        "matcher": aside,
    }


def test_rows_that_share_an_article_or_file_with_held_out_sets_are_dropped(tmp_path):
    def source(name, *rows):
        records = [
            {"page_title": t, "image_url": i, "caption_reference_description": "A"} for t, i in rows
        ]
        return Sources([toy.write_wit(tmp_path / name, records)])

    train = source(
        "train.tsv", ("Owl", "a.jpg"), ("Bat", "https://example.org/b.jpg"), ("Cat", "c.jpg")
    )
    data = TrainingData(
        train, source("val.tsv", ("owl", "x.jpg")), source("test.tsv", ("Elk", "y/b.jpg")), True
    )
    assert [figure.article for figure in data.training_figures()] == ["cat"]


def test_a_checkpoint_names_its_making_but_not_the_users_folders(tiny):
    saved = config(tiny.generator)
    assert (saved["format_version"], saved["training"]["data"]["sources"]) == (3, ["train.tsv"])
    assert saved["training"]["command"].startswith("witcap train generator train.tsv --val val.tsv")
    assert load_file(tiny.generator / "model.safetensors")["words.weight"].dtype == torch.float16


def test_an_interrupted_run_resumes_to_the_same_weights(witcap, stand_ins, monkeypatch):
    settings, schedule = presets.GENERATORS["lstm"]
    monkeypatch.setitem(
        presets.GENERATORS, "lstm", (replace(settings, embedding=16, hidden=16), schedule)
    )
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    command = ["train", "generator", stand_ins.train, "--val", stand_ins.val, "--epochs", 2,
               "--image-encoder", stand_ins.siglip, "--text-encoder", stand_ins.bert, "--output"]  # fmt: skip
    assert witcap(*command, "unbroken").status == 0
    step, calls = loop._step, []

    def interrupt_once(*arguments):
        calls.append(None)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(loop, "_step", interrupt_once)
    witcap(*command, "broken").assert_error("resumes", status=130)
    assert config("broken")["training"]["best_epoch"] == 1
    assert "Resuming after 1 epochs and 2 batches" in witcap(*command, "broken").err
    unbroken, broken = (load_file(f"{name}/model.safetensors") for name in ("unbroken", "broken"))
    torch.testing.assert_close(broken, unbroken, rtol=0, atol=0)


def test_the_best_epoch_is_kept_not_the_last(train_heads, monkeypatch):
    scores = iter([0.1, 0.3, 0.2])
    monkeypatch.setattr(EmbedderTask, "validate", lambda task: next(scores))
    assert "from epoch 1" in train_heads("heads").err
    best, last = (load_file(f"heads/{name}.safetensors") for name in ("model", "resume"))
    assert not torch.equal(best["image_head"], last["model/image_head"].half())


def test_a_pause_inside_an_epoch_names_that_epoch(train_heads, monkeypatch):
    scores, clock = iter([0.1, 0.3]), iter([0, 0, 61, 61])
    monkeypatch.setattr(EmbedderTask, "validate", lambda task: next(scores))
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    log = train_heads("heads", "--minutes", 1, "--batch-size", 16).err
    assert "Epoch 1: loss" in log and "from epoch 1" in log


def test_another_run_or_a_finished_model_is_not_overwritten(train_heads):
    assert train_heads("heads").status == 0
    before = Path("heads/model.safetensors").read_bytes()
    train_heads("heads", "--seed", 1).assert_error("other data or settings")
    shutil.copytree("heads", "published", ignore=shutil.ignore_patterns("resume.*"))
    train_heads("published").assert_error("already holds a model")
    assert (
        Path("heads/model.safetensors").read_bytes()
        == before
        == Path("published/model.safetensors").read_bytes()
    )


def test_captions_of_one_image_are_never_each_others_negatives(tiny):
    embedder = Embedder.find(tiny.embedder, torch.device("cpu"))
    data = TrainingData(Sources([tiny.val]), Sources([tiny.val]))
    one, other, *_ = cache_images(data.validation_figures(), data, embedder.image_encoder)
    twin = Row(replace(one.figure, caption=other.figure.caption), one.digest)
    task = EmbedderTask(embedder, [], [], presets.EMBEDDERS["heads"][1])
    embedder.settings = replace(embedder.settings, margin=5.0)
    assert task.loss([one, twin]).item() == 0 < task.loss([one, other]).item()


@pytest.mark.parametrize(("width", "header"), [(12, False), (50, True)])
def test_vse_learns_and_works_wherever_an_embedder_does(witcap, tiny, tmp_path, width, header):
    vectors = toy.save_word_vectors(tmp_path / "glove.txt", width, header)
    rows = [
        tiny.train,
        "--val",
        tiny.val,
        "--image-encoder",
        tiny.siglip,
        "--batch-size",
        32,
        "--epochs",
        8,
    ]
    assert (
        witcap(
            "train", "embedder", *rows, "--preset", "vse", "--vectors", vectors, "--output", "vse"
        ).status
        == 0
    )
    vectors.unlink()
    tensors = load_file("vse/model.safetensors")
    assert (tensors["lstm.weight_ih_l0"].shape, tensors["image_head.weight"].shape) == (
        (1200, width),
        (300, 32),
    )

    Path("red.png").write_bytes(toy.image_bytes("red"))
    Path("list.txt").write_text("A blue house\nA red house\n???\n")
    ranked = witcap(
        "rank", "red.png", "list.txt", "--embedder", "vse", "--json", *tiny.rank_options
    ).json
    assert (ranked["ranking"][0]["text"], ranked["fits"]) == ("A red house", None)
    assert witcap("index", "build", tiny.val, "--embedder", "vse").status == 0
    suggested = witcap("caption", "red.png", "--json", *tiny.caption_options[:4]).json
    assert " red " in suggested["neighbours"][0]["text"]


@pytest.mark.parametrize(("score_of_mean", "share_of_last"), [(0.4, 0.5), (0.25, 0.0)])
def test_the_mean_of_the_best_and_last_weights_is_kept_only_if_better(
    train_heads, monkeypatch, score_of_mean, share_of_last
):
    scores = iter([0.1, 0.3, 0.2, 0.1, 0.3, 0.2, score_of_mean])
    monkeypatch.setattr(EmbedderTask, "validate", lambda task: next(scores))
    brisk = ("--learning-rate", 0.01, "--batch-size", 32)
    assert train_heads("plain", *brisk).status == 0
    settings, schedule = presets.EMBEDDERS["heads"]
    monkeypatch.setitem(presets.EMBEDDERS, "heads", (settings, replace(schedule, averages=True)))
    for _ in range(2):  # a finished run doesn't average again
        assert train_heads("mean", *brisk).status == 0
    best, kept = (load_file(f"{n}/model.safetensors")["image_head"] for n in ("plain", "mean"))
    last = load_file("mean/resume.safetensors")["model/image_head"]
    assert (last - best).abs().max() > 1e-3
    torch.testing.assert_close(
        kept.float(), best.float().lerp(last, share_of_last), atol=5e-5, rtol=0
    )


def test_a_test_sets_rows_are_held_out_in_every_language(witcap, stand_ins, train_heads):
    figures = list(Sources([stand_ins.train]).figures())
    rows = [
        {"language": "de", "page_title": f.context.page_title, "image_url": "a.png"}
        for f in figures[:30]
    ]
    rows += [{"language": "fr", "image_url": f.image.location} for f in figures[30:40]]
    test = toy.write_wit(Path("test.tsv"), rows)
    assert train_heads("heads", "--exclude", test, "--all-articles").status == 0
    assert config("heads")["training"]["data"]["rows"] == 200


def test_the_hinge_is_taken_on_float32_scores_under_autocast(tiny):
    embedder = Embedder.find(tiny.embedder, torch.device("cpu"))
    data = TrainingData(Sources([tiny.val]), Sources([tiny.val]))
    rows = cache_images(data.validation_figures(), data, embedder.image_encoder)
    task = EmbedderTask(embedder, [], [], presets.EMBEDDERS["heads"][1])
    exact = task.loss(rows)
    with torch.autocast("cpu", torch.bfloat16):
        assert task.loss(rows).item() == exact.item() > 0


def test_a_nan_on_val_stops_the_run(train_heads, monkeypatch):
    monkeypatch.setattr(EmbedderTask, "validate", lambda task: float("nan"))
    train_heads("heads").assert_error("diverged")


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}


@pytest.mark.parametrize("preset", ["captions", "match"])
def test_a_refused_ranker_run_leaves_its_folder_as_it_was(witcap, tiny, preset):
    other = shutil.copytree(tiny.embedder, Path("other"))
    with toy.edited_settings(other) as settings:
        settings["hub_weight"] = 0.1
    before = files_in(shutil.copytree(tiny.matcher if preset == "match" else tiny.reranker, "out"))
    witcap(
        "train", "reranker", tiny.train, "--val", tiny.val, "--preset", preset, "--output", "out",
        "--embedder", other, "--generator", tiny.generator, "--index", tiny.index,
        "--text-encoder", tiny.bert, "--limit", 60,
    ).assert_error("other data or settings")  # fmt: skip
    assert files_in("out") == before and len(before) == 5


@pytest.mark.parametrize("model", ["t5", "reranker"])
def test_a_run_resumes_only_with_the_same_val_index_and_generators(witcap, tiny, t5_command, model):
    def build(*more):
        assert witcap("index", "build", tiny.train, "--embedder", tiny.embedder, *more).status == 0

    def run():
        reranker = [
            "train",
            "reranker",
            tiny.train,
            "--embedder",
            tiny.embedder,
            "--generator",
            "lstm/",
        ]
        own = ["--val", "val.tsv", "--index", "index", "--output", "out", "--epochs", 0]
        return witcap(*(t5_command if model == "t5" else reranker), *own, "--limit", 30)

    toy.write_figures(Path("val.tsv"), 2, seed=2)
    shutil.copytree(tiny.generator, "lstm")
    build()
    assert run().status == 0
    toy.write_figures(Path("val.tsv"), 2, seed=3)
    run().assert_error("other data or settings")
    toy.write_figures(Path("val.tsv"), 2, seed=2)
    build("--limit", 50)
    run().assert_error("other data or settings")
    build()
    assert "Resuming" in run().err
    if model == "reranker":
        with toy.edited_settings(Path("lstm")) as settings:
            settings["max_words"] = 9
        run().assert_error("other data or settings")


def test_a_checkpoints_command_names_no_folder(witcap, stand_ins, hub):
    toy.save_siglip(hub("someone/siglip", "1" * 40))
    shutil.copytree(stand_ins.folder / "images", "ana/private/images")
    train = shutil.copy(stand_ins.train, "ana/private")
    options = [f"--val={stand_ins.val}", "--exclude", f"{stand_ins.val}#test", "--epochs=0"]
    models = ["--backbone", "someone/siglip", "--output", "ana/runs/heads"]
    assert witcap("train", "embedder", train, *options, *models).status == 0
    assert config("ana/runs/heads")["training"]["command"] == (
        "witcap train embedder train.tsv --val=val.tsv --exclude 'val.tsv#test' --epochs=0 "
        "--backbone someone/siglip --output heads"
    )


def test_a_small_collection_needs_no_val_preset_or_images(witcap, tiny, adapter):
    lines = [f"Town {n // 2},The tower of Kalo number {n}" for n in range(40)]
    Path("own.csv").write_text("\n".join(["Article,Caption", *lines]))
    result = witcap("train", "generator", "own.csv", "--start-from", adapter, "--output", "own")
    assert result.status == 0 and "Validating on 2 of 20" in result.err
    data = TrainingData(Sources(["own.csv"]), all_articles=True)
    val, train = (
        {f.article for f in own} for own in (data.validation_figures(), data.training_figures())
    )
    assert (len(val), len(train), val & train) == (2, 18, set())
    folder = public.train_generator("own.csv", "by-python", start_from=adapter)
    before, own, by_python = (
        load_file(Path(f) / "model.safetensors") for f in (adapter, "own", folder)
    )
    assert all(own[name].equal(by_python[name]) for name in own)
    assert own["image_mean"].equal(before["image_mean"])
    assert (own["common_pieces"] >= before["common_pieces"]).all()
