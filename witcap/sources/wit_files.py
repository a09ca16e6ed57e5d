"""WIT's own files by name, downloaded once and resumed where they stopped."""

import os
from pathlib import Path

from witcap.errors import FetchError, UsageError, WitcapError
from witcap.progress import progress
from witcap.store.caches import WIT
from witcap.store.files import sole_writer
from witcap.wiki.client.fetch import Fetcher

BASE_URL = "https://storage.googleapis.com/gresearch/wit"
FILES = {
    "wit:train": [f"wit_v1.train.all-{n:05}-of-00010.tsv.gz" for n in range(10)],
    "wit:val": [f"wit_v1.val.all-{n:05}-of-00005.tsv.gz" for n in range(5)],
    "wit:test": [f"wit_v1.test.all-{n:05}-of-00005.tsv.gz" for n in range(5)],
    "wit:1percent": ["wit_v1.train.all-1percent_sample.tsv.gz"],
}


def wit_files(name: str, offline: bool = False) -> list[Path]:
    if name not in FILES:
        raise UsageError(f"{name}: there is no such part of WIT; choose from {', '.join(FILES)}")
    paths = [WIT.folder() / file for file in FILES[name]]
    fetcher = Fetcher()
    for path in paths:
        if path.exists():
            continue
        if offline:
            raise WitcapError(f"{name}: it isn't downloaded; run once without --offline")
        with sole_writer(path, path.with_suffix(".lock")):
            fetcher.retrying()(_download, fetcher, path)
    return paths


def _download(fetcher: Fetcher, path: Path) -> None:
    url = f"{os.environ.get('WITCAP_WIT_URL', BASE_URL).rstrip('/')}/{path.name}"
    partial = path.with_suffix(".part")
    # Asking again for the last byte keeps the range valid even if the file is already whole.
    offset = max(0, partial.stat().st_size - 1) if partial.exists() else 0
    with fetcher.stream(url, {"Range": f"bytes={offset}-", "Accept-Encoding": "identity"}) as reply:
        offset = offset if reply.status_code == 206 else 0
        remaining = int(reply.headers.get("Content-Length", 0)) or None
        with partial.open("ab") as file, progress(f"{path.name}, bytes", remaining) as advance:
            file.truncate(offset)
            for chunk in reply.iter_raw():
                advance(file.write(chunk))
    if remaining and partial.stat().st_size != offset + remaining:
        raise FetchError(f"{url}: the download was cut off; run the command again", True)
    partial.replace(path)
