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
from witcap.sources.table_rows import Images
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
    def sources(self) -> Sources:
        """Its category's table, its sheet, or else a table of its pictures."""
        columns, language = self.get("settings", "columns", {}), self.get("settings", "language")
        given = Sources([], "all", columns=columns, image_folder=self.files, assumed=language)
        if grid := self.get("settings", "grid"):
            return replace(given, fetched=tables.table_of(self.name, grid), quiet=True)
        if sheet := self.get("settings", "sheet") or self._sheet(columns):
            return replace(given, names=[self.files / sheet], quiet=True)
        return replace(given, fetched=tables.table_of(self.name, self._pictures()), quiet=True)

    @property
    def name(self) -> str:
        return self.get("settings", "name")

    @cached_property
    def table(self) -> Table:
        if not (table := self.sources.table()):
            raise WitcapError(f"{self.name}: {tables.NO_HEADER}")
        return table

    @cached_property
    def cells(self) -> list[Sequence[Any]]:
        return [record.cells for record in self.table.records()]

    @cached_property
    def rows(self) -> list[Row]:
        images = Images(self.files, Choices(image_folder=self.files, quiet=True))
        rows = self.sources.rows(with_pixels=False)
        return [self._confined(row, images) if isinstance(row, Figure) else row for row in rows]

    def cell(self, number: int, header: str) -> str:
        return cell_at(self.cells[number], self.table.columns.place_of(header))

    def language(self, number: int) -> str:
        """That its caption is wanted in."""
        row = self.rows[number]
        own = row.language or figure_language(row) if isinstance(row, Figure) else ""
        return wanted_language(self.cell(number, "chosen_language")) or own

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
        return replace(figure, image=image, context=figure.context.over(own))

    def _confined(self, figure: Figure, images: Images) -> Figure:
        """A sheet may name any path on this computer, and only what was uploaded is read."""
        if not figure.image or is_url(figure.image.location):
            return figure
        for image in (figure.image, images.find(PureWindowsPath(figure.image.name).name)):
            path = Path(os.path.normpath(image.location if image else ""))
            if path.is_relative_to(self.files) and is_file(path):
                return replace(figure, image=ImageRef(figure.image.name, str(path)))
        return replace(figure, image=ImageRef(figure.image.name, ""))

    def _sheet(self, columns: dict[str, list[str]]) -> str:
        """The one that names images and has the most columns, as a batch's results do."""
        widths = {}
        for path in list_folder(self.files).files:
            with suppress(WitcapError):
                is_a_sheet = path.suffix.lower() in tables.SUFFIXES
                table = is_a_sheet and tables.find_table(path, Choices(columns=columns, quiet=True))
                if table and "image" in table.columns.places:
                    widths[path.relative_to(self.files).as_posix()] = len(table.columns.headers)
        return max(widths, key=widths.__getitem__, default="")

    def _pictures(self) -> list[list[str]]:
        found = {}
        for figure in Sources([self.files], "all", quiet=True).figures():
            name = os.path.relpath(figure.image_name, self.files).replace(os.sep, "/")
            own = self.described(figure).context
            found[name] = [
                name,
                figure.caption,
                own.file_description,
                own.file_date,
                own.file_creator,
            ]
        return [["image", "caption", "description", "date", "creator"], *found.values()]

    @contextmanager
    def _database(self) -> Iterator[sqlite_utils.Database]:
        with closing(sqlite3.connect(self._folder / _DATABASE, timeout=60)) as connection:
            yield sqlite_utils.Database(connection)
