"""A folder of images, with the sidecars and tables that describe them."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, ImageRef, Row
from witcap.sources import coco_flickr, sidecars, tables, wit_base
from witcap.sources.choices import Choices
from witcap.sources.columns import Columns
from witcap.sources.listing import Listing, by_kind
from witcap.sources.records import TITLE_AND_CAPTION
from witcap.sources.table_rows import read_table
from witcap.store.reading import first_line, inner_suffix

# Any one of these sets of columns or keys marks what witcap wrote. So does `error`, in last place.
_RESULTS = (
    *({"suggestion_1", "verdict_1"}, {"verdict", "evidence"}, {"match_1", "score_1"}),
    *({"captions", "neighbours"}, {"verdict", "claims"}, {"ranking", "fits"}),
    *({"system", "prediction"}, {"id", TITLE_AND_CAPTION}),
)


def read_image_file(path: Path) -> Iterator[Row]:
    return _figures(str(path), sidecars_of(path), Counter())


def sidecars_of(path: Path) -> list[str]:
    """None unless it is an image."""
    first = glob.escape(path.name[0])
    near = {*path.parent.glob(f"{first.lower()}*"), *path.parent.glob(f"{first.upper()}*"), path}
    return sidecars.pair(str(file) for file in sorted(near) if file.is_file()).get(str(path), [])


def read_images(folder: Path, listing: Listing, choices: Choices) -> Iterator[Row]:
    """The rows of its tables, then whatever those leave out."""
    paired = sidecars.pair(map(str, listing.files))
    used = {*paired, *(name for own in paired.values() for name in own)}
    if any(path.suffix.lower() == ".xmp" for path in listing.files):  # read with their images
        from witcap.images.xmp import sidecar_of

        used |= {str(sidecar_of(Path(image))) for image in paired}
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
        is_json = suffix in wit_base.SUFFIXES or wit_base.is_array(path)
        if is_json and _describes_images(_first_keys(path, choices)):
            yield from wit_base.read_records(path, choices)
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


def holds_results(path: Path, choices: Choices) -> bool:
    """Those of an earlier batch may lie in a folder too."""
    with suppress(WitcapError):
        table = inner_suffix(path) in tables.SUFFIXES and tables.find_table(
            path, Choices(quiet=True)
        )
        return _are_results(table.columns if table else _first_keys(path, choices))
    return False


def _first_keys(path: Path, choices: Choices) -> Columns:
    keys = []
    with suppress(ValueError, StopIteration):
        keys = list(wit_base.record_of(next(wit_base.entries(path))[1]))
    return Columns.of(keys, choices.columns)


def _are_results(columns: Columns) -> bool:
    keys = [re.sub("^(witcap_)+", "", header) for header in columns.headers if header]
    return keys[-1:] == ["error"] or any(marks <= {*keys} for marks in _RESULTS)


def _describes_images(columns: Columns) -> bool:
    return "image" in columns.places and not _are_results(columns)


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
