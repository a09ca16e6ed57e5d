"""An open index: the captions nearest to an image or a context, and images nearest to a text."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from witcap.embed.embedder import Embedder
from witcap.figure import Context, ExistingCaption, Figure, FoundImage, Neighbour, article_key
from witcap.frozen.devices import find_device
from witcap.images.file import ImageFile
from witcap.index import keywords, starter, uses, vectors
from witcap.index import manifest as files
from witcap.index.keywords import Precedent
from witcap.index.manifest import Manifest
from witcap.store.checkpoint import EMBEDDER, Checkpoint
from witcap.text.words import gist

# How many more to fetch at first when some captions are to be left out.
_MARGIN = 40
_NEAR_IMAGES = 8  # whose pixels are compared

Found = TypeVar("Found", Neighbour, Precedent)


class Index:
    """Every file is opened at once, so a build that replaces them later does no harm."""

    def __init__(
        self, folder: Path, device: str = "auto", embedder: str | Path | None = None
    ) -> None:
        """`embedder` only asserts which one built the index: queries use the copy that it holds."""
        self.folder = folder
        self.manifest = manifest = Manifest.read(folder)
        manifest.require_embedder(folder, embedder)
        build = folder / manifest.build
        self.embedder = Embedder.load(Checkpoint.read(build / EMBEDDER), find_device(device))
        try:
            uri = f"{(build / files.DATABASE).absolute().as_uri()}?immutable=1"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False)
            (last,) = self._db.execute("select coalesce(max(id), 0) from captions").fetchone()
            self._mapped = vectors.read(build / files.VECTORS)
            self._images = vectors.read(build / files.IMAGE_VECTORS) if manifest.images else None
        except (sqlite3.Error, RuntimeError, OSError) as error:
            raise files.damaged(folder, "its files can't be read") from error
        if not self._mapped.ntotal == last == manifest.captions:
            raise files.damaged(folder, "its vectors and captions are out of step")

    @property
    def key(self) -> object:
        """All that its answers depend on."""
        return self.manifest.fingerprints, self.embedder.image_encoder.key

    @property
    def is_starter(self) -> bool:
        return self.manifest.sources == [starter.DUMP]

    @cached_property
    def _captions(self) -> Any:
        return vectors.to_gpu(self._mapped, self.embedder.device)

    def neighbours(
        self, image: ImageFile, count: int = 5, not_from: str = "", unlike: Collection[str] = ()
    ) -> list[Neighbour]:
        """The nearest captions, less those of the article `not_from` and any like `unlike`."""
        query = self.embedder.images([image])

        def nearest(depth: int) -> list[Neighbour]:
            (hits,) = vectors.nearest(self._captions, query, depth, self.embedder.device)
            selection = "text, page_title, page_url from captions"
            found = (Neighbour(*self._row(selection, *hit)) for hit in hits)
            return [replace(one, near=self.embedder.is_near(one.score)) for one in found]

        return _of_others(nearest, count, not_from, unlike)

    def precedents(
        self, context: Context, count: int, not_from: str = "", unlike: Collection[str] = ()
    ) -> list[Precedent]:
        """The same for the captions of figures that share the context's words."""
        with self._reading() as db:
            return _of_others(partial(keywords.search, db, context), count, not_from, unlike)

    def existing(self, figure: Figure, image: ImageFile | None) -> list[ExistingCaption]:
        """Captions of the same picture, known by its file's name or by its pixels."""
        near = []
        if image and self._images is not None:
            (hits,) = vectors.nearest(self._images, self.embedder.images([image]), _NEAR_IMAGES)
            near = [number + 1 for number, _ in hits]
        with self._reading() as db:
            return uses.captions_of(db, figure, image, near)

    def images(self, text: str, count: int = 5) -> list[FoundImage]:
        if self._images is None:
            raise files.no_images(self.folder)
        (hits,) = vectors.nearest(self._images, self.embedder.captions([text]), count)
        selection = "location, caption, page_url from images"
        return [FoundImage(*self._row(selection, *hit)) for hit in hits]

    def preview(self, location: str) -> bytes | None:
        """A small JPEG of an image whose pixels were inside its source."""
        with self._reading() as db:
            if not db.execute("select 1 from sqlite_master where name = 'previews'").fetchone():
                return None
            found = db.execute("select jpeg from previews where location = ?", [location])
            return next((jpeg for (jpeg,) in found), None)

    def _row(self, selection: str, faiss_id: int, score: float) -> tuple[str, float, str, str]:
        """The three selected columns, with the score after the first."""
        with self._reading() as db:
            row = db.execute(f"select {selection} where id = ?", [faiss_id + 1]).fetchone()
        if row is None:
            raise files.damaged(self.folder, "its vectors and captions are out of step")
        return row[0], round(score, 4), row[1], row[2]

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._db
        except sqlite3.DatabaseError as error:
            raise files.damaged(self.folder, "its database can't be read") from error


def _of_others(
    search: Callable[[int], list[Found]], count: int, not_from: str, unlike: Collection[str]
) -> list[Found]:
    """A caption is stored with the first page that had it, so a page's own can be under another."""
    article, repeats = article_key(not_from), {gist(text) for text in unlike if text}
    depth = count + _MARGIN * bool(article or repeats)
    while True:
        hits = search(depth)
        found = [
            hit
            for hit in hits
            if gist(hit.text) not in repeats
            and not (article and article_key(hit.page_title) == article)
        ]
        if len(found) >= count or len(hits) < depth:
            return found[:count]
        depth *= 4
