"""The server's work on a collection: opening it, suggesting, keeping choices, and downloads."""

import base64
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count, takewhile
from urllib.parse import unquote

from witcap.api.captioner import Captioner
from witcap.batch.house_style import HouseStyle
from witcap.caption.suggestions import COMMONS_CHARACTERS
from witcap.errors import ImageError, UsageError, WitcapError
from witcap.figure import Figure, is_url, text_of
from witcap.images.previews import preview
from witcap.review.collection import Collection
from witcap.review.downloads import download
from witcap.sources.columns import chosen_headers
from witcap.sources.commons import CommonsFiles
from witcap.sources.listing import IMAGE_SUFFIXES, list_folder
from witcap.text.language import ENGLISH, wanted_language
from witcap.web import requests, responses
from witcap.web.access import Access

_PREVIEW_SIDE = 800
_RESULT = re.compile(
    r"(witcap_)*(chosen_\w+|(suggestion|kind|verdict|evidence)_\d+|existing|error)"
)


class Choosing:
    def __init__(self, captioner: Captioner, access: Access, turn: threading.Lock) -> None:
        self._captioner, self._access, self._turn = captioner, access, turn
        self._opened = lru_cache(4)(Collection)

    def listed(self) -> list[responses.CollectionListed]:
        """List the collections that have been opened, the latest first."""
        return [
            responses.CollectionListed(one.key, one.name, total)
            for one in Collection.all()
            if (total := one.get("settings", "total"))
        ]

    def new(self, request: requests.NewCollectionRequest) -> responses.CollectionListed:
        """Begin one: a Commons category's files, or an empty one to upload files to."""
        settings = request.model_dump(exclude={"category", "depth"})
        settings["language"] = language = wanted_language(request.language.strip())
        settings["columns"] = chosen_headers(request.columns)
        if names := [*filter(None, map(str.strip, request.category.splitlines()))]:
            names = [self._access.checked(name) if is_url(name) else name for name in names]
            titles = [n if is_url(n) or ":" in n else f"Category:{n}" for n in names]
            files = CommonsFiles(
                self._captioner.client, language=language or ENGLISH, depth=request.depth
            )
            table = files.table(titles)
            grid = [line.cells for line in table.lines()]
            name = unquote(table.name.rpartition("/wiki/")[2]).replace("_", " ")
            settings |= {"grid": grid, "notes": files.notes, "name": name}
        return responses.CollectionListed(Collection.new(**settings).key, settings["name"], 0)

    def upload(self, request: requests.UploadRequest) -> None:
        """Add a sheet, a picture or a sidecar to a collection."""
        Collection(request.collection).add_file(request.name, request.data_base64)

    def open(self, request: requests.CollectionRequest) -> responses.CollectionResponse:
        """Give its choices, and the row that was last shown."""
        with self._collection(request) as collection:
            table, choices = collection.table, collection.choices()
            _style(collection)  # refuses a template that doesn't fit
            if not choices:
                raise WitcapError(f"{collection.name}: there are no rows; check the file")
            collection.put("settings", total=len(choices))
            figures = [row for row in collection.rows if isinstance(row, Figure)]
            notes = collection.get("settings", "notes", [])
            files = {
                str(p)
                for p in list_folder(collection.files).files
                if p.suffix.lower() in IMAGE_SUFFIXES
            }
            if collection.sheet:
                notes.append(f"{collection.sheet.name}: {table.columns.account()}")
            if unnamed := files - {figure.image.location for figure in figures if figure.image}:
                notes.append(f"Left out pictures that the sheet doesn't name: {len(unnamed)}.")
            on_commons = any(figure.commons_id for figure in figures)
            kinds = [*["quickstatements"] * on_commons, "sheet", *["xmp", "txt"] * bool(files)]
            place = collection.get("settings", "place", 0)
            return responses.CollectionResponse(
                collection.key, collection.name, choices, place, kinds, notes
            )

    def row(self, request: requests.RowRequest) -> responses.RowResponse:
        """Give one row's picture and record."""
        with self._collection(request) as collection:
            figure = self._figure(collection, request.row)
            collection.put("settings", place=request.row)
            cells = zip(
                collection.table.columns.headers, collection.cells[request.row], strict=False
            )
            record = [
                (h, text_of(c)) for h, c in cells if text_of(c).strip() and not _RESULT.fullmatch(h)
            ]
            picture = preview(figure.image, self._captioner.client.images, _PREVIEW_SIDE)
            limit = COMMONS_CHARACTERS if figure.commons_id else None
            return responses.RowResponse(picture, record, collection.language(request.row), limit)

    def suggest(self, request: requests.RowRequest) -> responses.RowSuggestions:
        """Give its suggestions: the sheet's own if it has them, and otherwise new ones, once."""
        with self._collection(request) as collection:
            number, figure = request.row, self._figure(collection, request.row)
            cells = collection.get("suggested", str(number))
            # A sheet that has been through `caption --batch` again has the newest ones last.
            firsts = [h for h in collection.table.columns.headers if h.endswith("suggestion_1")]
            prefix = firsts[-1].removesuffix("suggestion_1") if firsts else ""
            if not (cells or collection.cell(number, f"{prefix}suggestion_1")):
                with self._turn:
                    (result,) = self._captioner.caption_figures([figure])
                cells = _style(collection).applied(result, collection.cells[number]).cells()
                if figure.image:  # otherwise it may be there the next time
                    collection.put("suggested", **{str(number): cells})

            def cell(header: str) -> str:
                return cells.get(header, "") if cells else collection.cell(number, prefix + header)

            parts = ("suggestion", "kind", "verdict", "evidence")
            found = (responses.Offered(*(cell(f"{part}_{n}") for part in parts)) for n in count(1))
            offered = [*takewhile(lambda one: one.text, found)]
            return responses.RowSuggestions(offered, cell("notes").splitlines())

    def choose(self, request: requests.ChoiceRequest) -> None:
        """Keep a row's caption. An empty one takes the choice back."""
        with self._collection(request) as collection:
            collection.put("chosen", **{str(request.row): request.caption.strip()})

    def download(self, request: requests.DownloadRequest) -> responses.DownloadResponse:
        """Give the sheet with the choices in it, or what `witcap export` would write."""
        with self._collection(request) as collection:
            made = download(collection, request.kind)
        return responses.DownloadResponse(
            made.name, base64.b64encode(made.data).decode(), made.notes
        )

    def remove(self, request: requests.CollectionRequest) -> None:
        """Delete it, with its choices."""
        Collection(request.collection).remove()
        self._opened.cache_clear()

    @contextmanager
    def _collection(self, request: requests.CollectionRequest) -> Iterator[Collection]:
        """Messages name its files as their owner knows them."""
        collection = self._opened(request.collection)
        try:
            if getattr(request, "row", -1) >= len(collection.cells):
                raise UsageError(f"there are only {len(collection.cells)} rows, counted from 0")
            yield collection
        except WitcapError as error:
            message = str(error).replace(f"{collection.files}{os.sep}", "")
            error.args = (message.replace(str(collection.files), collection.name),)
            raise

    def _figure(self, collection: Collection, number: int) -> Figure:
        """A linked picture is fetched here, so that a slow host doesn't hold the models."""
        if not isinstance(row := collection.rows[number], Figure):
            raise WitcapError(row.error)
        figure = replace(collection.described(row), language=collection.language(number))
        with suppress(ImageError):
            data = self._captioner.client.images.load(figure.image).data
            return replace(figure, image=figure.image and replace(figure.image, data=data))
        return replace(figure, image=None)


def _style(collection: Collection) -> HouseStyle:
    template = collection.get("settings", "template").strip() or "{caption}"
    return HouseStyle(template, collection.table.columns)
