"""Running a command as its own process, and measuring it. Linux only."""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

WITCAP = (sys.executable, "-m", "witcap")


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # peak resident memory, mapped files included


def in_own_process(function: Callable[..., None], *arguments: object) -> None:
    """A child starts from its parent's peak memory, so the measuring parent must stay small."""
    (process := multiprocessing.Process(target=function, args=arguments)).start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


def measure(*command: object, home: Path) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        [str(part) for part in command],
        env=os.environ | {"WITCAP_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9)


def processor() -> str:
    """Its name, its cores and the instructions that decide witcap's path."""
    text = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(.+?)\s*: (.*)", text, re.MULTILINE))
    paths = ("avx2", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8")
    flags = ", ".join(flag for flag in paths if flag in fields.get("flags", "").split())
    return f"{len(os.sched_getaffinity(0))} cores of {fields.get('model name')} ({flags})"
