"""A sheet, folder or category that someone is going through on the web page, kept on disk.

Its folder has small copies of the uploaded files, and a database with the choices.
"""

import json
import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import sqlite_utils

from witcap.errors import ImageError, UsageError, WitcapError
from witcap.figure import Context, Figure, ImageRef, Row, is_url
from witcap.images.decode import decode
from witcap.images.metadata import embedded_record
from witcap.images.previews import jpeg
from witcap.review.chosen import cell_at
from witcap.sources import tables
from witcap.sources.choices import Choices
from witcap.sources.listing import IMAGE_SUFFIXES, is_file, list_folder
from witcap.sources.read import Sources
from witcap.sources.table_rows import read_table
from witcap.sources.tables import Table
from witcap.store.files import work_folder
from witcap.text.language import figure_language, wanted_language
from witcap.wiki.client.cached import Client
from witcap.wiki.read.links import with_embedded_record

_DATABASE, _KEPT_SIDE = "choices.db", 1280


class Collection:
    def __init__(self, key: str) -> None:
        self.key, self._folder = key, work_folder("collections") / key
        self.files = self._folder / "files"
        if not (self._folder / _DATABASE).is_file():
            raise UsageError("that sheet or category has been removed; open it again")

    @classmethod
    def new(cls, **settings: Any) -> "Collection":
        (folder := work_folder("collections") / uuid.uuid4().hex / "files").mkdir(parents=True)
        (folder.parent / _DATABASE).touch()
        (collection := cls(folder.parent.name)).put("settings", **settings)
        return collection

    @classmethod
    def all(cls) -> list["Collection"]:
        """The one that was last worked on comes first."""
        found = work_folder("collections").glob(f"*/{_DATABASE}")
        return [cls(p.parent.name) for p in sorted(found, key=lambda p: -p.stat().st_mtime)]

    def remove(self) -> None:
        shutil.rmtree(self._folder)

    def put(self, kind: str, **values: Any) -> None:
        with self._database() as db:
            records = ({"key": key, "value": json.dumps(value)} for key, value in values.items())
            db.table(kind).insert_all(records, pk="key", replace=True)

    def get(self, kind: str, key: str, default: Any = None) -> Any:
        with self._database() as db:
            found = db.table(kind).rows_where("key = ?", [key])
            return next((json.loads(record["value"]) for record in found), default)

    def add_file(self, name: str, data: bytes) -> None:
        """A large picture is reduced, and its own record is kept apart."""
        written = PureWindowsPath(name)
        if written.anchor or not written.parts or ".." in written.parts or "\0" in name:
            raise UsageError(f"{name}: this isn't a name inside the folder; rename it")
        path = self.files / written.as_posix()
        if path.suffix.lower() in IMAGE_SUFFIXES:
            self.put("records", **{written.as_posix(): asdict(embedded_record(data))})
            with suppress(ImageError):  # its row will tell of it
                data = min(data, jpeg(decode(data, name), _KEPT_SIDE), key=len)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    @cached_property
    def sheet(self) -> Path | None:
        """The one that was given, or else the widest that names one of its pictures."""
        if name := self.get("settings", "sheet"):
            return self.files / name
        widths = {}
        for path in list_folder(self.files).files:
            with suppress(WitcapError):
                is_a_sheet = path.suffix.lower() in tables.SUFFIXES
                table = tables.find_table(path, self._choices()) if is_a_sheet else None
                rows = self._read(table, path.parent) if table else ()
                if table and any(
                    isinstance(r, Figure) and r.image and r.image.location for r in rows
                ):
                    widths[path] = len(table.columns.headers)
        return max(widths, key=widths.__getitem__, default=None)

    @property
    def name(self) -> str:
        return self.get("settings", "name")

    @cached_property
    def table(self) -> Table:
        """Its category's, its sheet's, or else one of its pictures."""
        if not self.sheet:
            if not self.get("settings", "grid"):  # choices go by its rows' order, so it is kept
                self.put("settings", grid=self._pictures())
            return tables.table_of(self.name, self.get("settings", "grid"))
        if not (table := tables.find_table(self.sheet, self._choices())):
            raise WitcapError(f"{self.sheet}: {tables.NO_HEADER}")
        return table.explained(self._choices())

    @cached_property
    def cells(self) -> list[Sequence[Any]]:
        return [record.cells for record in self.table.records()]

    @cached_property
    def rows(self) -> list[Row]:
        return [*self._read(self.table, self.sheet.parent if self.sheet else self.files)]

    def cell(self, number: int, header: str) -> str:
        return cell_at(self.cells[number], self.table.columns.place_of(header))

    def language(self, number: int) -> str:
        """That its caption is wanted in."""
        row = self.rows[number]
        asked = self._asked_language
        own = row.language or asked or figure_language(row) if isinstance(row, Figure) else asked
        return wanted_language(self.cell(number, "chosen_language")) or own

    @cached_property
    def _asked_language(self) -> str:
        return self.get("settings", "language")

    def choices(self) -> list[str]:
        """Those made here, and otherwise the sheet's own."""
        with self._database() as db:
            made = {int(r["key"]): json.loads(r["value"]) for r in db.table("chosen").rows}
        place = self.table.columns.place_of("chosen_caption")
        return [made.get(n, cell_at(cells, place)) for n, cells in enumerate(self.cells)]

    def described(self, figure: Figure) -> Figure:
        """With its file's own record, and holding its bytes."""
        if not figure.image or is_url(figure.image.location):
            return figure
        if not is_file(path := Path(figure.image.location)):
            return replace(figure, image=None)
        own = Context(**self.get("records", path.relative_to(self.files).as_posix(), {}))
        figure = with_embedded_record(figure, Client(offline=True))
        image = ImageRef(figure.image_name, "", path.read_bytes())
        return replace(figure.with_record(own), image=image)

    def _choices(self, folder: Path | None = None) -> Choices:
        columns = self.get("settings", "columns", {})
        return Choices(columns=columns, image_folder=folder, quiet=True, confined_to=self.files)

    def _read(self, table: Table, folder: Path) -> Iterator[Row]:
        """A sheet may name any path on this computer, and only what was uploaded is read."""
        for row in read_table(table, folder, self._choices(folder)):
            if isinstance(row, Figure) and row.image and not is_url(row.image.location):
                path = Path(os.path.normpath(row.image.location))
                is_here = path.is_relative_to(self.files) and is_file(path)
                row = replace(row, image=ImageRef(row.image.name, str(path) * is_here))
            yield row

    def _pictures(self) -> list[list[str]]:
        """One whose sidecar can't be read still gets its row."""
        grid = {}
        for row in Sources([self.files], "all", quiet=True).rows():
            image = row.image_name if isinstance(row, Figure) else row.image
            if Path(image).is_relative_to(self.files) and ".." not in Path(image).parts:
                figure = row if isinstance(row, Figure) else Figure(ImageRef(image, image))
                name = Path(image).relative_to(self.files).as_posix()
                own = self.described(figure).context
                record = own.file_description, own.file_date, own.file_creator
                grid[name] = [name, figure.caption, *record]
        return [["image", "caption", "description", "date", "creator"], *grid.values()]

    @contextmanager
    def _database(self) -> Iterator[sqlite_utils.Database]:
        with closing(sqlite3.connect(self._folder / _DATABASE, timeout=60)) as connection:
            yield sqlite_utils.Database(connection)
