"""Images with `.txt` captions and `.json` metadata beside them, in folders or in shards."""

import io
import json
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, ImageRef, Row
from witcap.sources.records import CAPTION, image_ref, wit_figure
from witcap.store.reading import as_text
from witcap.wiki.addresses import file_name

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".avif")


def image_files(folder: Path) -> list[Path]:
    """Every image under a folder, hidden files and folders aside."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_image_file(path: Path) -> Iterator[Row]:
    sidecars = (path.with_suffix(suffix) for suffix in (".txt", ".json"))
    members = {sidecar.suffix: sidecar.read_bytes() for sidecar in sidecars if sidecar.is_file()}
    yield from _figures(ImageRef(str(path), str(path.absolute())), members)


def read_webdataset(path: Path) -> Iterator[Row]:
    try:
        with tarfile.open(path, "r|*") as shard:
            for key, group in groupby(shard, lambda member: member.name.rpartition(".")[0]):
                members = {
                    PurePosixPath(member.name).suffix.lower(): file.read()
                    for member in group
                    if member.isfile() and (file := shard.extractfile(member))
                }
                for suffix in members.keys() & IMAGE_SUFFIXES:
                    image = image_ref(f"{path.name}/{key}{suffix}", path.parent, members[suffix])
                    yield from _figures(image, members)
    except tarfile.TarError as error:
        raise WitcapError(f"{path}: the archive is cut off or damaged; write it again") from error


def parquet_figure(record: Mapping[str, Any], shard: Path) -> Figure:
    data = next((record[name] for name in ("jpg", "png", "webp") if record.get(name)), None)
    return wit_figure(record, image_ref(record["url"], shard.parent, data))


def _figures(image: ImageRef | None, members: Mapping[str, bytes]) -> Iterator[Row]:
    """One figure for each line of the `.txt`, or one without a caption."""
    assert image is not None
    stem = image.name.rpartition(".")[0]
    try:
        metadata = dict(json.loads(members.get(".json", b"{}")))
        with as_text(io.BytesIO(members.get(".txt", b"")), f"{stem}.txt") as file:
            captions = [line for line in file if line.strip()]
    except WitcapError as error:
        yield BadRow(image.name, str(error))
    except (ValueError, TypeError):
        yield BadRow(image.name, f"{stem}.json: this isn't a JSON object; mend or remove it")
    else:
        if metadata.get("status", "success") != "success":
            return
        # img2dataset numbers its files, and keeps the real name and the whole caption here.
        name = file_name(str(metadata.get("url") or image.name))
        for caption in [metadata["caption"]] if metadata.get("caption") else captions or [""]:
            figure = wit_figure(metadata | {CAPTION: caption}, image)
            yield replace(figure, context=replace(figure.context, file_name=name))
