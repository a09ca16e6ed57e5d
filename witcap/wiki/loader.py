"""From an image's path or URL, or a page's URL, to its bytes, through the download cache."""

import hashlib
import math
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from witcap.errors import FetchError, ImageError
from witcap.figure import ImageRef
from witcap.images.file import ImageFile, read_image
from witcap.store.files import cache_folder, replacing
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

    @cached_property
    def fetcher(self) -> "Fetcher":
        from witcap.wiki.fetch import Fetcher

        return self._given_fetcher or Fetcher()

    def load(self, image: ImageRef | None) -> ImageFile:
        if image is None:
            raise ImageError("the row has no image; add one, or use --without image")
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
        with replacing(cached) as partial:
            partial.write_bytes(data)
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
        cached = cache_path(image.location)
        if cached.exists():
            return ImageFile(image.name, cached.read_bytes())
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
        cached.parent.mkdir(exist_ok=True)
        with replacing(cached) as partial:
            partial.write_bytes(data)
        return file


def cache_path(url: str) -> Path:
    """Where a URL's image is kept. Every spelling of one upload shares a file."""
    key = hashlib.sha256(_addresses(url)[0].encode(errors="replace")).hexdigest()
    return cache_folder("images") / key[:2] / key


def _addresses(url: str) -> tuple[str, ...]:
    found = wiki_file(url)
    return found.addresses if found else (f"https:{url}" if url.startswith("//") else url,)


def _page_path(url: str) -> Path:
    return cache_folder("articles") / hashlib.sha256(url.encode(errors="replace")).hexdigest()
