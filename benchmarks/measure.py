"""Running a command as its own process, and measuring it. Linux only."""

import multiprocessing
import os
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
