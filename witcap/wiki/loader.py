"""From an image's path or URL, or a page's URL, to its bytes, through the download cache."""

import hashlib
import math
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from witcap.errors import FetchError, ImageError
from witcap.figure import ImageRef
from witcap.images.file import ImageFile, read_image
from witcap.store.caches import ARTICLES, FETCHED, IMAGES
from witcap.store.files import replacing
from witcap.wiki.addresses import is_url, wiki_file

if TYPE_CHECKING:
    from witcap.wiki.fetch import Fetcher

# An editor who has just changed a page expects to see the change.
_FRESH_SECONDS = 60


class ImageLoader:
    def __init__(
        self, offline: bool = False, fetcher: "Fetcher | None" = None, reads_paths: bool = True
    ) -> None:
        """The server turns `reads_paths` off: a fetched page could name a file on this computer."""
        self._reads_paths = reads_paths
        self.offline = offline
        self._given_fetcher = fetcher
        self._held: dict[tuple[str, bytes | None], list[Future[ImageFile]]] = {}

    @cached_property
    def fetcher(self) -> "Fetcher":
        from witcap.wiki.fetch import Fetcher

        return self._given_fetcher or Fetcher()

    def load(self, image: ImageRef | None) -> ImageFile:
        if image is None:
            raise ImageError("the row has no image; add one, or use --without image")
        if held := self._held.get((image.location, image.data)):
            return held[0].result()
        return self._read(image)

    @contextmanager
    def holding(self, image: ImageRef, pool: Executor) -> Iterator[None]:
        """Fetch and decode it on `pool`. Within the block, `load` gives that outcome."""

        def decoded() -> ImageFile:
            file = self._read(image)
            with suppress(ImageError):  # it is raised again if the pixels are needed
                file.picture()
            return file

        held = self._held.setdefault(key := (image.location, image.data), [])
        held.append(held[0] if held else pool.submit(decoded))
        try:
            yield
        finally:
            held.pop()
            if not held:
                del self._held[key]

    def _read(self, image: ImageRef) -> ImageFile:
        if image.data is not None:
            return ImageFile(image.name, image.data)
        if is_url(image.location):
            return self._download(image)
        if not self._reads_paths:
            raise ImageError(f"{image.name}: this isn't a web address; upload the file")
        return read_image(image)

    def page(self, url: str, name: str, fresh: bool = False) -> bytes:
        """Unlike an image, a page changes, so only `offline` takes an old copy."""
        cached = _page_path(url)
        if not cached.exists() and self.offline:
            raise FetchError(f"{name}: it isn't cached; run once without --offline", True)
        age = time.time() - cached.stat().st_mtime if cached.exists() else math.inf
        if self.offline or (not fresh and age < _FRESH_SECONDS):
            return cached.read_bytes()
        data = self._get(url, name)
        _store(cached, data)
        ARTICLES.added(cached, len(data))
        return data

    def forget(self, url: str) -> None:
        """Drop a page's copy."""
        _page_path(url).unlink(missing_ok=True)

    def _get(self, url: str, name: str) -> bytes:
        try:
            return self.fetcher.get(url)
        except FetchError as error:
            raise error.naming(name, url) from error

    def _download(self, image: ImageRef) -> ImageFile:
        recent = _recent_path(image.location)
        for path in (cache_path(image.location), FETCHED.used(recent)):
            with suppress(FileNotFoundError):
                return ImageFile(image.name, path.read_bytes())
        file = self._fetch(image)
        _store(recent, file.data)
        FETCHED.added(recent, len(file.data))
        return file

    def keep(self, url: str) -> None:
        """Download an image for a corpus. Unlike one that `load` fetches, it is never dropped."""
        if not (kept := cache_path(url)).exists():
            try:
                data = _recent_path(url).read_bytes()
            except FileNotFoundError:
                data = self._fetch(ImageRef(url, url)).data
            _store(kept, data)

    def _fetch(self, image: ImageRef) -> ImageFile:
        if self.offline:
            raise FetchError(f"{image.name}: it isn't cached; run once without --offline", True)
        for address in (addresses := _addresses(image.location)):
            try:
                data = self._get(address, image.name)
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
