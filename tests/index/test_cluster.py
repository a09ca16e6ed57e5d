"""A real Ray cluster, on loopback."""

import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from witcap.frozen.load import find_backbone
from witcap.index.cluster import Cluster, Worker

WITCAP = [sys.executable, "-m", "witcap"]
# Every Python process of the cluster runs this. It stops and records a call beyond loopback.
LOOPBACK_ONLY = """
import os, sys
def watch(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else None
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host and host not in ("127.0.0.1", "::1", "localhost"):
        with open(os.environ["STRAYS"], "a") as file:
            print(host, file=file)
        raise ConnectionRefusedError(host)
sys.addaudithook(watch)
"""


def addresses_of(process):
    family = {process.pid, *(child.pid for child in process.children(recursive=True))}
    return {
        c.laddr.ip for c in psutil.net_connections() if c.pid in family and c.status == "LISTEN"
    }


def test_ray_builds_the_same_index_though_a_worker_is_killed(witcap, tiny, tmp_path, monkeypatch):
    lines = [f"A {'red ' * (n % 5)}house {'in the town ' * (n % 3)}{n}" for n in range(2000)]
    Path("list.txt").write_text("\n".join(lines))
    Path("hooks").mkdir()
    Path("hooks/sitecustomize.py").write_text(LOOPBACK_ONLY)
    paths = os.pathsep.join([str(tmp_path / "hooks"), str(Path(__file__).parents[2])])
    environment = os.environ | {"PYTHONPATH": paths, "STRAYS": str(tmp_path / "strays")}
    environment["RAY_OVERRIDE_RESOURCES"] = '{"CPU": 2, "GPU": 0}'
    environment["RAY_worker_niceness"] = "0"  # or the other tests would starve them
    command = [
        "index",
        "build",
        "list.txt",
        str(tiny.val),
        "--embedder",
        str(tiny.embedder),
        "--images",
    ]
    build = psutil.Popen(
        [*WITCAP, *command, "--index", "shared", "--ray", "local"],
        env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
    )  # fmt: skip
    killed, workers, listening = None, set(), set()
    while build.poll() is None:
        if time.time() > build.create_time() + 300:  # stuck
            build.terminate()
        try:
            for child in build.children(recursive=True):
                title = " ".join(child.cmdline())
                if title.startswith("ray::MapWorker"):
                    if child.pid not in workers:
                        listening |= addresses_of(build)
                    workers.add(child.pid)
                    if not killed and ".submit" in title:  # it is in the middle of a batch
                        child.kill()
                        killed = child
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.05)
    out, err = build.communicate()
    assert (build.returncode, out) == (0, ""), err
    assert "MapWorker" not in err
    assert killed and len(workers) > 2 and listening
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"} and not Path("strays").exists()

    with monkeypatch.context() as patch:  # the cluster's vectors are all in the cache
        for method in ("encode_texts", "encode_pixels"):
            patch.setattr(f"witcap.frozen.siglip.SiglipBackbone.{method}", None)
        assert witcap(*command, "--index", "again").status == 0
    monkeypatch.setenv("WITCAP_HOME", str(tmp_path / "fresh"))
    assert witcap(*command, "--index", "alone").status == 0
    shared, alone = (
        witcap("index", "query", tiny.image, "--json", "--index", name).json["neighbours"]
        for name in ("shared", "alone")
    )
    assert [n["score"] for n in shared] == pytest.approx([n["score"] for n in alone], abs=2e-3)
    assert witcap("index", "info", "--json", "--index", "shared").json["captions"] == 2016


def test_without_the_extra_ray_is_a_clear_error(witcap, tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray.data", None)
    result = witcap("index", "build", tiny.val, "--embedder", tiny.embedder, "--ray")
    result.assert_error("`ray` extra")


def test_a_gpu_clusters_features_are_cached_under_its_own_precision(tiny, monkeypatch):
    monkeypatch.delenv("WITCAP_PRECISION")
    ray = SimpleNamespace(cluster_resources=lambda: {"GPU": 1}, nodes=lambda: [{"Alive": True}])
    here = find_backbone(str(tiny.siglip), torch.device("cpu"))
    there = Cluster(ray, "auto").counterpart(here)
    assert there.precision == "float16" and there.key != here.key
    assert Worker(there.description, "cpu", there.precision).backbone.key == there.key
