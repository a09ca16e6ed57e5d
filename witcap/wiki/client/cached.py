"""Pages and images from the web, through the download cache."""

import hashlib
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from witcap.errors import FetchError
from witcap.figure import ImageRef
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.progress import notes
from witcap.store.caches import ARTICLES, FETCHED, IMAGES
from witcap.store.files import replacing
from witcap.wiki.addresses import wiki_file

if TYPE_CHECKING:
    from witcap.wiki.client.fetch import Fetcher

# An editor who has just changed a page or a file expects to see the change.
_FRESH_SECONDS = 60


class Client:
    def __init__(
        self,
        offline: bool = False,
        fetcher: "Fetcher | None" = None,
        reads_paths: bool = True,
        is_live: bool = False,
    ) -> None:
        """One that `is_live` reviews a wiki as it is now, so it passes over a corpus's images."""
        self.images = ImageLoader(self._download, reads_paths)
        self.offline, self._is_live = offline, is_live and not offline
        self._given_fetcher = fetcher

    @cached_property
    def fetcher(self) -> "Fetcher":
        from witcap.wiki.client.fetch import Fetcher

        return self._given_fetcher or Fetcher()

    def page(self, url: str, name: str, fresh: bool = False) -> bytes:
        """Only `offline` takes an old copy."""
        cached = _page_path(url)
        is_recent = cached.exists() and time.time() - cached.stat().st_mtime < _FRESH_SECONDS
        if (is_recent and not fresh) or (self.offline and cached.exists()):
            return cached.read_bytes()
        data = self._get(url, name)
        _store(cached, data)
        ARTICLES.added(cached, len(data))
        return data

    def forget(self, url: str) -> None:
        """Drop a page's copy."""
        _page_path(url).unlink(missing_ok=True)

    def _get(self, url: str, name: str, since: float = 0) -> bytes:
        if self.offline:
            raise FetchError(f"{name}: it isn't cached; run once without --offline", True)
        try:
            return self.fetcher.get(url, since)
        except FetchError as error:
            raise error.naming(name, url) from error

    def _download(self, image: ImageRef) -> ImageFile:
        if (kept := cache_path(image.location)).exists() and not self._is_live:
            return ImageFile(image.name, kept.read_bytes())
        recent, old, since = _recent_path(image.location), None, 0.0
        with suppress(FileNotFoundError):
            old, since = ImageFile(image.name, recent.read_bytes()), recent.stat().st_mtime
        if old and (self.offline or time.time() - since < _FRESH_SECONDS):
            return old
        try:
            file = self._fetch(image, since)
        except FetchError as error:
            if not old or not (error.passing or error.status == 304):
                raise
            if error.passing:
                notes.warning("Going on with an earlier copy. %s", error)
            else:
                FETCHED.used(recent)  # the next request asks what has changed since now
            return old
        _store(recent, file.data)
        FETCHED.added(recent, len(file.data))
        return file

    def keep(self, url: str) -> None:
        """Download an image for a corpus. Unlike one that `images` loads, it is never dropped."""
        if not (kept := cache_path(url)).exists():
            try:
                data = _recent_path(url).read_bytes()
            except FileNotFoundError:
                data = self._fetch(ImageRef(url, url)).data
            _store(kept, data)

    def _fetch(self, image: ImageRef, since: float = 0) -> ImageFile:
        for address in (addresses := _addresses(image.location)):
            try:
                data = self._get(address, image.name, since)
                break
            except FetchError as error:
                if address == addresses[-1] or error.status not in (400, 404):
                    raise
        file = ImageFile(image.name, data)
        file.picture()  # only whole images enter the cache
        return file


def cache_path(url: str) -> Path:
    """Where a corpus's image is kept. Every spelling of one upload shares a file."""
    key = hashlib.sha256(_addresses(url)[0].encode(errors="replace")).hexdigest()
    return IMAGES.folder() / key[:2] / key


def _recent_path(url: str) -> Path:
    return FETCHED.folder().joinpath(*cache_path(url).parts[-2:])


def _store(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as partial:
        partial.write_bytes(data)


def _addresses(url: str) -> tuple[str, ...]:
    found = wiki_file(url)
    return found.addresses if found else (f"https:{url}" if url.startswith("//") else url,)


def _page_path(url: str) -> Path:
    return ARTICLES.folder() / hashlib.sha256(url.encode(errors="replace")).hexdigest()
