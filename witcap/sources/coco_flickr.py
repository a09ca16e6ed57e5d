"""The captioning benchmarks: MSCOCO's JSON, Karpathy's splits and Flickr8k's token file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import BadRow, Row
from witcap.sources.records import captioned, image_ref
from witcap.store.reading import open_text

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

    def figure(self, name: str, caption: str) -> Row:
        folder = next((f for f in self._folders if (f / name).is_file()), self._folders[0])
        return captioned(image_ref(name, folder), caption)


def read_coco(path: Path, split: str) -> Iterator[Row]:
    """Either JSON format. Karpathy's has splits, and gives all of them when `split` is empty."""
    try:
        with open_text(path) as file:
            document = json.load(file)
    except json.JSONDecodeError as error:
        raise WitcapError(f"{path}: the JSON is damaged ({error}); download it again") from error
    if not isinstance(document, dict) or not isinstance(document.get("images"), list):
        raise WitcapError(f"{path}: no `images` list; give MSCOCO captions or Karpathy splits")
    folders = _ImageFolders(path)
    images = (image for image in document["images"] if isinstance(image, dict))
    names = {image.get("id"): image["file_name"] for image in images if "file_name" in image}
    is_coco = "annotations" in document
    for number, entry in enumerate(document["annotations" if is_coco else "images"], 1):
        try:
            if is_coco:
                yield folders.figure(names[entry["image_id"]], entry["caption"])
            elif split in ("", entry["split"].replace("restval", "train")):
                yield from _karpathy_figures(entry, folders)
        except (KeyError, TypeError, AttributeError) as error:
            yield BadRow(
                "", f"{path}, entry {number}: a field is missing ({error}); mend the entry"
            )


def _karpathy_figures(entry: dict[str, Any], folders: _ImageFolders) -> Iterator[Row]:
    name = "/".join(filter(None, (entry.get("filepath"), entry["filename"])))
    for sentence in entry["sentences"]:
        yield folders.figure(name, sentence["raw"])


def read_flickr_tokens(path: Path, split: str) -> Iterator[Row]:
    """Splits come from the `Flickr_8k.trainImages.txt` lists, when those lie beside the file."""
    wanted = None
    listing = path.with_name(f"Flickr_8k.{_FLICKR_LISTS.get(split)}Images.txt")
    if listing.exists():
        with open_text(listing) as file:
            wanted = set(file.read().split())
    folders = _ImageFolders(path)
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if found := TOKEN_LINE.fullmatch(line.strip()):
                if wanted is None or found["name"] in wanted:
                    yield folders.figure(found["name"], found["caption"])
            elif line.strip():
                yield BadRow("", f"{path}, line {number}: not `image.jpg#0 caption`; mend the line")
