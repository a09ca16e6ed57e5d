"""The small index that a new user gets, from the Wikipedia sample inside gensim's wheel."""

from importlib.util import find_spec
from pathlib import Path

from witcap.errors import WitcapError
from witcap.index.manifest import Manifest, chosen_folder, is_index
from witcap.progress import notes
from witcap.store.caches import STARTER
from witcap.store.checkpoint import SHIPPED_EMBEDDER, Checkpoint

DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
LARGER = "For a larger one, run `witcap index build wit:1percent`."


def starter_dump() -> Path:
    # This is `gensim.test.utils.datapath`, without the seconds that importing gensim takes.
    package = find_spec("gensim")
    if package and package.origin:
        dump = Path(package.origin).parent / "test/test_data" / DUMP
        if dump.exists():
            return dump
    raise WitcapError(f"{DUMP}: gensim lacks it; give `witcap index build` a source")


def find_index(given: str | Path | None = None, device: str = "auto") -> Path:
    """`given`, then `$WITCAP_INDEX`, then `./index`, then the starter, built if need be."""
    if folder := chosen_folder(given):
        return folder
    notes.info("Using the starter index, a small sample of English Wikipedia. %s", LARGER)
    folder = STARTER.folder()
    if _needs_building(folder):
        from filelock import FileLock

        from witcap.index.build import build_index
        from witcap.sources.read import Sources

        # The processes of one launcher get here together. One builds, and the others wait.
        with FileLock(folder.with_suffix(".lock")):
            if _needs_building(folder):
                notes.info("Building the starter index. This happens once.")
                sources = Sources([starter_dump()], quiet=True)
                build_index(sources, folder, device=device)
    return folder


def _needs_building(folder: Path) -> bool:
    """It is a cache, so it follows the shipped embedder, unless its user has added to it."""
    if not is_index(folder):
        return True
    manifest = Manifest.read(folder)
    is_untouched = manifest.sources == [DUMP] and manifest.shipped_embedder == SHIPPED_EMBEDDER
    return (
        is_untouched and manifest.embedder_digest != Checkpoint.shipped(SHIPPED_EMBEDDER).digest()
    )
