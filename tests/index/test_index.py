import errno
import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from witcap.embed.embedder import Embedder
from witcap.images.file import ImageFile
from witcap.index import vectors
from witcap.index.search import Index
from witcap.sources.read import Sources

KILLED_BEFORE_THE_SWAP = """
import os, signal
from witcap.commands.main import main
from witcap.index.manifest import Manifest
Manifest.write = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.fixture
def build(witcap, tiny):
    def run(*captions, verb="build", more=()):
        Path("list.txt").write_text("\n".join(captions))
        return witcap("index", verb, "list.txt", "--embedder", tiny.embedder, *more)

    return run


@pytest.fixture
def indexed(witcap, tiny):
    def texts(*more):
        found = witcap("index", "query", tiny.image, "--top", 50, "--json", *more).json
        return sorted(neighbour["text"] for neighbour in found["neighbours"])

    return texts


def test_neighbours_equal_exact_search_and_name_their_pages(tiny):
    figures = list(Sources([tiny.train]).figures())
    embedder, image = (
        Embedder.find(tiny.embedder, torch.device("cpu")),
        ImageFile("a", tiny.image.read_bytes()),
    )
    scores = embedder.captions([figure.caption for figure in figures]) @ embedder.images([image])[0]
    found = Index(tiny.index).neighbours(image, 60)
    assert [n.score for n in found] == pytest.approx(np.sort(scores)[::-1][:60], abs=2e-3)
    by_caption = {
        figure.caption: (figure, score) for figure, score in zip(figures, scores, strict=True)
    }
    for neighbour in found:
        figure, score = by_caption[neighbour.text]
        assert (neighbour.page_url, neighbour.score) == (
            figure.page_url,
            pytest.approx(score, abs=2e-3),
        )
    others = Index(tiny.index).neighbours(image, 5, not_from=found[0].page_title)
    assert others == found[1:6]


def test_few_captions_and_duplicates_give_no_padding_or_repeats(build, indexed):
    assert build("A red house", "A blue tower", "A red house").status == 0
    assert indexed() == ["A blue tower", "A red house"]


def test_a_build_replaces_and_add_extends(witcap, build, indexed):
    Path("index").mkdir()
    Path("index/README.md").write_text("Mine")
    build("A red house")
    build("A blue tower")
    assert build("A green church", "A blue tower", verb="add").status == 0
    assert indexed() == ["A blue tower", "A green church"]
    assert witcap("index", "info", "--json").json["captions"] == 2
    assert (
        Path("index/README.md").read_text() == "Mine"
        and len(list(Path("index").glob("build-*"))) == 1
    )


def test_an_open_index_outlives_its_replacement(tiny, build):
    build("A red house")
    opened = Index(Path("index"))
    build("A blue tower")
    assert opened.neighbours(ImageFile("a", tiny.image.read_bytes()))[0].text == "A red house"


def test_an_index_outlives_the_embedder_that_built_it(witcap, tiny, indexed):
    shutil.copytree(tiny.embedder, "mine")
    assert witcap("index", "build", tiny.val, "--embedder", "mine").status == 0
    shutil.rmtree("mine")
    assert len(indexed()) == 16


def test_the_index_is_found_by_option_then_variable_then_folder(build, indexed, monkeypatch):
    for name in ("index", "variable", "option"):
        build(name, more=["--index", name])
    assert indexed() == ["index"]
    monkeypatch.setenv("WITCAP_INDEX", "variable")
    assert (indexed(), indexed("--index", "option")) == (["variable"], ["option"])


def test_with_no_source_it_takes_the_files_directly_in_data(witcap, tiny, indexed):
    Path("data/examples").mkdir(parents=True)
    for name in ("data/mine.txt", "data/README.md", "data/examples/captions.txt"):
        Path(name).write_text(name)
    assert "./data: mine.txt" in witcap("index", "build", "--embedder", tiny.embedder).err
    assert indexed() == ["data/mine.txt"]


def test_with_no_data_it_takes_the_starter_sample(witcap, tiny):
    assert "starter" in witcap("index", "build", "--embedder", tiny.embedder).err
    assert witcap("index", "info", "--json").json["captions"] > 800
    nearest = witcap("index", "query", tiny.image, "--json").json["neighbours"][0]
    assert nearest["page_url"].startswith("https://en.wikipedia.org/wiki/")


def test_a_kill_leaves_the_old_index_and_the_same_command_goes_on(
    witcap, tiny, build, indexed, monkeypatch
):
    build("A red house")
    command = ["index", "build", str(tiny.val), "--embedder", str(tiny.embedder)]
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_SWAP, *command]).returncode == -9
    assert indexed() == ["A red house"]
    monkeypatch.setattr(
        "witcap.frozen.siglip.SiglipBackbone.encode_texts", lambda *_: pytest.fail("embedded twice")
    )
    assert witcap(*command).status == 0
    assert len(indexed()) == 16 and len(list(Path("index").glob("build-*"))) == 1


@pytest.mark.parametrize("verb", ["build", "add"])
def test_a_full_disk_or_an_empty_source_leaves_the_old_index(build, indexed, monkeypatch, verb):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    build("A red house")
    build().assert_error("no captions")
    monkeypatch.setattr(vectors, "write", full)
    build("A blue tower", verb=verb).assert_error("disk is full")
    assert indexed() == ["A red house"] and len(list(Path("index").glob("build-*"))) == 1


def test_a_newer_format_is_refused_and_can_be_rebuilt(witcap, build, indexed):
    build("A red house")
    manifest = Path("index/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 3}))
    witcap("index", "info").assert_error("newer", "witcap index build")
    assert build("A blue tower").status == 0 and indexed() == ["A blue tower"]


@pytest.fixture
def gpu(monkeypatch):
    """A stand-in, on which an index becomes its GPU's number and itself."""
    own = SimpleNamespace(scratch=[], setTempMemory=lambda size: own.scratch.append(size))
    monkeypatch.setattr(vectors, "_has_gpu", vectors._has_gpu.__wrapped__)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 3)
    monkeypatch.setattr(vectors.faiss, "get_num_gpus", lambda: 4)
    monkeypatch.setattr(vectors.faiss, "StandardGpuResources", lambda: own, raising=False)
    monkeypatch.setattr(vectors.faiss, "index_cpu_to_gpu", lambda _, *rest: rest, raising=False)
    return own


@pytest.mark.parametrize(
    ("device", "gpus", "place"), [("cuda", 0, None), ("cuda", 4, 3), ("cuda:1", 4, 1)]
)
def test_the_index_moves_to_its_own_processs_gpu(monkeypatch, noted, gpu, device, gpus, place):
    index = vectors.exact(4)
    monkeypatch.setattr(vectors.faiss, "get_num_gpus", lambda: gpus)
    assert vectors.to_gpu(index, torch.device(device)) == ((place, index) if gpus else index)
    assert len(noted) == (not gpus) and gpu.scratch == [64 << 20] * bool(gpus)


def test_an_index_too_large_for_the_gpu_stays_on_the_cpu(monkeypatch, noted, gpu):
    def move(*_):
        raise RuntimeError("alloc fail type IVFLists dev 0 (cudaMalloc error out of memory [2])")

    monkeypatch.setattr(vectors.faiss, "index_cpu_to_gpu", move)
    assert vectors.to_gpu(index := vectors.exact(4), torch.device("cuda")) is index
    assert ["too little free memory" in note for note in noted] == [True]


def test_on_windows_faiss_is_never_given_a_path(monkeypatch):
    (index := vectors.exact(4)).add(np.eye(4, dtype=np.float32))
    vectors.write(index, path := Path("Bücher 東京.faiss"))
    real = vectors.faiss.read_index
    monkeypatch.setattr(vectors, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(
        vectors.faiss, "read_index", lambda f, *_: real("fopen" if isinstance(f, str) else f)
    )
    assert vectors.nearest(vectors.read(path), np.eye(4)[2:3], 1) == [[(2, 1.0)]]


def test_on_a_cpu_faiss_is_never_asked_about_gpus(witcap, tiny, indexed, monkeypatch):
    for module in (vectors.faiss, vectors.faiss.extra_wrappers):
        monkeypatch.setattr(module, "get_num_gpus", lambda: pytest.fail("it may abort"))
    monkeypatch.setattr(vectors, "_has_gpu", vectors._has_gpu.__wrapped__)
    monkeypatch.setattr("witcap.index.approximate.choose_type", lambda *_: "Pad48,IVF8,SQ8")
    built = witcap("index", "build", tiny.train, "--embedder", tiny.embedder, "--device", "cpu")
    assert built.status == 0 and len(indexed("--device", "cpu")) == 50
    options = ["--output", "out", "--device", "cpu", *tiny.rank_options]
    assert witcap("match", tiny.val, tiny.val, *options).status == 0


@pytest.mark.parametrize("fault", ["none", "newer", "damaged"])
@pytest.mark.parametrize("has_data", [False, True])
def test_with_no_source_it_replaces_no_index_of_other_captions(
    witcap, tiny, build, fault, has_data
):
    build("A red house")
    manifest = Path("index/manifest.json")
    if fault == "newer":
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 3}))
    if fault == "damaged":
        next(Path("index").glob("*/captions.faiss")).unlink()
    if has_data:
        Path("data").mkdir()
        Path("data/other.txt").write_text("A blue tower")
    before = manifest.read_text()
    witcap("index", "build", "--embedder", tiny.embedder).assert_error("SOURCE", status=2)
    assert manifest.read_text() == before and list(Path("index").glob("*/index.db"))


def test_with_no_source_it_builds_the_same_files_again(witcap, tiny, indexed):
    Path("data").mkdir()
    for caption in ("A red house", "A blue tower"):
        Path("data/mine.txt").write_text(caption)
        assert witcap("index", "build", "--embedder", tiny.embedder).status == 0
        assert indexed() == [caption]


def test_the_advice_on_another_embedders_index_leaves_it_alone(witcap, tiny, build):
    build("A red house")
    refused = witcap("index", "query", tiny.image, "--embedder", "heads")
    refused.assert_error("`witcap index build SOURCE --index NEW_FOLDER --embedder heads`")
