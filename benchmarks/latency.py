"""What an editor waits for: whole commands with no cached features, and a warm request."""

import base64
import io
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
from measure import WITCAP, Cost, measure, processor
from PIL import Image
from release import COMMIT, released_witcap

EXAMPLES = Path(__file__).parent.parent / "data/examples"
PHOTO, CONTEXT = EXAMPLES / "astronaut.jpg", EXAMPLES / "context.txt"
DESCRIPTION = "Astronaut Eileen Collins in her orange launch suit"
REWORDED = "Portrait of Collins wearing an orange launch suit"  # it needs both of a check's models
RUNS = 5
NAMES = ("Adams", "Baker", "Clark", "Davis", "Evans", "Ford", "Green", "Hill")
ANGLES = count()
Ask = Callable[[str, dict[str, str]], Cost]
BASELINE = """
import sys, torch
from PIL import Image
from transformers import AutoProcessor, SiglipModel
name, lines = "google/siglip2-base-patch16-224", open(sys.argv[2]).read().lower().splitlines()
inputs = AutoProcessor.from_pretrained(name)(
    text=lines, images=Image.open(sys.argv[1]), padding="max_length", max_length=64,
    return_tensors="pt")
with torch.no_grad():
    scores = SiglipModel.from_pretrained(name)(**inputs).logits_per_image[0]
print(sorted(zip(scores.tolist(), lines), reverse=True))
"""


def whole_processes(folder: Path, commands: dict[str, Sequence[object]]) -> None:
    """They take turns, after a run each that downloads and converts. The first is the baseline."""
    rounds = [
        [
            measure(*command, home=Path(tempfile.mkdtemp(dir=folder)))
            for command in commands.values()
        ]
        for _ in range(1 + RUNS)
    ]
    report(dict(zip(commands, zip(*rounds[1:], strict=True), strict=True)))


def report(costs: dict[str, Sequence[Cost]]) -> None:
    medians = [statistics.median(cost.seconds for cost in own) for own in costs.values()]
    for (label, own), seconds in zip(costs.items(), medians, strict=True):
        ratio = f", {seconds / medians[0]:.2f}×" if len(costs) > 1 else ""
        print(
            f"{label}: {seconds:.2f} s{ratio}, {max(c.gigabytes for c in own):.2f} GB", flush=True
        )


@contextmanager
def serving(witcap: Sequence[str], index: Path, home: Path) -> Iterator[Ask]:
    command = [*witcap, "serve", "--port", "0", "--index", str(index)]
    environment = os.environ | {"WITCAP_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr

        def ask(route: str, body: dict[str, str]) -> Cost:
            started = time.perf_counter()
            httpx.post(f"{url}api/{route}", json=body, timeout=120).raise_for_status()
            seconds = time.perf_counter() - started
            (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            return Cost(seconds, int(peak) * 1024 / 1e9)

        try:
            (url,) = re.findall(r"http://\S+", server.stderr.readline())
            yield ask
        finally:
            server.terminate()


def warm_requests(servers: dict[str, Ask], route: str, **fields: str) -> None:
    """Each has a new image and a new name, so the feature cache helps little."""
    costs: dict[str, list[Cost]] = {f"warm {route} request, {label}": [] for label in servers}
    for name in NAMES:
        Image.open(PHOTO).rotate(next(ANGLES)).save(photo := io.BytesIO(), "JPEG")
        body = {
            "image_base64": base64.b64encode(photo.getvalue()).decode(),
            "title": f"Eileen {name}",
            "context": CONTEXT.read_text().replace("Collins", name),
        } | {key: text.replace("Collins", name) for key, text in fields.items()}
        for own, ask in zip(costs.values(), servers.values(), strict=True):
            own.append(ask(route, body))
    report({label: own[1:] for label, own in costs.items()})


def main(folder: Path) -> None:
    print(processor())
    old, lines = released_witcap(folder), (EXAMPLES / "captions.txt").read_text().splitlines()
    captions, index, old_index = folder / "captions.txt", folder / "index", folder / "old"
    captions.write_text("\n".join(f"{lines[n % len(lines)]}, view {n}" for n in range(20)))
    for witcap, place in ((WITCAP, index), (old, old_index)):
        measure(*witcap, "index", "build", captions, "--index", place, home=folder)
    context = ("--title", "Eileen Collins", "--context-file", CONTEXT)
    caption, described = ("caption", PHOTO, *context, "--index"), ("--description", DESCRIPTION)
    for commands in (
        {"--help": (*WITCAP, "--help")},
        {
            "transformers script": (sys.executable, "-c", BASELINE, PHOTO, captions),
            "rank, 20 captions": (*WITCAP, "rank", PHOTO, captions),
        },
        {f"caption, {COMMIT}": (*old, *caption, old_index), "caption": (*WITCAP, *caption, index)},
        {
            "check, by rules": (
                *WITCAP,
                "check",
                PHOTO,
                "Collins",
                "--without",
                "entailment",
                *context,
                *described,
            )
        },
        {"check, by models": (*WITCAP, "check", PHOTO, REWORDED, *context, *described)},
        {"alt": (*WITCAP, "alt", PHOTO, *context)},
    ):
        whole_processes(folder, commands)
    with serving(WITCAP, index, folder / "today") as today:
        with serving(old, old_index, folder / COMMIT) as released:
            warm_requests({COMMIT: released, "today": today}, "caption")
        warm_requests({"today": today}, "check", caption=REWORDED, description=DESCRIPTION)
        warm_requests({"today": today}, "alt")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
