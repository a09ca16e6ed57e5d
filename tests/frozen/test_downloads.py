"""Against a hub on loopback, in a process of its own, as its address is read at import."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from witcap.commands import loading
from witcap.frozen import catalogue
from witcap.store.checkpoint import Checkpoint

SIZE = 60_000_000
SCRIPT = """
import contextlib, logging, sys
from witcap.frozen.hub import ModelFiles, download
from witcap.progress import notes, show_with

@contextlib.contextmanager
def display(description, total):
    steps = []
    yield steps.append
    print(total, sum(steps), len(steps) > 2)

show_with(display), notes.setLevel("INFO"), notes.addHandler(logging.StreamHandler(sys.stdout))
for names in ("a", "abcdc", "abcd"):
    download(ModelFiles(f"maker/{name}", "1" * 40) for name in names)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        for header in (("X-Repo-Commit", "1" * 40), ("ETag", "e"), ("Content-Length", str(SIZE))):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(bytes(SIZE))


def test_one_note_gives_the_size_of_what_is_missing_and_progress_counts_its_bytes(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        places = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": "hub"}
        command, environment = [sys.executable, "-c", SCRIPT], os.environ | places
        printed = subprocess.check_output(command, env=environment, text=True)
        hub.shutdown()
    assert printed.splitlines() == [
        "Downloading 0.1 GB from Hugging Face, once: a.",
        f"{SIZE} {SIZE} True",
        "Downloading 0.2 GB from Hugging Face, once: b, c, d.",
        f"{3 * SIZE} {3 * SIZE} True",
    ]


@pytest.mark.parametrize(
    ("without", "spared"),
    [((), ()), (["entailment"], ["mDeBERTa"]), (["image"], ["inception", "siglip"])],
)
def test_a_caption_asks_only_for_the_models_that_it_needs(monkeypatch, without, spared):
    asked = []
    monkeypatch.setattr(loading, "download", lambda files: asked.extend(f.place for f in files))
    used = [Checkpoint.shipped(name) for name in ("lstm", "t5")]
    loading._download(used, ["lstm", "t5"], "checker", without)
    every = [catalogue.SIGLIP, catalogue.BERT, catalogue.T5, catalogue.ENTAILMENT]
    every.append("timm/inception_v3.tv_in1k")
    assert set(asked) == {name for name in every if not any(word in name for word in spared)}
