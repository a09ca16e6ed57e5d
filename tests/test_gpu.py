"""Each CUDA path against the CPU's, with stand-in models. Run them with `-m gpu`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import toy
from PIL import Image

from witcap.embed.embedder import Embedder
from witcap.figure import Context
from witcap.frozen.load import find_backbone, find_entailment, find_vlm
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.generate.vlm.chat import Question
from witcap.generate.vlm.local import LocalModel
from witcap.images.file import ImageFile
from witcap.index import approximate, vectors
from witcap.index.spool import Spool

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]

CPU, CUDA = torch.device("cpu"), torch.device("cuda")


@pytest.fixture(autouse=True)
def half_precision(tiny, adapter, monkeypatch):
    """The tiny models train in float32. Each device then gets its own precision."""
    monkeypatch.delenv("WITCAP_PRECISION")


def test_embedding(tiny):
    image = ImageFile("a", tiny.image.read_bytes())
    on_cpu, on_gpu = (
        np.vstack([embedder.images([image]), embedder.captions(["A red house"])])
        for embedder in (Embedder.find(tiny.embedder, device) for device in (CPU, CUDA))
    )
    assert find_backbone(str(tiny.siglip), CUDA).precision == "float16"
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.05)


def test_vision_language_model(tmp_path):
    folder, picture = str(toy.save_vlm(tmp_path / "vlm")), Image.new("RGB", (40, 30), "red")
    on_cpu, on_gpu = (find_vlm(folder, device) for device in (CPU, CUDA))
    with torch.inference_mode():
        logits = [vlm.read(vlm.inputs(picture, "a town"))[0] for vlm in (on_cpu, on_gpu)]
    assert torch.cosine_similarity(*logits) > 0.9
    assert LocalModel(on_gpu).answers(picture, Question("", "a town", 8), 6)


def test_entailment(tmp_path):
    folder = str(toy.save_classifier(tmp_path / "nli", ["neutral", "entailment"]))
    on_cpu, on_gpu = (find_entailment(folder, d).chances("a red house", "red") for d in (CPU, CUDA))
    assert on_gpu == pytest.approx(on_cpu, abs=0.02)


@pytest.mark.parametrize(
    ("width", "memory"), [(15, 10**9), (15, 400_000), (15, 200_000), (192, 700_000)]
)
def test_index_training_adding_and_search(tmp_path, width, memory):
    chance = np.random.default_rng(0)
    stored, queries = (chance.normal(size=(n, width)).astype(np.float32) for n in (12_000, 400))
    (spool := Spool(tmp_path / "spool", width)).append(stored)
    on_cpu, on_gpu = (approximate.build(spool, queries, memory, d) for d in (CPU, CUDA))
    assert on_gpu.recall == pytest.approx(on_cpu.recall, abs=0.05)
    vectors.write(on_gpu.index, tmp_path / "a.faiss")
    mapped = vectors.read(tmp_path / "a.faiss")
    moved = vectors.to_gpu(mapped, CUDA)
    assert moved is not mapped
    here, there = ([hits[0][1] for hits in vectors.nearest(i, queries, 5)] for i in (mapped, moved))
    assert there == pytest.approx(here, rel=0.02)


@pytest.mark.parametrize("name", ["generator", "adapter"])
def test_generation(tiny, name):
    image, context = (
        ImageFile("a", tiny.image.read_bytes()),
        Context("Kalo", file_name="Kalo_tower.png"),
    )
    on_cpu, on_gpu = (
        load_generator(tiny.folder / name, d).propose([Brief(context, image)], 8)[0]
        for d in (CPU, CUDA)
    )
    texts = [candidate.text for candidate in on_cpu.candidates[:3]]
    assert on_gpu.candidates[0].text in texts
    expected = [likelihood.total for likelihood in on_cpu.judge(texts)]
    assert [one.total for one in on_gpu.judge(texts)] == pytest.approx(expected, rel=0.1, abs=0.3)


@pytest.mark.parametrize("model", ["embedder", "lstm", "paper", "t5"])
def test_mixed_precision_training(witcap, tiny, t5_command, model):
    rows = [tiny.train, "--val", tiny.val]
    command = ["train", "generator", *rows, "--preset", model, "--image-encoder", tiny.siglip,
               "--text-encoder", tiny.bert]  # fmt: skip
    others = {"t5": t5_command, "embedder": ["train", "embedder", *rows, "--backbone", tiny.siglip]}
    assert_trains_alike(witcap, *others.get(model, command))


def test_training_the_checker_and_the_critic(witcap, tmp_path):
    rows = [
        {"image_url": f"{n}.png", "page_title": f"{n}", "caption_attribution_description": text}
        for n, text in enumerate(f"a {colour} house" for colour in 5 * toy.COLOURS)
    ]
    toy.write_wit(Path("train.tsv"), rows[4:])
    toy.write_wit(Path("val.tsv"), rows[:4])
    labels = {
        "captions": [{"text": "the bridge", "claims": [[4, 10, "conflict"]]}],
        "true": "the house",
        "graded": {"good": ["the old house"], "false": ["a bridge"]},
    }
    lines = (json.dumps({"image_url": row["image_url"]} | labels) for row in rows)
    Path("labels.jsonl").write_text("\n".join(lines))
    given, deberta = ["train.tsv", "--labels", "labels.jsonl"], toy.save_deberta(tmp_path / "nli")
    assert_trains_alike(witcap, "train", "checker", *given, "--entailment", deberta)
    Path("cpu").rename("start")
    shutil.rmtree("cuda")
    assert_trains_alike(witcap, "train", "critic", *given, "--val", "val.tsv", "--checker", "start")


def test_captioning(caption):
    on_cpu, on_gpu = (
        caption("--title", "Kalo", "--device", device, "--json").json for device in ("cpu", "cuda")
    )
    assert on_gpu["captions"][0]["text"] in [one["text"] for one in on_cpu["captions"][:2]]
    assert len(on_gpu["captions"]) == 5


def assert_trains_alike(witcap, *command):
    scores = []
    for device in ("cpu", "cuda"):
        result = witcap("--debug", *command, "--epochs", 2, "--device", device, "--output", device)
        assert result.status == 0, result.err
        training = json.loads(Path(device, "config.json").read_text())["training"]
        scores += [value for key, value in training.items() if key.startswith("val ")]
    assert scores[1] == pytest.approx(scores[0], rel=0.15)
