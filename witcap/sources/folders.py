"""A folder of images, with the sidecars and tables that describe them."""

import glob
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, ImageRef, Row
from witcap.sources import coco_flickr, sidecars, tables, wit_base
from witcap.sources.choices import Choices
from witcap.sources.columns import Columns
from witcap.sources.listing import Listing, by_kind
from witcap.sources.table_rows import read_table
from witcap.store.reading import first_line, inner_suffix, parse_json, read_lines

_RESULT_KEYS = frozenset({"error", "witcap_error", "neighbours", "claims", "ranking"})


def read_image_file(path: Path) -> Iterator[Row]:
    first = glob.escape(path.name[0])
    near = {*path.parent.glob(f"{first.lower()}*"), *path.parent.glob(f"{first.upper()}*"), path}
    own = sidecars.pair(str(file) for file in sorted(near) if file.is_file())[str(path)]
    return _figures(str(path), own, Counter())


def read_images(folder: Path, listing: Listing, choices: Choices) -> Iterator[Row]:
    """The rows of its tables, then whatever those leave out."""
    paired = sidecars.pair(map(str, listing.files))
    used = {*paired, *(name for own in paired.values() for name in own)}
    passed = listing.passed_over.copy()
    described: dict[Path, set[str]] = {}  # each image's captions
    earlier: set[int] = set()
    for path in (path for path in listing.files if str(path) not in used):
        own = set()
        for row in _rows_about_images(path, choices, passed):
            if isinstance(row, Figure):
                if hash(row) in earlier:
                    passed["rows that an earlier table has"] += 1
                    continue
                own.add(hash(row))
                if row.image:
                    described.setdefault(_place(row.image), {""}).add(row.caption)
            yield row
        earlier |= own
    for image, names in paired.items():
        known = described.get(_place(ImageRef(image, image)), ()) if described else ()
        for row in _figures(image, names, passed):
            if isinstance(row, BadRow) or row.caption not in known:
                yield row
    choices.left_out(folder, passed)


def _rows_about_images(path: Path, choices: Choices, passed: Counter[str]) -> Iterable[Row]:
    """A file that can't be read might have been one of these, so it is reported."""
    suffix = inner_suffix(path)
    try:
        if suffix in wit_base.SUFFIXES and _describes_images(_first_keys(path, choices)):
            yield from wit_base.read_json_lines(path, choices)
        elif suffix == ".txt" and coco_flickr.TOKEN_LINE.fullmatch(first_line(path)):
            yield from coco_flickr.read_flickr_tokens(path, choices.split)
        elif suffix in (*tables.SUFFIXES, ".txt") and (table := _image_table(path, choices)):
            yield from read_table(table.explained(choices), path.parent, choices)
        else:
            passed += by_kind([path])
    except WitcapError as error:
        yield BadRow("", str(error))


def _image_table(path: Path, choices: Choices) -> tables.Table | None:
    try:
        table = tables.find_table(path, choices)
    except WitcapError:
        if inner_suffix(path) != ".txt":  # which is most often a read-me
            raise
        return None
    return table if table and _describes_images(table.columns) else None


def _first_keys(path: Path, choices: Choices) -> Columns:
    try:
        keys = list(parse_json(next(filter(str.strip, read_lines(path)), "")).keys())
    except (ValueError, AttributeError):
        keys = []
    return Columns.of(keys, choices.columns)


def _describes_images(columns: Columns) -> bool:
    """The results of an earlier batch may lie in the folder too."""
    return "image" in columns.places and _RESULT_KEYS.isdisjoint(columns.headers)


def _place(image: ImageRef) -> Path:
    return Path(image.location.replace("\0", "")).resolve()


def _figures(image: str, names: Sequence[str], passed: Counter[str]) -> Iterator[Row]:
    own = {}
    for name in names:
        try:
            with Path(name).open("rb") as file:
                own[name] = file.read(sidecars.MAX_BYTES + 1)
        except OSError as error:
            yield BadRow(image, f"{name}: {error.strerror}; check its permissions")
            return
    yield from sidecars.figures(ImageRef(image, str(Path(image).absolute())), own, passed)
