"""Building an index in a new subfolder, then swapping the manifest to it.

Features are cached as they are computed, so a build that was killed embeds only what is left.
"""

import shutil
import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlite_utils

from witcap.embed.embedder import Embedder
from witcap.errors import ImageError, WitcapError
from witcap.figure import Figure
from witcap.frozen.devices import find_device
from witcap.frozen.read_ahead import readable_images
from witcap.images.loader import ImageLoader
from witcap.images.previews import jpeg
from witcap.index import approximate, keywords, uses, vectors
from witcap.index import manifest as files
from witcap.index.approximate import Built
from witcap.index.cluster import connected
from witcap.index.manifest import Manifest
from witcap.index.spool import Spool
from witcap.progress import batched, notes, progress
from witcap.sources.read import Sources
from witcap.store import caches
from witcap.store.checkpoint import EMBEDDER, SHIPPED_EMBEDDER, Checkpoint
from witcap.store.files import flush_to_disk, own_folder
from witcap.wiki.client.cached import Client

_PREVIEW_SIDE = 200
_SCHEMA = """
create table if not exists captions (
    id integer primary key, text text not null unique, page_title text, page_url text
);
create table if not exists previews (location text primary key, jpeg blob not null);
create table if not exists images (
    id integer primary key, location text not null unique, caption text, page_url text
);
"""
_SPOOL = "vectors.f16"
_QUERIES = 2000


def build_index(
    sources: Sources,
    folder: Path,
    embedder: str | Path = SHIPPED_EMBEDDER,
    *,
    images: bool = False,
    memory: int = files.DEFAULT_MEMORY,
    device: str = "auto",
    ray: str | None = None,
) -> Manifest:
    """Replace the index in `folder`. With `images`, `witcap search` can find the rows' images."""
    checkpoint = Checkpoint.find(embedder, "embedder")
    figures = sources.figures(with_pixels=images)
    with own_folder(folder, (files.MANIFEST, files.BUILD_PATTERN)), _new_build(folder) as build:
        checkpoint.copy_to(build / EMBEDDER)
        return _fill(build, None, figures, sources, images, memory, device, ray)


def add_to_index(
    sources: Sources, folder: Path, embedder: str | Path | None, *, images: bool, **how: Any
) -> Manifest:
    """Add the captions that the index lacks, with the embedder that it holds.

    `how` holds `build_index`'s `memory`, `device` and `ray`.
    """
    # This comes before a folder is made for an index that isn't there.
    figures = sources.figures(with_pixels=Manifest.read(folder).images > 0 or images)
    with own_folder(folder, (files.MANIFEST, files.BUILD_PATTERN)), _new_build(folder) as build:
        old = Manifest.read(folder)
        old.require_embedder(folder, embedder)
        shutil.copytree(folder / old.build, build, dirs_exist_ok=True)
        return _fill(build, old, figures, sources, images or old.images > 0, **how)


@contextmanager
def _new_build(folder: Path) -> Iterator[Path]:
    """A subfolder that outlives the block, and replaces the others, only if the block succeeds."""
    is_foreign = files.is_index(folder) and "format_version" not in _manifest_text(folder)
    if is_foreign and not any(folder.glob(files.BUILD_PATTERN)):
        raise WitcapError(
            f"{folder}: its {files.MANIFEST} isn't witcap's; give a new or empty folder"
        )
    _remove_unused(folder)
    build = folder / f"build-{uuid.uuid4().hex[:12]}"
    build.mkdir()
    try:
        yield build
    finally:
        _remove_unused(folder)


def _manifest_text(folder: Path) -> str:
    return (folder / files.MANIFEST).read_text("utf-8", "replace") if files.is_index(folder) else ""


def _remove_unused(folder: Path) -> None:
    # Compared as text, so that a newer format's build is kept until ours is in its place.
    in_use = _manifest_text(folder)
    for build in folder.glob(files.BUILD_PATTERN):
        if build.name not in in_use:
            shutil.rmtree(build, ignore_errors=True)  # Windows keeps files that a reader has open


@caches.pinned()
def _fill(
    build: Path,
    old: Manifest | None,
    figures: Iterable[Figure],
    sources: Sources,
    with_images: bool,
    memory: int,
    device: str,
    ray: str | None,
) -> Manifest:
    checkpoint = Checkpoint.read(build / EMBEDDER)
    embedder = Embedder.load(checkpoint, find_device(device))
    image_index = vectors.exact(embedder.width)
    if old and old.images:
        image_index = vectors.read(build / files.IMAGE_VECTORS, writable=True)

    with closing(sqlite_utils.Database(build / files.DATABASE).conn) as db:
        db.executescript(f"pragma journal_mode = off; pragma synchronous = off; {_SCHEMA}")
        db.executescript(uses.SCHEMA)
        keywords.prepare(db)
        loader = Client(sources.offline).images if with_images else None
        offered = 0
        with (
            _on_cluster(ray, figures, embedder, loader, device) as prepared,
            progress("Reading") as advance,
        ):
            for batch in batched(prepared, 256):
                _store_captions(db, batch)
                keywords.store(db, batch)
                uses.store(db, batch)
                offered += sum(bool(f.caption or (with_images and f.image)) for f in batch)
                if loader:
                    _store_images(db, batch, embedder, image_index, sources, loader)
                db.commit()
                advance(len(batch))
        (count,) = db.execute("select count(*) from captions").fetchone()
        if not offered or not (count or image_index.ntotal):
            raise WitcapError(f"{sources}: there are no captions; check the files and --language")
        built = _index_captions(db, build, old, count, embedder, image_index, memory)

    vectors.write(built.index, build / files.VECTORS)
    if image_index.ntotal:
        vectors.write(image_index, build / files.IMAGE_VECTORS)
    for path in build.rglob("*.*"):
        flush_to_disk(path)
    names = [*(old.sources if old else []), *(Path(name).name for name in sources.names)]
    digest = checkpoint.digest()
    manifest = Manifest(
        build=build.name,
        captions=count,
        images=image_index.ntotal,
        backbone=embedder.settings.backbone.name,
        embedder_digest=digest,
        shipped_embedder=old.shipped_embedder if old else _shipped_name(digest),
        index_type=built.index_type,
        probes=built.probes,
        recall=built.recall,
        sources=list(dict.fromkeys(names)),
        fingerprints=files.fingerprints(build),
    )
    manifest.write(build.parent)
    return manifest


def _shipped_name(digest: str) -> str:
    is_shipped = digest == Checkpoint.shipped(SHIPPED_EMBEDDER).digest()
    return SHIPPED_EMBEDDER if is_shipped else ""


@contextmanager
def _on_cluster(
    address: str | None,
    figures: Iterable[Figure],
    embedder: Embedder,
    loader: ImageLoader | None,
    device: str,
) -> Iterator[Iterable[Figure]]:
    if address is None:
        yield figures
        return
    if embedder.backbone is None:
        raise WitcapError("--ray: a vse embedder has no backbone to run there; leave it out")
    with connected(address, device) as cluster:
        # Features are cached by their precision, which is then the workers'.
        backbone = cluster.counterpart(embedder.backbone)
        embedder.image_encoder = embedder.backbone = backbone
        yield cluster.ahead_of(figures, backbone, loader)


def _store_captions(db: sqlite3.Connection, figures: list[Figure]) -> None:
    """Row ids count from 1 without gaps, so a caption's FAISS id is its row id less one."""
    db.executemany(
        "insert or ignore into captions (text, page_title, page_url) values (?, ?, ?)",
        [(f.caption, f.context.page_title, uses.page_url(f)) for f in figures if f.caption],
    )


def _store_images(
    db: sqlite3.Connection,
    figures: list[Figure],
    embedder: Embedder,
    index: Any,
    sources: Sources,
    loader: ImageLoader,
) -> None:
    known = "select 1 from images where location = ?"
    new = {
        figure.image.location: figure
        for figure in reversed(figures)
        if figure.image and not db.execute(known, [figure.image.location]).fetchone()
    }
    found = readable_images((f.image for f in new.values()), loader)
    for batch in batched(zip(new.items(), found, strict=True), 32):
        good = []
        for (location, figure), file in batch:
            if isinstance(file, ImageError):
                sources.failures.add(file)
                continue
            good.append(file)
            insert = "insert into images (location, caption, page_url) values (?, ?, ?)"
            added = db.execute(insert, (location, figure.caption, uses.page_url(figure)))
            uses.store_miniature(db, added.lastrowid or 0, figure, file)
            if figure.image and figure.image.data is not None:  # which is nowhere else to be had
                small = jpeg(file.picture(), _PREVIEW_SIDE)
                db.execute("insert into previews values (?, ?)", (location, small))
        index.add(embedder.images(good))


def _index_captions(
    db: sqlite3.Connection,
    build: Path,
    old: Manifest | None,
    count: int,
    embedder: Embedder,
    image_index: Any,
    memory: int,
) -> Built:
    index = vectors.read(build / files.VECTORS, writable=True) if old else None
    done = index.ntotal if index else 0
    spool = Spool(build / _SPOOL, embedder.width)
    # An approximate index is extended. An exact one is built anew, in a type that suits its size.
    if index and done and old and old.probes is None:
        spool.append(index.reconstruct_n(0, done))
    rows = db.execute("select text from captions where id > ? order by id", [done])
    size = 96 if embedder.device.type == "cpu" else 2048
    with progress("Embedding captions", count - done) as advance:
        for batch in batched((text for (text,) in rows), size):
            spool.append(embedder.captions(batch))
            advance(len(batch))

    queries = embedder.sample_images()
    if image_index.ntotal > len(queries):
        queries = image_index.reconstruct_n(0, min(image_index.ntotal, _QUERIES))
    if stand_ins := not len(queries):
        queries = spool.sample(_QUERIES)
    if old and old.probes is not None:
        approximate.extend(index, spool, queries, embedder.device)
        built = Built(index, old.index_type, old.probes, old.recall)
    else:
        built = approximate.build(spool, queries, memory, embedder.device)
        if stand_ins and built.probes:
            notes.warning("Tuned with captions as queries, which overstates recall; try --images.")
    spool.path.unlink(missing_ok=True)
    return built
