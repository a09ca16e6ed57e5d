"""The captioning benchmarks: MSCOCO's JSON, Karpathy's splits and Flickr8k's token file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import BadRow, Row
from witcap.sources.listing import is_file
from witcap.sources.records import captioned, image_ref
from witcap.store.reading import read_json, read_lines

TOKEN_LINE = re.compile(r"(?P<name>\S+\.jpe?g)(?:\.\d+)?#\d+\s+(?P<caption>.*)", re.I)
_FLICKR_LISTS = {"train": "train", "val": "dev", "test": "test"}


class _ImageFolders:
    """Finds images near their annotation file, in the layouts that these data sets come in."""

    def __init__(self, annotations: Path) -> None:
        here = annotations.absolute().parent
        names = (
            "",
            "images",
            "Images",
            "Flicker8k_Dataset",
            "Flickr8k_Dataset",
            "flickr30k-images",
        )
        split = annotations.name.partition(".")[0].removeprefix("captions_")
        folders = (
            root / name
            for root in (here, here.parent)
            for name in (*names, split, f"images/{split}")
        )
        self._folders = [folder for folder in folders if folder.is_dir()]

    def figure(self, name: str, caption: str, image_id: object = "") -> Row:
        folder = next((f for f in self._folders if is_file(f / name)), self._folders[0])
        return replace(captioned(image_ref(name, folder), caption), image_id=str(image_id))


def read_coco(path: Path, split: str) -> Iterator[Row]:
    """Either JSON format. Karpathy's has splits, and gives all of them when `split` is empty."""
    document = read_json(path)
    if not isinstance(document, dict) or not isinstance(document.get("images"), list):
        raise WitcapError(f"{path}: no `images` list; give MSCOCO captions or Karpathy splits")
    folders = _ImageFolders(path)
    images = (image for image in document["images"] if isinstance(image, dict))
    names = {str(image.get("id")): image["file_name"] for image in images if "file_name" in image}
    if (is_coco := "annotations" in document) and not isinstance(document["annotations"], list):
        raise WitcapError(f"{path}: `annotations` isn't a list; give a file with captions")
    for number, entry in enumerate(document["annotations" if is_coco else "images"], 1):
        try:
            if is_coco:
                image_id = str(entry["image_id"])
                yield folders.figure(names[image_id], entry["caption"], image_id)
            elif split in ("", entry["split"].replace("restval", "train")):
                yield from _karpathy_figures(entry, folders)
        except (KeyError, TypeError, AttributeError, WitcapError) as error:
            yield BadRow("", f"{path}, entry {number}: a field is wrong ({error}); mend the entry")


def _karpathy_figures(entry: dict[str, Any], folders: _ImageFolders) -> Iterator[Row]:
    name = "/".join(filter(None, (entry.get("filepath"), entry["filename"])))
    for sentence in entry["sentences"]:
        yield folders.figure(name, sentence["raw"], entry.get("cocoid", entry.get("imgid", "")))


def read_flickr_tokens(path: Path, split: str) -> Iterator[Row]:
    """Splits come from the `Flickr_8k.trainImages.txt` lists, when those lie beside the file."""
    wanted = None
    listing = path.with_name(f"Flickr_8k.{_FLICKR_LISTS.get(split)}Images.txt")
    if listing.exists():
        wanted = {name for line in read_lines(listing) for name in line.split()}
    folders = _ImageFolders(path)
    for number, line in enumerate(read_lines(path), 1):
        if found := TOKEN_LINE.fullmatch(line.strip()):
            if wanted is None or found["name"] in wanted:
                yield folders.figure(found["name"], found["caption"])
        elif line.strip():
            yield BadRow("", f"{path}, line {number}: not `image.jpg#0 caption`; mend the line")
