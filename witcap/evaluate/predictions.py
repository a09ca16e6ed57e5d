"""Another system's captions, from witcap's JSON, COCO's results format, a table or a list."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, Row, is_url, text_of
from witcap.progress import notes
from witcap.sources import tables
from witcap.sources.choices import Choices
from witcap.sources.columns import FIELDS, key_of
from witcap.store.reading import inner_suffix, parse_json, read_json, read_lines
from witcap.text.words import mended, one_line
from witcap.wiki.addresses import file_name

# A file that has both means the real caption by `caption`.
_CAPTION_KEYS = (
    *("prediction", "predictions", "predicted_caption", "pred", "hypothesis", "generated_text"),
    *("generated_caption", "generated", "suggestion", "captions", "caption", "text"),
    FIELDS["caption"][0],
)
_NUMBERED = re.compile(r"(?:witcap_)*suggestion_(\d+)")
_NAME_KEYS = ("image_id", *FIELDS["image"], "id")


@dataclass(frozen=True)
class Prediction:
    name: str  # of its image, or its id; empty if only its place tells
    captions: list[str]


def predicted(path: Path, rows: Sequence[Row]) -> list[list[str] | None]:
    """The captions for each of a source's rows, best first, or None where the file has none."""
    predictions = list(_read(path))
    if not any(prediction.name for prediction in predictions):
        if len(predictions) != len(rows):
            raise WitcapError(
                f"{path}: it has {len(predictions)} captions for {len(rows)} rows, and names no "
                "images; give one for each row, or an `image` or `image_id` with each"
            )
        return [prediction.captions for prediction in predictions]
    names = [normalize("NFC", prediction.name) for prediction in predictions]
    own, theirs = max(_ways(rows, names), key=lambda way: len(({*way[0]} & {*way[1]}) - {""}))
    places, given = defaultdict(list), defaultdict(list)
    for place, name in enumerate(own):
        places[name].append(place)
    for name, prediction in zip(theirs, predictions, strict=True):
        given[name].append(prediction.captions)
    if not (given.keys() & places.keys()) - {""}:
        raise WitcapError(
            f"{path}: none of its images, such as {names[0]}, is in the rows; check it"
        )
    found: list[list[str] | None] = [None] * len(rows)
    for name in given.keys() & places.keys():
        # Rows that show one image may have an entry each. Otherwise they share its entries.
        is_one_each = len(given[name]) == len(places[name])
        shared = [text for captions in given[name] for text in captions]
        for turn, place in enumerate(places[name]):
            found[place] = given[name][turn] if is_one_each else shared if name else None
    if strays := sum(len(given[name]) for name in given.keys() - places.keys()):
        notes.warning("%s: left out entries whose image isn't in the rows (%d).", path, strays)
    return found


def _ways(rows: Sequence[Row], names: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """What the rows and the entries could be matched by, the surest first."""
    figures = [Figure() if isinstance(row, BadRow) else row for row in rows]
    written = (row.image if isinstance(row, BadRow) else row.image_name for row in rows)
    images = [normalize("NFC", name) for name in written]
    ids = [figure.image_id or figure.row_id for figure in figures]
    yield images, names
    yield ids, names
    shorten: Callable[[str], str]
    for shorten in (_base_name, _stem):
        if len({*map(shorten, images)}) == len({*images}):  # it still tells them apart
            yield [*map(shorten, images)], [*map(shorten, names)]
    for start in (0, 1):
        numbers = [str(number) for number in range(start, start + len(rows))]
        if not any(ids) and {*names} == {*numbers}:
            yield numbers, names


def _base_name(name: str) -> str:
    return file_name(name) if is_url(name) else PureWindowsPath(name).name


def _stem(name: str) -> str:
    """MSCOCO pads an id with zeros to name its file."""
    stem = re.sub(r"\.[A-Za-z]{3,4}$", "", _base_name(name))
    return stem.lstrip("0") or stem


def _read(path: Path) -> Iterator[Prediction]:
    suffix = inner_suffix(path)
    if suffix in tables.SUFFIXES:
        entries = _in_table(path)
    elif suffix == ".json" and not _holds_lines(path):
        entries = _in_document(path, read_json(path))
    elif suffix in (".jsonl", ".ndjson") or _holds_lines(path):
        entries = _in_lines(path)
    else:
        entries = ((f"line {n}", line) for n, line in enumerate(read_lines(path), 1))
    for place, entry in entries:
        try:
            yield _prediction(entry)
        except WitcapError as error:
            raise WitcapError(f"{path}, {place}: {error}") from error


def _holds_lines(path: Path) -> bool:
    """Whatever its name, as when witcap's JSON Lines were saved as `.json`."""
    try:
        first = parse_json(next((line for line in read_lines(path) if line.strip()), ""))
    except (ValueError, WitcapError):
        return False
    return isinstance(first, dict) and bool({*map(key_of, first)} & {*_CAPTION_KEYS, "error"})


def _in_lines(path: Path) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(read_lines(path), 1):
        try:
            yield from [(f"line {number}", parse_json(line))] if line.strip() else []
        except ValueError as error:
            raise WitcapError(
                f"{path}, line {number}: this isn't JSON ({error}); mend it"
            ) from error


def _in_document(path: Path, document: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(document, dict):
        by_image = [{"image": name, "captions": texts} for name, texts in document.items()]
        document = document.get("annotations", by_image)
    if not isinstance(document, list):
        raise WitcapError(f"{path}: this isn't a list of results; give `image_id` and `caption`")
    return ((f"entry {number}", entry) for number, entry in enumerate(document, 1))


def _in_table(path: Path) -> Iterator[tuple[str, Any]]:
    """A table is found by its caption column, so each of that column's names is tried."""
    for header in ("suggestion_1", *_CAPTION_KEYS):
        table = tables.find_table(path, Choices(columns={"caption": header}))
        if table and "caption" in table.columns.places:
            break
    else:
        raise WitcapError(f"{path}: no column holds captions; head one `prediction`")
    headers, places = table.columns.headers, table.columns.places
    notes.info("%s: scoring the column “%s”.", table.name, headers[places["caption"]])
    for record in table.records():
        if record.error:
            raise WitcapError(record.error)
        image = {"image_url": record.cells[places["image"]]} if "image" in places else {}
        yield f"line {record.line}", dict(zip(headers, record.cells, strict=False)) | image


def _prediction(entry: Any) -> Prediction:
    if not isinstance(entry, Mapping):
        return Prediction("", _texts(entry))
    values = {key_of(key): value for key, value in entry.items()}
    name = next(filter(None, (text_of(values.get(key)).strip() for key in _NAME_KEYS)), "")
    # The later of two columns for one place is that of the later run.
    numbered = {int(n[1]): v for key, v in values.items() if (n := _NUMBERED.fullmatch(key))}
    if numbered:
        return Prediction(name, _texts([numbered[number] for number in sorted(numbered)]))
    key = next((key for key in _CAPTION_KEYS if key in values), None)
    if key is None and "error" not in values:
        raise WitcapError("there is no `caption`; add one")
    return Prediction(name, _texts(values[key]) if key else [])


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    found = (
        item.get("text", item.get("caption", item)) if isinstance(item, dict) else item
        for item in items
    )
    return [text for item in found if (text := one_line(mended(text_of(item))))]
