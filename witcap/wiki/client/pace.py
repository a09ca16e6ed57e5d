"""When a host may next be asked. The times are files' own, so every process keeps to them."""

import os
import time
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from witcap.store.files import cache_folder

# Wikimedia's APIs take one request at a time, and 200 a minute.
API_SECONDS = 0.31
_LONGEST_SECONDS = 24 * 3600  # so that one wild reply doesn't shut a host out for good


def keep_quiet(host: str, seconds: float) -> None:
    _set(_file(host, "quiet"), time.time() + min(max(seconds, quiet_for(host)), _LONGEST_SECONDS))


def quiet_for(host: str) -> float:
    """What is left of the wait that the host asked for."""
    return _get(_file(host, "quiet")) - time.time()


def api_lock(site: str) -> FileLock:
    return FileLock(_file(site, "lock"))


def wait_for_api(site: str) -> None:
    """With its lock held."""
    last = _file(site, "last")
    # The clock may have been set back.
    time.sleep(min(max(_get(last) + API_SECONDS - time.time(), 0), API_SECONDS))
    _set(last, time.time())


def _file(host: str, kind: str) -> Path:
    return cache_folder("hosts") / f"{quote(host, safe='')[:200]}.{kind}"


def _get(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0


def _set(path: Path, moment: float) -> None:
    path.touch()
    os.utime(path, (moment, moment))
