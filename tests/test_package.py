"""What an installed witcap holds, imports and documents."""

import subprocess
import sys
import zipfile
from pathlib import Path

import click
import pytest
import toy
from questions import commands

import witcap
from witcap.store.checkpoint import SHIPPED

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(("name", "command"), dict(commands()).items(), ids=dict(commands()))
def test_every_command_and_option_is_documented(name, command):
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert name in manual and command.epilog.startswith(f"Example: {name}")
    flags = [p.opts[0] for p in command.params if isinstance(p, click.Option)]
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


def test_help_and_index_info_dont_import_torch(tiny):
    script = f"""
import sys
import witcap
from witcap.commands.main import main
for arguments in (["--help"], ["caption"], ["rank", "a", "b"], ["index", "info", "--index", {str(tiny.index)!r}]):
    try:
        main(arguments)
    except SystemExit as stop:
        print("status", stop.code, "torch" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    statuses = [line for line in printed.splitlines() if line.startswith("status")]
    assert statuses == [f"status {status} False" for status in (0, 2, 1, 0)]


def test_starting_the_command_imports_no_slow_library():
    slow = {"mwconstants", "mwparserfromhell", "numpy", "PIL", "torch", "tqdm"}
    script = f"import sys, witcap.commands.main; print(*{slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_every_public_name_loads():
    assert [getattr(witcap, name).__name__ for name in witcap.__all__] == witcap.__all__


def test_the_wheel_holds_the_package_alone_with_its_weights_and_page(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names} == {
        "witcap",
        f"witcap-{witcap.__version__}.dist-info",
    }
    for name in (
        "weights/lstm/model.safetensors",
        "weights/README.md",
        "train/presets/generator/t5.toml",
        "web/static/app.js",
        "web/templates/report.html",
    ):
        assert f"witcap/{name}" in names
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 60_000_000


def test_torch_and_torchvision_work_together():
    import torch
    import torchvision

    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2]])
    assert torchvision.ops.nms(boxes, torch.tensor([0.1, 0.9]), 0.5).tolist() == [1]


HOST = """
import csv, ctypes, gc, logging, sys
import torch, transformers
from PIL import Image

def settings():
    return (Image.MAX_IMAGE_PIXELS, [*Image.OPEN], csv.field_size_limit(), gc.get_threshold(),
            sys.getswitchinterval(), torch.get_num_threads(), [*logging.root.handlers],
            transformers.utils.logging.is_progress_bar_enabled())

ctypes.CDLL.mallopt = lambda *_: print("malloc was tuned")
Image.init()
before, (matcher, rows, embedder, entailment, image) = settings(), sys.argv[1:]
import witcap
witcap.Ranker(reranker=matcher).rank_all(rows, ["A tower"])
checker = witcap.Checker(embedder, entailment)
checker.check(image, "A mill by a weir", witcap.Context(file_description="The weir and mill"))
print(settings() == before, checker.judge._loaded is not None)
"""


def test_the_library_leaves_its_hosts_process_as_it_is(tiny, tmp_path, monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    monkeypatch.setenv("WITCAP_PRECISION", "int8")
    entailment = toy.save_classifier(tmp_path / "model", ["no", "entailment"])
    command = [sys.executable, "-c", HOST, tiny.matcher, tiny.val, tiny.embedder, entailment]
    assert subprocess.check_output([*command, tiny.image], text=True) == "True True\n"
