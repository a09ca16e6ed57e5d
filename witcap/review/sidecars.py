"""Chosen captions as `.xmp` or `.txt` files beside their images. No earlier text is lost."""

import io
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import is_url
from witcap.images import xmp
from witcap.review.chosen import ChosenCaption
from witcap.sources.listing import IMAGE_SUFFIXES, is_file
from witcap.store.files import replacing
from witcap.store.reading import lines_in
from witcap.text.words import one_line

HELD = {
    "xmp": "Sidecars whose earlier description is now under witcap:EarlierDescription",
    "txt": "Sidecars that keep their earlier lines above the caption",
}


@dataclass(frozen=True)
class Sidecar:
    path: Path
    data: bytes
    held_another: bool  # caption or description

    def write(self) -> None:
        with replacing(real := self.path.resolve()) as partial:
            partial.write_bytes(self.data)
            if real.exists():
                shutil.copymode(real, partial)


def sidecars(
    chosen: Iterable[ChosenCaption], kind: str, fail: Callable[[str], None]
) -> Iterator[Sidecar]:
    """One for each image, as it is to be written."""
    by_image: dict[Path, list[ChosenCaption]] = defaultdict(list)
    for one in chosen:
        named = one.figure.image
        if named and not is_url(named.location) and is_file(named.location):
            by_image[Path(os.path.normpath(named.location))].append(one)
        else:
            what = named.name if named else "its image"
            fail(f"{one.place}: {what} isn't at hand; give the folder that holds it")
    stems = cache(_stems)
    for image, own in by_image.items():
        path = _place(image, kind, stems(image.parent)[image.stem.casefold()] > 1)
        # A new one would hide the sidecar that the image has shared with another until now.
        source = xmp.sidecar_of(image) if kind == "xmp" else path
        try:
            old = source.read_bytes() if source and source.exists() else b""
            yield Sidecar(path, *(_xmp if kind == "xmp" else _text)(old, own))
        except (WitcapError, OSError) as error:
            fail(f"{own[0].place}: {path.name}: {getattr(error, 'strerror', error)}")


def _stems(folder: Path) -> Counter[str]:
    """A raw file would take `mill.xmp` for its own too."""
    suffixes = (*IMAGE_SUFFIXES, ".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2")
    return Counter(p.stem.casefold() for p in folder.iterdir() if p.suffix.lower() in suffixes)


def _place(image: Path, kind: str, shares_its_stem: bool) -> Path:
    """`mill.xmp`, unless `mill.jpg.xmp` is there or two images are called `mill`."""
    names = [image.name] if shares_its_stem else [image.name, image.stem]
    paths = [image.parent / f"{name}.{suffix}" for name in names for suffix in (kind.upper(), kind)]
    return next(filter(is_file, sorted(paths, key=lambda p: p.suffix.isupper())), paths[-1])


def _xmp(old: bytes, chosen: list[ChosenCaption]) -> tuple[bytes, bool]:
    captions = {one.language: one.text for one in chosen}
    if any(captions[one.language] != one.text for one in chosen):
        raise WitcapError("two rows give its image different captions; clear one")
    return xmp.with_captions(old, captions)


def _text(old: bytes, chosen: list[ChosenCaption]) -> tuple[bytes, bool]:
    """Each line is a caption."""
    had = {*filter(None, map(one_line, lines_in(io.BytesIO(old), "the sidecar")))}
    new = [text for text in dict.fromkeys(one_line(one.text) for one in chosen) if text not in had]
    end = "\r\n" if b"\r\n" in old else "\n"
    opening = end * bool(new and had and not old.endswith((b"\n", b"\r")))
    return old + (opening + "".join(text + end for text in new)).encode(), bool(had and new)
