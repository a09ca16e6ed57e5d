"""What the web page hands over at the end of a collection."""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure
from witcap.review import quickstatements, sidecars
from witcap.review.chosen import ChosenCaption
from witcap.review.collection import Collection
from witcap.sources.annotated import write_annotated
from witcap.store import table_writing


@dataclass(frozen=True)
class Download:
    name: str
    data: bytes
    notes: list[str]


def download(collection: Collection, kind: str) -> Download:
    """`kind` is `sheet`, or one that `witcap export` takes. Sidecars come in a zip."""
    name, choices, file = collection.name, collection.choices(), io.BytesIO()
    suffix = collection.sheet.suffix.lower() if collection.sheet else ""
    stem = collection.sheet.stem if collection.sheet else name
    stem = re.sub(r'[\\/:*?"<>|\s]+', " ", stem)[-80:].strip()
    languages = [*map(collection.language, range(len(choices)))]
    if kind == "sheet":
        path = Path(f"{stem} captions{suffix if suffix in table_writing.SUFFIXES else '.xlsx'}")
        pairs = zip(choices, languages, strict=True)
        cells = [{"chosen_caption": text, "chosen_language": code} for text, code in pairs]
        write_annotated(file, path, collection.table, cells, fills=True)
        return Download(path.name, file.getvalue(), [])
    rows = [*enumerate(zip(collection.rows, choices, languages, strict=True), 1)]
    chosen = [
        ChosenCaption(f"Row {number}", row, text, language)
        for number, (row, text, language) in rows
        if text and isinstance(row, Figure)
    ]
    notes = [
        f"Row {number} is left out: {row.error.replace(f'{collection.files}{os.sep}', '')}"
        for number, (row, text, _) in rows
        if text and isinstance(row, BadRow)
    ]
    if kind == "quickstatements":
        name, lines = f"{stem}.qs.txt", quickstatements.batch(chosen, notes.append, notes.append)
        count = file.write("".join(lines).encode())
    else:
        name, made = f"{stem} {kind}.zip", [*sidecars.sidecars(chosen, kind, notes.append)]
        with ZipFile(file, "w") as archive:
            for sidecar in made:
                archive.writestr(
                    sidecar.path.relative_to(collection.files).as_posix(), sidecar.data
                )
        count, held = len(made), sum(sidecar.held_another for sidecar in made)
        notes += [f"{sidecars.HELD[kind]}: {held}."] * bool(held)
    if not count:
        raise WitcapError(notes[0] if notes else "No caption has been chosen yet.")
    return Download(name, file.getvalue(), notes)
