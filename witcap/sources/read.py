"""Choosing a source's reader, and reading several sources as one stream of rows."""

import heapq
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row
from witcap.progress import notes
from witcap.sources import coco_flickr, img2dataset, kaggle, tables, wit_base
from witcap.sources.caption_list import read_caption_list
from witcap.store.reading import first_line, inner_suffix, open_bytes

SPLITS = ("train", "val", "test")
ALL_LANGUAGES = "all"
_TABLE_SUFFIXES = (".tsv", ".csv")
_CORPUS_SUFFIXES = (*_TABLE_SUFFIXES, ".txt", ".json", ".jsonl", ".parquet", ".tar", ".xml", ".db")
# More than this many failures are only counted, so that they don't bury the progress.
_FAILURES_SHOWN = 10


@dataclass
class Failures:
    """Counts the rows that were skipped, and tells of the first few."""

    count: int = 0

    def add(self, error: object) -> None:
        self.count += 1
        if self.count <= _FAILURES_SHOWN:
            notes.warning("%s", error)


@dataclass(frozen=True)
class Sources:
    """Files, folders, corpora and `wit:` names, with the choice of rows to take from them."""

    names: Sequence[str | Path]
    language: str = "en"
    split: str = ""  # for formats that hold several; `FILE#val` overrides it
    limit: int | None = None
    seed: int = 0
    offline: bool = False
    failures: Failures = field(default_factory=Failures)

    def __str__(self) -> str:
        return ", ".join(map(str, self.names))

    def rows(self) -> Iterator[Row]:
        """Every row in order. A missing or unknown file is refused before the first is read."""
        readers = [self._reader(str(name)) for name in self.names]
        rows = (row for reader in readers for row in reader if self._wanted(row))
        return _sample(rows, self.limit, self.seed) if self.limit else rows

    def figures(self) -> Iterator[Figure]:
        """The good rows. Bad ones are counted in `failures`."""
        return self._skip_bad(self.rows())

    def _skip_bad(self, rows: Iterable[Row]) -> Iterator[Figure]:
        for row in rows:
            if isinstance(row, BadRow):
                self.failures.add(row.error)
            else:
                yield row

    def _wanted(self, row: Row) -> bool:
        if isinstance(row, BadRow) or self.language == ALL_LANGUAGES:
            return True
        return row.language in ("", self.language.lower())

    def _reader(self, name: str) -> Iterator[Row]:
        if name.startswith("wit:"):
            from witcap.sources.wit_files import wit_files

            return (row for path in wit_files(name, self.offline) for row in read_path(path))
        path, _, split = name.rpartition("#")
        return (
            read_path(Path(path), split) if split in SPLITS else read_path(Path(name), self.split)
        )


def read_path(path: Path, split: str = "") -> Iterator[Row]:
    if path.is_dir():
        return _read_folder(path)
    with open_bytes(path) as file:
        start = file.read(512)
    suffix = inner_suffix(path)
    if start.startswith(b"SQLite format 3\0"):
        from witcap.sources.corpus_file import read_corpus

        return read_corpus(path)
    if start.startswith(b"PAR1") or suffix == ".parquet":
        from witcap.sources.parquet import read_parquet

        return read_parquet(path)
    if suffix == ".tar":
        return img2dataset.read_webdataset(path)
    if suffix in img2dataset.IMAGE_SUFFIXES:
        return img2dataset.read_image_file(path)
    if suffix == ".xml" or b"<mediawiki" in start:
        from witcap.sources.dump import read_dump

        return read_dump(path)
    return _read_text(path, suffix, split)


def corpus_files(folder: Path) -> list[Path]:
    """The files directly in a folder whose names say that they hold figures."""
    return sorted(
        path
        for path in folder.glob("[!.]*")
        if path.is_file()
        and path.stem.upper() != "README"
        and (inner_suffix(path) in _CORPUS_SUFFIXES or ".xml-" in path.name)
    )


def _read_text(path: Path, suffix: str, split: str) -> Iterator[Row]:
    line = first_line(path)
    if suffix in (".jsonl", ".ndjson") or (line.startswith("{") and _holds_json_lines(line)):
        return wit_base.read_json_lines(path)
    if suffix == ".json":
        return coco_flickr.read_coco(path, split)
    if coco_flickr.TOKEN_LINE.fullmatch(line):
        return coco_flickr.read_flickr_tokens(path, split)
    if kaggle.PIXEL_LINE.match(line):
        return kaggle.read_pixels(path)
    if header := tables.find_header(path):
        rows = tables.read_table(path, header)
        pixel_files = kaggle.pixel_files_beside(path)
        return kaggle.with_pixels(rows, pixel_files) if pixel_files else rows
    if suffix in _TABLE_SUFFIXES:
        columns = " or ".join(sorted(tables.KEY_COLUMNS))
        raise WitcapError(f"{path}: no header names {columns}; add one, or save a list as .txt")
    if "\0" in line:
        raise WitcapError(f"{path}: this isn't UTF-8 text; save it as UTF-8")
    return read_caption_list(path)


def _holds_json_lines(line: str) -> bool:
    return any(f'"{key}"' in line for key in ("wit_features", "image_url", "b64_bytes"))


def _read_folder(folder: Path) -> Iterator[Row]:
    # img2dataset puts a Parquet file of metadata beside every shard, so those come last.
    paths = (
        img2dataset.image_files(folder)
        or sorted(folder.rglob("*.tar"))
        or sorted(folder.rglob("*.parquet"))
        or corpus_files(folder)
    )
    if not paths:
        raise WitcapError(f"{folder}: it holds no images or corpus files; check the path")
    return (
        row
        for path in paths
        for row in (
            img2dataset.read_image_file(path)
            if path.suffix.lower() in img2dataset.IMAGE_SUFFIXES
            else read_path(path)
        )
    )


def _sample(rows: Iterable[Row], count: int, seed: int) -> Iterator[Row]:
    """A uniform sample in the source's order, holding only `count` rows at a time."""
    draws = random.Random(seed)
    chosen = heapq.nsmallest(count, enumerate(rows), key=lambda _: draws.random())
    for _, row in sorted(chosen, key=lambda numbered: numbered[0]):
        yield row
