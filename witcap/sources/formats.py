"""Choosing the reader for a file or folder."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import Row
from witcap.sources import coco_flickr, folders, kaggle, tables, webdataset, wit_base
from witcap.sources.caption_list import read_caption_list
from witcap.sources.choices import Choices
from witcap.sources.listing import IMAGE_SUFFIXES, by_kind, list_folder
from witcap.sources.table_rows import read_table
from witcap.store import sheets
from witcap.store.files import is_same_file
from witcap.store.reading import first_line, inner_suffix, is_hidden, open_bytes

_CORPUS_SUFFIXES = (
    *(*tables.SUFFIXES, *webdataset.SUFFIXES, *wit_base.SUFFIXES),
    *(".txt", ".json", ".parquet", ".xml", ".db"),
)


def read_path(path: Path, choices: Choices) -> Iterator[Row]:
    """A missing or unknown file is refused at once, and the rest is read on demand."""
    found = open_path(path, choices)
    return read_table(found, path.parent, choices) if isinstance(found, tables.Table) else found


def open_path(path: Path, choices: Choices) -> Iterator[Row] | tables.Table:
    if path.is_dir():
        return _read_folder(path, choices)
    if path.exists() and not path.is_file():
        raise WitcapError(f"{path}: a source is read twice, and a pipe can't be; save it as a file")
    with open_bytes(path) as file:
        start = file.read(512)
    suffix = inner_suffix(path)
    if start.startswith(b"SQLite format 3\0"):
        from witcap.sources.corpus_file import read_corpus

        return read_corpus(path)
    if start.startswith(b"PAR1") or suffix == ".parquet":
        from witcap.sources.parquet import read_parquet

        return read_parquet(path, choices)
    if suffix in webdataset.SUFFIXES:
        return webdataset.read_webdataset(path, choices)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return folders.read_image_file(path)
    if suffix == ".xml" or b"<mediawiki" in start:
        from witcap.sources.dump import read_dump

        return read_dump(path, choices)
    return _open_text_or_sheet(path, suffix, choices)


def corpus_files(folder: Path) -> list[Path]:
    """The files directly in a folder whose names say that they hold figures."""
    files = (path for path in folder.glob("*") if path.is_file() and not is_hidden(path.name))
    return sorted(path for path in files if holds_figures(path) and path.stem.upper() != "README")


def holds_figures(path: Path) -> bool:
    return inner_suffix(path) in _CORPUS_SUFFIXES or ".xml-" in path.name


def is_read_with(source: Path, path: Path, choices: Choices) -> bool:
    """Whether it is the source, or could be read with it. Earlier results never are."""
    if source.is_dir():
        is_readable = holds_figures(path) or path.suffix.lower() in (
            *IMAGE_SUFFIXES,
            ".caption",
            ".xmp",
        )
        parts = list_folder(source).files if is_readable else []
    else:
        parts = [*map(Path, folders.sidecars_of(source))]
    is_a_part = any(is_same_file(part, path) for part in parts)
    return is_same_file(source, path) or (is_a_part and not folders.holds_results(path, choices))


def _open_text_or_sheet(path: Path, suffix: str, choices: Choices) -> Iterator[Row] | tables.Table:
    line = "" if suffix in sheets.SUFFIXES else first_line(path)
    is_wits = any(f'"{key}"' in line for key in ("wit_features", "image_url", "b64_bytes"))
    if suffix in wit_base.SUFFIXES or wit_base.is_array(path) or (is_wits and line[0] == "{"):
        return wit_base.read_records(path, choices)
    if suffix == ".json":
        return coco_flickr.read_coco(path, choices.split)
    if coco_flickr.TOKEN_LINE.fullmatch(line):
        return coco_flickr.read_flickr_tokens(path, choices.split)
    if kaggle.PIXEL_LINE.match(line):
        return kaggle.read_pixels(path, choices)
    if table := tables.find_table(path, choices):
        return table.explained(choices)
    if suffix in tables.SUFFIXES or any(choices.columns.values()):
        raise WitcapError(f"{path}: {tables.NO_HEADER}, or save a list as .txt")
    return read_caption_list(path)


def _read_folder(folder: Path, choices: Choices) -> Iterator[Row]:
    listing = list_folder(folder)
    if any(path.suffix.lower() in IMAGE_SUFFIXES for path in listing.files):
        return folders.read_images(folder, listing, choices)
    # img2dataset puts a Parquet file of metadata beside every shard, so those come second.
    paths = (
        [path for path in listing.files if inner_suffix(path) in webdataset.SUFFIXES]
        or [path for path in listing.files if path.suffix.lower() == ".parquet"]
        or [path for path in corpus_files(folder) if not folders.holds_results(path, choices)]
    )
    if not paths:
        raise WitcapError(f"{folder}: it holds no images or corpus files; check the path")
    used = {*paths, *(file for path in paths for file in kaggle.pixel_files_beside(path))}
    passed = listing.passed_over + by_kind(path for path in listing.files if path not in used)
    return _read_all(folder, paths, passed, choices)


def _read_all(
    folder: Path, paths: Sequence[Path], passed: Counter[str], choices: Choices
) -> Iterator[Row]:
    for path in paths:
        yield from read_path(path, choices)
    choices.left_out(folder, passed)
