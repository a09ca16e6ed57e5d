"""A real Ray cluster and real training processes, all on loopback."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from witcap.embed.embedder import Embedder
from witcap.train import loop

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
    paths = os.pathsep.join([str(tmp_path / "hooks"), str(Path(__file__).parent.parent)])
    environment = os.environ | {"PYTHONPATH": paths, "STRAYS": str(tmp_path / "strays")}
    environment["RAY_OVERRIDE_RESOURCES"] = '{"CPU": 2, "GPU": 0}'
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
            patch.setattr(f"witcap.embed.siglip.SiglipBackbone.{method}", None)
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


def launch_two(*arguments):
    """As torchrun does it, except that its store would listen on every address."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = torch.distributed.TCPStore(
        "127.0.0.1",
        port,
        is_master=True,
        wait_for_workers=False,
        master_listen_fd=listener.detach(),
    )
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port), "WORLD_SIZE": "2",
              "TORCHELASTIC_USE_AGENT_STORE": "True", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}  # fmt: skip
    processes = [
        subprocess.Popen(
            [*WITCAP, *map(str, arguments), "--device", "cpu"],
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        printed = [process.communicate(timeout=240)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], printed
    return printed


def test_two_processes_take_the_steps_that_one_would_on_pairs_of_batches(witcap, tiny, monkeypatch):
    command = ["train", "embedder", tiny.train, "--val", tiny.val, "--backbone", tiny.siglip,
               "--all-articles", "--batch-size", 30, "--learning-rate", 0.01, "--epochs"]  # fmt: skip
    launch_two(*command, 1, "--output", "two")
    first, second = launch_two(*command, 2, "--output", "two")
    assert "Resuming after 1 epochs" in first and "Epoch" not in second

    from witcap.train.embedder import EmbedderTask

    batches, loss = EmbedderTask.batches, EmbedderTask.loss

    def pairs(task, epoch):
        seeded = ((hash((0, epoch, n)), batch) for n, batch in enumerate(batches(task, epoch)))
        return list(zip(seeded, seeded, strict=True))

    def mean_loss(task, pair):
        total = 0
        for seed, batch in pair:
            torch.manual_seed(seed)  # the dropout that this batch gets in its own process
            total += loss(task, batch) / 2
        return total

    monkeypatch.setattr(EmbedderTask, "batches", pairs)
    monkeypatch.setattr(EmbedderTask, "loss", mean_loss)
    for epochs in (1, 2):
        assert witcap(*command, epochs, "--output", "one", "--device", "cpu").status == 0
    one, two = (load_file(f"{n}/{loop.RESUME}")["model/caption_head"] for n in ("one", "two"))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)
    assert one.abs().max() > 0.01 and Embedder.find("two", torch.device("cpu")).width == 33


def test_a_generator_trains_in_two_processes(t5_command):
    first, _ = launch_two(*t5_command, "--epochs", 1, "--output", "model", "--minutes", 5)
    assert "holds the best model, from epoch 1" in first
