"""Real training processes, on loopback."""

import os
import socket
import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import load_file

from witcap.embed.embedder import Embedder
from witcap.train import loop, team

WITCAP = [sys.executable, "-m", "witcap"]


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


@pytest.mark.parametrize(
    ("rank", "threads", "expected"), [(0, "1", [8, 2]), (1, "1", [2, 2]), (0, "3", [])]
)
def test_torchruns_one_thread_becomes_a_share_of_the_cores(monkeypatch, rank, threads, expected):
    launcher = {"WORLD_SIZE": "8", "LOCAL_WORLD_SIZE": "4", "TORCHELASTIC_RUN_ID": "none"}
    for name, value in (launcher | {"OMP_NUM_THREADS": threads}).items():
        monkeypatch.setenv(name, value)
    taken, group = [], Mock(**{"get_rank.return_value": rank})
    monkeypatch.setattr(team, "distributed", group)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"num_physical_cores": 8})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(torch, "set_num_threads", taken.append)
    with team.joined(torch.device("cpu")):
        team.share_cores()
    assert taken == expected
