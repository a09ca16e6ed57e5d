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
from pathlib import Path

import httpx
from measure import WITCAP, Cost, measure
from PIL import Image

EXAMPLES = Path(__file__).parent.parent / "data/examples"
PHOTO, CONTEXT = EXAMPLES / "astronaut.jpg", EXAMPLES / "context.txt"
DESCRIPTION = "Astronaut Eileen Collins in her orange launch suit"
REWORDED = "Portrait of Collins wearing an orange launch suit"  # it needs both of a check's models
RUNS = 3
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


def report(label: str, folder: Path, *command: object) -> float:
    costs = [measure(*command, home=Path(tempfile.mkdtemp(dir=folder))) for _ in range(RUNS)]
    seconds = statistics.median(cost.seconds for cost in costs)
    print(f"{label}: {seconds:.2f} s, {max(cost.gigabytes for cost in costs):.2f} GB")
    return seconds


def warm_requests(folder: Path, index: Path, route: str, **fields: str) -> Cost:
    """Each has a new image and a new name, so the feature cache helps little."""
    command = [*WITCAP, "serve", "--port", "0", "--index", str(index)]
    environment = os.environ | {"WITCAP_HOME": str(folder / route)}
    times = []
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            (url,) = re.findall(r"http://\S+", server.stderr.readline())
            for number, name in enumerate(["Adams", "Baker", "Clark", "Davis", "Evans"]):
                Image.open(PHOTO).rotate(number).save(photo := io.BytesIO(), "JPEG")
                body = {
                    "image_base64": base64.b64encode(photo.getvalue()).decode(),
                    "title": f"Eileen {name}",
                    "context": CONTEXT.read_text().replace("Collins", name),
                } | {key: text.replace("Collins", name) for key, text in fields.items()}
                started = time.perf_counter()
                httpx.post(f"{url}api/{route}", json=body, timeout=60).raise_for_status()
                times.append(time.perf_counter() - started)
            (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
        finally:
            server.terminate()
    return Cost(statistics.median(times), int(peak) * 1024 / 1e9)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = (EXAMPLES / "captions.txt").read_text().splitlines()
        captions, index = folder / "captions.txt", folder / "index"
        captions.write_text("\n".join(f"{lines[n % len(lines)]}, view {n}" for n in range(20)))
        measure(*WITCAP, "index", "build", captions, "--index", index, home=folder)
        report("--help", folder, *WITCAP, "--help")
        report("index info", folder, *WITCAP, "index", "info", "--index", index)
        plain = report(
            "transformers script", folder, sys.executable, "-c", BASELINE, PHOTO, captions
        )
        ours = report("rank, 20 captions", folder, *WITCAP, "rank", PHOTO, captions)
        print(f"rank takes {ours / plain:.2f}× the script's time")
        context = ("--title", "Eileen Collins", "--context-file", CONTEXT)
        report("caption", folder, *WITCAP, "caption", PHOTO, *context, "--index", index)
        report("alt", folder, *WITCAP, "alt", PHOTO, *context)
        described = ("--description", DESCRIPTION)
        report("check, by rules", folder, *WITCAP, "check", PHOTO, "Collins", *context, *described)
        report("check, by models", folder, *WITCAP, "check", PHOTO, REWORDED, *context, *described)
        checked = {"caption": REWORDED, "description": DESCRIPTION}
        for route, fields in (("caption", {}), ("check", checked), ("alt", {})):
            warm = warm_requests(folder, index, route, **fields)
            print(f"warm {route} request: {warm.seconds:.2f} s, {warm.gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
